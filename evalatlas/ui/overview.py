"""The parts of the Overview page."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from backend.analysis.shares import method_shares
from backend.exchange.exports import export_table
from backend.exchange.study import STUDY
from backend.records.selection import Papers
from backend.sources.values import UNKNOWN
from evalatlas.ui import onboarding, phrases, sidebar, text
from evalatlas.ui.charts.shares import lines
from evalatlas.ui.charts.style import METHOD_COLOURS, every_year
from evalatlas.ui.downloads import downloads
from evalatlas.ui.figure import Figure
from evalatlas.ui.frame import Page
from evalatlas.ui.tracing import with_all
from extraction.schema import LABELS, METHODS

_TILE: dict[str, Any] = {"border": True, "delta_color": "off", "delta_arrow": "off"}


def totals(page: Page) -> None:
    read = page.papers.having("status", "read", "partial")
    tiles(read, "Papers read", f"{len(read.naming('is_nlg')):,} generate text")
    if missing := len(page.papers) - len(read):
        text.note(
            f"Failed or unread, and in no share: {missing:,}. Run evalatlas status to see why."
        )


def tiles(papers: Papers, label: str, remark: str) -> None:
    """The number of papers, and each method's share of them."""
    first, *columns = st.columns(1 + len(METHODS))
    first.metric(label, f"{len(papers):,}", remark, height="stretch", **_TILE)
    found = {row.method: row for row in method_shares(papers, methods=METHODS).itertuples()}
    for column, method in zip(columns, METHODS, strict=True):
        if row := found.get(method):
            interval = f"{100 * row.low:.0f}–{row.high:.0%}"
            column.metric(
                LABELS[method],
                f"{row.share:.0%} :gray[:small[({interval})]]",
                f"{row.n_yes:,} of {row.n:,}",
                **_TILE,
            )
        else:
            column.metric(LABELS[method], "–", "no answers", **_TILE)


def adoption_by_year(page: Page) -> None:
    papers, table = page.papers, export_table(page.view, "adoption", page.filters)
    table = table[table["method"].isin(METHOD_COLOURS)]
    years, names = table["year"].astype("string").fillna(UNKNOWN), table["method"].map(LABELS)
    is_limited = page.filters.generation_only or page.filters.study_scope
    rows = zip(names, years, table.itertuples(), strict=True)
    Figure(
        name="adoption",
        title="How papers evaluate, by year",
        table=table,
        drawn={
            "year": years,
            "series": names,
            "label": [
                f"{name}, {year}: {phrases.share_of(row)}{phrases.correction(row)}"
                for name, year, row in rows
            ],
        },
        chart=partial(
            lines,
            years=every_year(years),
            colours={LABELS[method]: colour for method, colour in METHOD_COLOURS.items()},
            height=340,
        ),
        behind=lambda row: with_all(papers.having("year", row.year), (row.method, row.method)),
        counted=papers.having("status", "read", "partial"),
        which=f"{'that generate text and' if is_limited else 'on any topic that'} have an answer",
        reading="Bars and brackets are 95% Wilson intervals. Click any point, bar or cell in this"
        " dashboard to list its papers and their quotes."
        + phrases.corrections_note(page.view, table),
        smallest=table["n"].min(),
    ).show(page)


def study_offer(page: Page) -> None:
    if STUDY not in page.view.collections and not page.read_only:
        onboarding.offer_study(page.view)


def venue_counts(page: Page) -> None:
    st.subheader("Papers by venue and year", anchor=False)
    venues, years = page.papers.terms("venue"), page.papers.terms("year")
    venues, years = (terms.only(terms.matrix.sum(axis=0) > 0) for terms in (venues, years))
    counts = pd.DataFrame((venues.matrix.T @ years.matrix).toarray(), columns=years.names)
    columns = {year: st.column_config.NumberColumn(alignment="left") for year in counts.columns}
    counts.insert(0, "venue", venues.names)
    st.dataframe(counts, hide_index=True, column_config={"venue": "Venue", **columns})
    text.note("Where the mix of venues changes from year to year, so can the shares above.")
    downloads("venues", "This table", lambda: counts)


def provenance(page: Page) -> None:
    shown = set(page.papers.commonest("collections"))
    collections = page.view.collections.values()
    chosen = shown.intersection(page.filters.collection or shown)
    described = [c for c in collections if c.description and c.name in chosen]
    if described:
        st.subheader("Where these papers come from", anchor=False)
    for collection in described:
        text.plain(collection.name, "label")
        text.plain(collection.description)
    for collection in collections:
        if collection.fictional and collection.name not in shown:
            st.page_link(
                sidebar.PAPERS,
                label="See evidence quotes in the fictional example papers",
                icon=":material/format_quote:",
                query_params={"collection": collection.name},
            )
