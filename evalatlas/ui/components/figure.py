"""A chart with all that makes it citable: what it counts, its downloads, and its papers."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import Any
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from evalatlas.figures import Drilldown, Figure
from evalatlas.schema import LABELS, UNKNOWN
from evalatlas.ui.charts.style import Chart, image
from evalatlas.ui.components import captions, downloads, sidebar, text

_ROUND = "clicks closed"
_PAGE_SIZE = 20
_QUOTES = 2
_PICK = {"name": "pick", "select": {"type": "point", "fields": ["key"], "toggle": False}}


def round_number() -> int:
    """Part of every chart's key: Streamlit clears a selection only when its chart is replaced."""
    return int(st.session_state.get(_ROUND, 0))


def _close() -> None:
    st.session_state[_ROUND] = round_number() + 1


@st.dialog("The papers behind this", width="large", on_dismiss=_close)
def open_list(label: str, behind: Drilldown) -> None:
    text.plain(label)
    if behind.papers:
        listed(behind, "selection")
    else:
        text.note("No paper is counted here.")


def listed(behind: Drilldown, name: str) -> None:
    """The papers with their quotes, a page at a time."""
    papers = behind.papers
    heading = captions.count(len(papers), "paper")
    downloads.table_buttons(name, heading, papers.table, papers)
    start = paged(len(papers), _PAGE_SIZE, f"{name}-{round_number()}")
    _paper_list(behind._replace(papers=papers[start : start + _PAGE_SIZE]))


def paged(total: int, size: int, key: str) -> int:
    """Offers pages where there are several, and returns the position at which to start."""
    pages = -(-total // size)
    return (st.pagination(pages, key=f"page-{key}-{total}") - 1) * size if pages > 1 else 0


def paper_link(paper_id: str, words: str) -> str:
    """A link that opens the Paper page in a new tab, so that this one stays as it is."""
    query = urlencode(sidebar.parameters() | {"paper": [paper_id]}, doseq=True)
    return f'<a href="Paper?{escape(query)}" target="_blank">{escape(words)}</a>'


def _paper_list(behind: Drilldown) -> None:
    quotes = defaultdict(list)
    for row in behind.quotes().groupby(["paper_id", "field"]).head(_QUOTES).itertuples():
        quotes[row.paper_id].append(row)
    items = []
    for paper in behind.papers.records(
        "paper_id", "title", "venue", "year", "text_hash"
    ).itertuples():
        title = paper.paper_id if pd.isna(paper.title) else paper.title
        facts = [UNKNOWN if pd.isna(fact) else str(fact) for fact in (paper.venue, paper.year)]
        own = quotes[paper.paper_id]
        if not own and pd.isna(paper.text_hash):
            facts.append("no quote stored; open it to fetch its evidence")
        items.append(
            f"<li>{paper_link(paper.paper_id, title)}"
            f' <span class="note">{escape(" · ".join(facts))}</span>'
            f"{''.join(map(_quote, {q.quote: q for q in own}.values()))}</li>"
        )
    st.html(f'<ul class="atlas papers">{"".join(items)}</ul>')


def _quote(row: Any) -> str:
    place = [LABELS[row.field], row.section, None if pd.isna(row.page) else f"page {row.page}"]
    if row.inferred:
        place.append(f"{row.value} is inferred from this")
    source = " · ".join(part for part in place if isinstance(part, str) and part)
    cell = [part for part in (row.row_label, row.column_header) if isinstance(part, str) and part]
    quote = f"{', '.join(cell)}: {row.quote}" if cell else row.quote
    caption = "" if pd.isna(row.table_caption) else f"<div>{escape(row.table_caption)}</div>"
    return f"<blockquote>{escape(quote)}{caption}<cite>{escape(source)}</cite></blockquote>"


def show_figure(
    figure: Figure,
    *,
    name: str,
    title: str,
    drawn: dict[str, Any],
    chart: Callable[[pd.DataFrame], Chart],
    which: str,
    reading: str = "",
    columns: int = 1,
) -> None:
    """Draws a figure. ``drawn`` adds columns to its table for the chart, ``label`` among them.

    With a ``panel`` column there is a chart for each of its values, in so many ``columns``.
    ``which`` completes "Counts the 12 selected papers ...", and ``reading`` explains the marks.
    """
    st.subheader(title, anchor=False)
    if figure.table.empty:
        empty(which)
        return
    rows = figure.table.assign(**drawn, key=figure.table.index)
    parts = rows.groupby("panel", sort=False) if "panel" in rows else [("", rows)]
    panels = {str(heading): chart(part) for heading, part in parts}
    picked = [key for key in _draw(name, panels, columns) if key in rows.index]
    counts = (
        f"Counts the {captions.count(len(figure.counted), 'selected paper')} {which}."
        f" {captions.cautions(figure.counted, figure.smallest)}"
    )
    text.note(counts)
    if reading:
        text.note(reading)
    filters = f"Filters: {figure.counted.filters.describe() or 'none'}."
    picture = partial(image, panels, columns, title, f"{counts} {reading} {filters}")
    downloads.table_buttons(name, "Download", lambda: figure.table, figure.counted, picture)
    for key in picked[:1]:
        open_list(rows.loc[key, "label"], figure.drilldown(key))


def _draw(name: str, panels: dict[str, Chart], columns: int) -> list[int]:
    """Draws the panels, and returns the keys of the rows that were clicked."""
    picked = []
    places: Sequence[Any] = ()
    for number, (heading, (spec, rows)) in enumerate(panels.items()):
        if number % columns == 0:
            places = st.columns(columns, gap="medium")
        *others, top = spec["layer"]  # A selection on one layer hears clicks on them all.
        with places[number % columns]:
            if heading:
                text.plain(heading, "label")
            event = st.vega_lite_chart(
                rows,
                spec | {"layer": [*others, top | {"params": [_PICK]}]},
                width="stretch",
                key=f"chart-{name}-{number}-{round_number()}",
                on_select="rerun",
                selection_mode="pick",
            )
        picked += [point["key"] for point in event.selection.get("pick", []) if "key" in point]
    return picked


def empty(which: str) -> None:
    text.notice(
        f"There is nothing to draw from the selected papers {which}. Widen the filters in the"
        " sidebar, or add papers with evalatlas extract.",
        "neutral",
    )
