"""The Overview page."""

from functools import partial
from typing import Any

import streamlit as st

from evalatlas import Selection, figures
from evalatlas.schema import LABELS, METHODS, UNKNOWN
from evalatlas.ui.charts.shares import lines
from evalatlas.ui.charts.style import METHOD_COLOURS, every_year
from evalatlas.ui.components import captions, downloads, frame, sidebar, text
from evalatlas.ui.components.figure import show_figure
from evalatlas.ui.components.frame import Page

_TILE: dict[str, Any] = {"border": True, "delta_color": "off", "delta_arrow": "off"}


def show(page: Page) -> None:
    if not page.papers:
        _study_offer(page)
    page.require_papers()
    _totals(page)
    _adoption_by_year(page)
    _study_offer(page)
    _venue_counts(page)
    _provenance(page)


def _totals(page: Page) -> None:
    read = page.papers.read()
    tiles(read, "Papers read", f"{len(read.having('is_nlg')):,} generate text")
    if missing := len(page.papers) - len(read):
        text.note(
            f"Failed or unread, and in no share: {missing:,}. Run evalatlas status to see why."
        )


def tiles(papers: Selection, label: str, detail: str) -> None:
    """The number of papers, and each method's share of them."""
    first, *columns = st.columns(1 + len(METHODS))
    first.metric(label, f"{len(papers):,}", detail, height="stretch", **_TILE)
    found = {row.method: row for row in figures.totals(papers).itertuples()}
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


def _adoption_by_year(page: Page) -> None:
    figure = figures.adoption(page.papers)
    table = figure.table
    years, names = table["year"].astype("string").fillna(UNKNOWN), table["method"].map(LABELS)
    is_limited = page.filters.generation_only or page.filters.study_scope
    rows = zip(names, years, table.itertuples(), strict=True)
    show_figure(
        figure,
        name="adoption",
        title="How papers evaluate, by year",
        drawn={
            "year": years,
            "series": names,
            "label": [
                f"{name}, {year}: {captions.share_of(row)}{captions.correction(row)}"
                for name, year, row in rows
            ],
        },
        chart=partial(
            lines,
            years=every_year(years),
            colours={LABELS[method]: colour for method, colour in METHOD_COLOURS.items()},
            height=340,
        ),
        which=f"{'that generate text and' if is_limited else 'on any topic that'} have an answer",
        reading="Bars and brackets are 95% Wilson intervals. Click any point, bar or cell in this"
        " dashboard to list its papers and their quotes."
        + captions.corrections_note(page.atlas, table),
    )


def _study_offer(page: Page) -> None:
    if frame.STUDY not in page.atlas.collections and not page.read_only:
        frame.offer_study(page.atlas)


def _venue_counts(page: Page) -> None:
    st.subheader("Papers by venue and year", anchor=False)
    counts = figures.venues(page.papers)
    columns = {year: st.column_config.NumberColumn(alignment="left") for year in counts.columns[1:]}
    st.dataframe(counts, hide_index=True, column_config={"venue": "Venue", **columns})
    text.note("Where the mix of venues changes from year to year, so can the shares above.")
    downloads.table_buttons("venues", "This table", lambda: counts)


def _provenance(page: Page) -> None:
    present = set(page.papers.commonest("collections"))
    collections = page.atlas.collections.values()
    chosen = present.intersection(page.filters.collection or present)
    described = [c for c in collections if c.description and c.name in chosen]
    if described:
        st.subheader("Where these papers come from", anchor=False)
    for collection in described:
        text.plain(collection.name, "label")
        text.plain(collection.description)
    for collection in collections:
        if collection.fictional and collection.name not in present:
            st.page_link(
                sidebar.PAPERS,
                label="See evidence quotes in the fictional example papers",
                icon=":material/format_quote:",
                query_params={"collection": collection.name},
            )
