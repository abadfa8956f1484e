"""From a mark in a chart to its papers and their quotes."""

from collections import defaultdict
from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from backend.exchange.exports import papers_table
from backend.records.quotes import current_quotes
from backend.records.selection import QCET_FIELDS, Papers
from backend.sources.values import UNKNOWN
from evalatlas.ui import phrases, sidebar, text
from evalatlas.ui.downloads import downloads
from evalatlas.ui.frame import Page
from extraction.schema import LABELS
from extraction.terms.qcet import qcet_name

_ROUND = "clicks closed"
_PAGE_SIZE = 20
_QUOTES = 2
# A field, and the term to show the quotes of. Without a term, any of the field's.
Claim = tuple[str, str | None]


class Behind(NamedTuple):
    papers: Papers
    claims: Sequence[Claim]


def with_all(papers: Papers, *claims: tuple[str, str]) -> Behind:
    for field, term in claims:
        papers = papers.having(field, term)
    return Behind(papers, claims)


def round_number() -> int:
    """Part of every chart's key: Streamlit clears a selection only when its chart is replaced."""
    return int(st.session_state.get(_ROUND, 0))


def _close() -> None:
    st.session_state[_ROUND] = round_number() + 1


@st.dialog("The papers behind this", width="large", on_dismiss=_close)
def open_list(page: Page, label: str, behind: Behind) -> None:
    text.plain(label)
    if behind.papers:
        listed(page, behind, "selection")
    else:
        text.note("No paper is counted here.")


def listed(page: Page, behind: Behind, name: str) -> None:
    """The papers with their quotes, a page at a time."""
    papers = behind.papers
    heading = phrases.count(len(papers), "paper")
    downloads(name, heading, lambda: papers_table(papers.frame()), papers)
    start = paged(len(papers), _PAGE_SIZE, f"{name}-{round_number()}")
    _paper_list(page, Behind(papers.where(slice(start, start + _PAGE_SIZE)), behind.claims))


def paged(total: int, size: int, key: str) -> int:
    """Offers pages where there are several, and returns the position at which to start."""
    pages = -(-total // size)
    return (st.pagination(pages, key=f"page-{key}-{total}") - 1) * size if pages > 1 else 0


def paper_link(paper_id: str, words: str) -> str:
    """It opens the Paper page in a new tab, so that this one stays as it is."""
    query = urlencode(sidebar.parameters() | {"paper": [paper_id]}, doseq=True)
    return f'<a href="Paper?{escape(query)}" target="_blank">{escape(words)}</a>'


def _paper_list(page: Page, behind: Behind) -> None:
    frame = behind.papers.frame()
    quotes = current_quotes(page.view.snapshot, page.view.records(page.filters), frame)
    shown = _quotes_for(quotes, behind.claims)
    items = []
    for paper in frame.itertuples():
        title = paper.paper_id if pd.isna(paper.title) else paper.title
        facts = [UNKNOWN if pd.isna(fact) else str(fact) for fact in (paper.venue, paper.year)]
        own = [q for found in shown[paper.paper_id].values() for q in found[:_QUOTES]]
        facts += ["no quote stored; open it to fetch its evidence"] * (
            not own and pd.isna(paper.text_hash)
        )
        items.append(
            f"<li>{paper_link(paper.paper_id, title)}"
            f' <span class="note">{escape(" · ".join(facts))}</span>'
            f"{''.join(map(_quote, {q.quote: q for q in own}.values()))}</li>"
        )
    st.html(f'<ul class="atlas papers">{"".join(items)}</ul>')


def _quotes_for(quotes: pd.DataFrame, claims: Sequence[Claim]) -> dict[str, dict[str, list[Any]]]:
    """By paper, then by field."""
    wanted = {(field, None if field == term else term) for field, term in claims}
    found: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for row in quotes.itertuples():
        shows = {(row.field, None), (row.field, row.value)}
        if f"{row.field}_qcet" in QCET_FIELDS:
            shows.add((f"{row.field}_qcet", qcet_name(row.value)))
        if shows & wanted:
            found[row.paper_id][row.field].append(row)
    return found


def _quote(row: Any) -> str:
    place = [LABELS[row.field], row.section, None if pd.isna(row.page) else f"page {row.page}"]
    if row.inferred:
        place.append(f"{row.value} is inferred from this")
    source = " · ".join(part for part in place if isinstance(part, str) and part)
    cell = [part for part in (row.row_label, row.column_header) if isinstance(part, str) and part]
    quote = f"{', '.join(cell)}: {row.quote}" if cell else row.quote
    caption = "" if pd.isna(row.table_caption) else f"<div>{escape(row.table_caption)}</div>"
    return f"<blockquote>{escape(quote)}{caption}<cite>{escape(source)}</cite></blockquote>"
