"""A chart with all that makes it citable: what it counts, its downloads, and its papers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from evalatlas.figures import Figure
from evalatlas.ui.charts.style import Chart, image
from evalatlas.ui.components import captions, downloads, drilldown, text

_PICK = {"name": "pick", "select": {"type": "point", "fields": ["key"], "toggle": False}}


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
        drilldown.open_list(rows.loc[key, "label"], figure.drilldown(key))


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
                key=f"chart-{name}-{number}-{drilldown.round_number()}",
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
