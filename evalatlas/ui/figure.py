"""A chart with all that makes it citable: what it counts, its downloads, and its papers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from backend.records.selection import Papers
from evalatlas.ui import phrases, text, tracing
from evalatlas.ui.charts import images
from evalatlas.ui.charts.style import Chart
from evalatlas.ui.downloads import downloads
from evalatlas.ui.frame import Page
from evalatlas.ui.tracing import Behind

_PICK = {"name": "pick", "select": {"type": "point", "fields": ["key"], "toggle": False}}


@dataclass(frozen=True, kw_only=True)
class Figure:
    """``table`` is what downloads. ``drawn`` adds columns to it, ``label`` among them.

    With a ``panel`` column there is a chart for each of its values, ``columns`` abreast.
    """

    name: str
    title: str
    table: pd.DataFrame
    drawn: dict[str, Any]
    chart: Callable[[pd.DataFrame], Chart]
    behind: Callable[[Any], Behind]
    counted: Papers
    # Completes "Counts the 12 selected papers ...".
    which: str
    reading: str = ""
    smallest: int | None = None
    columns: int = 1

    def show(self, page: Page) -> None:
        st.subheader(self.title, anchor=False)
        if self.table.empty:
            empty(self.which)
            return
        rows = self.table.assign(**self.drawn).reset_index(drop=True)
        rows["key"] = rows.index
        parts = rows.groupby("panel", sort=False) if "panel" in rows else [("", rows)]
        panels = {str(heading): self.chart(part) for heading, part in parts}
        picked = [key for key in self._draw(panels) if key in rows.index]
        counts = (
            f"Counts the {phrases.count(len(self.counted), 'selected paper')} {self.which}."
            f" {phrases.cautions(self.counted, self.smallest)}"
        )
        text.note(counts)
        if self.reading:
            text.note(self.reading)
        filters = f"Filters: {page.filters.describe() or 'none'}."
        image = partial(
            images.image, panels, self.columns, self.title, f"{counts} {self.reading} {filters}"
        )
        downloads(self.name, "Download", lambda: self.table, self.counted, image)
        for key in picked[:1]:
            row = next(rows.loc[[key]].itertuples())
            tracing.open_list(page, row.label, self.behind(row))

    def _draw(self, panels: dict[str, Chart]) -> list[int]:
        """Returns the keys of the rows that were clicked."""
        picked = []
        places: Sequence[Any] = ()
        for number, (heading, (spec, rows)) in enumerate(panels.items()):
            if number % self.columns == 0:
                places = st.columns(self.columns, gap="medium")
            *others, top = spec["layer"]  # A selection on one layer hears clicks on them all.
            with places[number % self.columns]:
                if heading:
                    text.plain(heading, "label")
                event = st.vega_lite_chart(
                    rows,
                    spec | {"layer": [*others, top | {"params": [_PICK]}]},
                    width="stretch",
                    key=f"chart-{self.name}-{number}-{tracing.round_number()}",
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
