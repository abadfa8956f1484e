"""A chart with all that makes it citable: what it counts, how far to trust it, and its papers."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from evalatlas import Selection, figures
from evalatlas.figures import Drilldown, Figure
from evalatlas.ui.charts.style import Chart, image
from evalatlas.ui.components import captions, downloads, links, paper_list, text

_ROUND = "clicks closed"
_PICK = {"name": "pick", "select": {"type": "point", "fields": ["key"], "toggle": False}}
# style.css has a rule for each: under this many pixels, the chart scrolls sideways.
_MIN_WIDTHS = (300, 480, 640, 820)


def _round() -> int:
    """Part of every chart's key: Streamlit clears a selection only when its chart is replaced."""
    return int(st.session_state.get(_ROUND, 0))


def _close() -> None:
    st.session_state[_ROUND] = _round() + 1


@st.dialog("The papers behind this", width="large", on_dismiss=_close)
def _open_list(label: str, behind: Drilldown) -> None:
    text.plain(label)
    if behind.papers:
        paper_list.show(behind, "selection", str(_round()))
    else:
        text.note("No paper is counted here.")


def show_figure(
    figure: Figure,
    *,
    name: str,
    title: str,
    drawn: dict[str, Any],
    chart: Callable[[pd.DataFrame], Chart],
    which: str,
    reading: str = "",
    method: str = "",
    columns: int = 1,
    over_years: bool = False,
    lead: str = "",
) -> None:
    """Draws a figure. ``drawn`` adds columns to its table for the chart, ``label`` among them.

    With a ``panel`` column there is a chart for each of its values, in so many ``columns``.
    ``which`` completes "Counts the 12 selected papers ...". ``reading`` says how to read the marks,
    and ``method`` goes behind a help mark. A figure with a ``lead`` sentence is drawn as a card.
    """
    text.heading(title, method)
    if lead:
        text.plain(lead, "lead")
    if figure.table.empty:
        empty(which)
        return
    warning = _warn_of_mix(figure.counted, is_brief=False) if over_years and not lead else ""
    if reading:
        text.note(reading)
    rows = figure.table.assign(**drawn, key=figure.table.index)
    parts = rows.groupby("panel", sort=False) if "panel" in rows else [("", rows)]
    panels = {str(heading): chart(part) for heading, part in parts}
    picked = [key for key in _draw(name, panels, columns) if key in rows.index]
    if over_years and lead:  # Below the chart, so that the cards' charts stand level.
        warning = _warn_of_mix(figure.counted, is_brief=True)
    counts = captions.counts(figure, which, with_readers=not lead)
    accuracy, details = captions.accuracy(figure, is_brief=bool(lead))
    with st.container(gap="xxsmall"):
        text.note(counts)
        text.note(accuracy, details)
    filters = f"Filters: {figure.counted.filters.describe() or 'none'}."
    note = captions.sentences(lead, counts, warning, reading, method, accuracy, filters)
    picture = partial(image, panels, columns, title, note)
    with st.container(horizontal=True, gap="small"):
        picked += _choose_mark(name, rows["label"])
        with (
            st.popover("Download", type="tertiary", icon=":material/download:")
            if lead
            else st.container()
        ):
            downloads.table_buttons(name, "", lambda: figure.table, figure.counted, picture)
    for key in picked[:1]:
        _open_list(rows.loc[key, "label"], figure.drilldown(key))


def _warn_of_mix(papers: Selection, is_brief: bool) -> str:
    """Warns where a trend may come from the mix of collections, and returns the warning."""
    if not (names := figures.uneven_collections(papers)):
        return ""
    words = "The mix of collections differs by year"
    words += "." if is_brief else ", so a change here may be no real trend."
    alone = ", ".join(links.link(links.here(collection=name), name) for name in names)
    style = "note" if is_brief else "notice caution"
    st.html(f'<p class="atlas {style}" role="note">{escape(words)} See one alone: {alone}.</p>')
    return words


def _choose_mark(name: str, labels: pd.Series) -> list[int]:
    """The keyboard's way to the papers behind a mark. Returns the key of the chosen row, if any."""
    key = f"{name}-{_round()}"
    menu = st.popover(
        "List papers", icon=":material/list:", type="tertiary", key=f"list-{key}", on_change="rerun"
    )
    if not menu.open:
        return []
    with menu:
        words = labels.to_dict()
        chosen = st.selectbox(
            "The papers behind",
            words,
            None,
            words.get,
            f"mark-{key}",
            width=600,
            placeholder="Choose or type a part of the chart",
        )
    return [] if chosen is None else [chosen]


def _draw(name: str, panels: dict[str, Chart], columns: int) -> list[int]:
    """Draws the panels, and returns the keys of the rows that were clicked."""
    picked = []
    places: Sequence[Any] = ()
    for number, (heading, (spec, rows, min_width)) in enumerate(panels.items()):
        if number % columns == 0:
            places = st.columns(columns, gap="medium") if columns > 1 else [st.container()]
        *others, top = spec["layer"]  # A selection on one layer hears clicks on them all.
        width = next((w for w in _MIN_WIDTHS if w >= min_width), _MIN_WIDTHS[-1])
        with places[number % columns], st.container(key=f"scroll-{width}-{name}-{number}"):
            if heading:
                text.plain(heading, "label")
            event = st.vega_lite_chart(
                rows,
                spec | {"layer": [*others, top | {"params": [_PICK]}]},
                width="stretch",
                key=f"chart-{name}-{number}-{_round()}",
                on_select="rerun",
                selection_mode="pick",
            )
        picked += [point["key"] for point in event.selection.get("pick", []) if "key" in point]
    return picked


def empty(which: str) -> None:
    text.notice(
        f"There is nothing to draw: it needs selected papers {which}. Clear a filter, or add"
        " papers.",
        "neutral",
    )
