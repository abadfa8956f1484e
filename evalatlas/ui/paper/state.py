"""The paper that the page shows, with everything that the store has on it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import streamlit as st

from backend.records.filters import Filters
from backend.records.quotes import current_quotes, current_sections
from backend.store.log import Correction
from backend.store.rows import load_documents, load_readings
from evalatlas.ui import sidebar, text
from evalatlas.ui.frame import Page
from extraction.documents import Document
from extraction.errors import UsageError
from extraction.schema import Reading

_SUGGESTED = 2000


@dataclass(frozen=True)
class Paper:
    """``chosen`` is the reading behind each answer. ``readings`` has them all, newest first."""

    page: Page
    record: dict[str, Any]
    quotes: pd.DataFrame
    chosen: dict[str, Reading]
    readings: list[Reading]
    documents: dict[str, Document]
    log: list[Correction]

    @property
    def id(self) -> str:
        return str(self.record["paper_id"])

    @cached_property
    def quote_rows(self) -> list[dict[str, Any]]:
        return _plain_rows(self.quotes)

    @cached_property
    def sections(self) -> dict[tuple[str, str], str]:
        """By field and value, where a reading that came without quotes says that it stands."""
        view = self.page.view
        return current_sections(view.snapshot, view.records(self.page.filters), self.id)

    def quotes_of(self, field: str) -> dict[str, list[dict[str, Any]]]:
        by_value = defaultdict(list)
        for row in (row for row in self.quote_rows if row["field"] == field):
            by_value[row["value"]].append(row)
        return by_value

    def last_entry(self, field: str) -> str | None:
        return next((entry.id for entry in reversed(self.log) if entry.field == field), None)


def open_paper(page: Page) -> Paper:
    reference = st.query_params.get("paper")
    if not reference:
        _choose(page)
        st.stop()
    try:
        paper = load_paper(page, reference)
    except UsageError:
        text.notice(f"The store has no paper {reference}.", "bad")
        _choose(page)
        st.stop()
    st.session_state[sidebar.LAST_PAPER] = paper.id
    return paper


def load_paper(page: Page, reference: str) -> Paper:
    """Raises UsageError."""
    view = page.view
    row = view.paper(reference, page.filters)
    record = _plain_rows(row)[0]
    paper_id = record["paper_id"]
    records = view.records(page.filters)
    seqs = view.snapshot.query(
        "SELECT question, seq FROM chosen WHERE paper_id = ?", [paper_id], chosen=records.chosen
    ).to_pylist()
    loaded = load_readings(view.snapshot, {row["seq"] for row in seqs})
    readings = view.readings(paper_id)
    return Paper(
        page,
        record,
        current_quotes(view.snapshot, records, row),
        {row["question"]: loaded[row["seq"]] for row in seqs},
        readings,
        load_documents(view.snapshot, {r.text_hash for r in readings if r.text_hash}),
        [entry for entry in view.log if entry.paper_id == paper_id],
    )


def _plain_rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for what is missing."""
    return [
        {k: None if v is pd.NA else v for k, v in row.items()} for row in frame.to_dict("records")
    ]


def _choose(page: Page) -> None:
    st.title("Paper", anchor=False)
    papers = page.papers
    if page.filters == Filters():  # The examples belong here: they have quotes to show.
        papers = papers.whole
    without_text = papers.column("text_hash").isna().to_numpy()
    first = papers.where(without_text.argsort(kind="stable")[:_SUGGESTED]).frame(
        "paper_id", "title"
    )
    titles = dict(zip(first["paper_id"], first["title"].fillna(""), strict=True))
    chosen = st.selectbox(
        "Choose a paper", list(titles), index=None, format_func=lambda p: f"{titles[p]} ({p})"
    )
    st.page_link(
        sidebar.PAPERS,
        label="Or search all papers",
        icon=":material/search:",
        query_params=sidebar.parameters(),
    )
    if chosen:
        page.open_paper(chosen)
