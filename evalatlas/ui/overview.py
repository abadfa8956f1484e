"""The parts of the Overview page."""

from collections import Counter

import pandas as pd
import streamlit as st

from backend.store.values import UNKNOWN
from evalatlas.ui import charts, sidebar, text
from evalatlas.ui.downloads import downloads
from evalatlas.ui.frame import Page
from extraction.schema import LABELS, METHODS

_FEW = 30


def totals(page: Page) -> None:
    papers = page.papers
    read = papers["status"].isin(["read", "partial"])
    first, *columns = st.columns(1 + len(METHODS))
    generating = int(papers["is_nlg"].sum())
    first.metric(
        "Papers read",
        f"{read.sum():,}",
        border=True,
        delta=f"{generating:,} generate text",
        delta_color="off",
        delta_arrow="off",
    )
    for column, method in zip(columns, METHODS, strict=True):
        yes, n = int(papers[method].sum()), int(papers[method].count())
        column.metric(
            LABELS[method], f"{yes / n:.0%}" if n else "–", border=True,
            delta=f"{yes:,} of {n:,}", delta_color="off", delta_arrow="off",
        )  # fmt: skip
    if missing := int((~read).sum()):
        text.note(
            f"Failed or unread, and in no share: {missing:,}. Run evalatlas status to see why."
        )


def adoption_by_year(page: Page) -> None:
    st.subheader("How papers evaluate, by year", anchor=False)
    adoption = page.table("adoption")
    if adoption.empty:
        st.info("None of these papers has an answer from this reader yet.")
        return
    st.altair_chart(charts.adoption_chart(adoption), key="adoption")
    scope = "that generate text and" if page.filters.generation_only else "on any topic that"
    notes = [f"Counts the selected papers {scope} have an answer. Bars are 95% Wilson intervals."]
    if (adoption["n"] < _FEW).any():
        notes.append(f"Some years rest on fewer than {_FEW} papers.")
    readers = Counter(page.papers["reader"].dropna())
    if len(readers) > 1 or "mixed" in readers:
        notes.append(
            "This view mixes readers:"
            f" {', '.join(f'{r} ({n:,})' for r, n in readers.most_common())}."
        )
    text.note(" ".join(notes))
    downloads("adoption", "This chart's data", lambda: adoption)


def venue_counts(page: Page) -> None:
    st.subheader("Papers by venue and year", anchor=False)
    papers = page.papers
    years = papers["year"].astype("string").fillna(UNKNOWN)
    counts = (
        pd.crosstab(papers["venue"].fillna(UNKNOWN), years).rename_axis(columns=None).reset_index()
    )
    columns = {year: st.column_config.NumberColumn(alignment="left") for year in counts.columns[1:]}
    columns["venue"] = st.column_config.TextColumn("Venue")
    st.dataframe(counts, hide_index=True, column_config=columns)
    text.note("Where the mix of venues changes from year to year, so can the shares above.")
    downloads("venues", "This table", lambda: counts)


def provenance(page: Page) -> None:
    shown = {name for names in page.papers["collections"] for name in names}
    collections = page.view.collections.values()
    described = [
        c
        for c in collections
        if c.description and c.name in shown.intersection(page.filters.collection or shown)
    ]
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
