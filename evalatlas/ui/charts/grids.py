"""Grids of two fields: the heatmap of likelihood ratios, and plain counts."""

import math
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from evalatlas.figures import LR_LIMIT, SIGNIFICANT
from evalatlas.ui.charts.style import INK, Chart, backdrop, clickable, layered, names_axis

_LOW, _NEUTRAL, _HIGH = "#4b55c4", "#c9c9c9", "#d1341f"
# Joins a side and a column's name. No term has a control character.
_JOIN = "\t"
_ROW = 27
_SHADES = ["#dcecf7", "#4f9fd3"]


def heatmap(cells: pd.DataFrame, rows: list[str], columns: list[str], adjusted: bool) -> Chart:
    """Colour is the LR, size the count, and weak cells are pale.

    ``cells`` have a ``row``, a ``column`` and a ``side``. Sides are placed next to each other.
    """
    sides = list(cells["side"].unique())
    places = [side + _JOIN + name for side in sides for name in [*columns, ""]]
    lr, low, high = (
        cells[("lr_task" if adjusted else "lr") + end] for end in ("", "_low", "_high")
    )
    firm = (cells["q"] < SIGNIFICANT) & ((low > 1) | (high < 1) | (not adjusted))
    cells = cells.assign(
        place=cells["side"] + _JOIN + cells["column"],
        shade=np.log2(lr.fillna(1).clip(1 / LR_LIMIT, LR_LIMIT)),
        strength=np.where(firm, 1, 0.3),
    )
    axis = alt.Axis(
        orient="top",
        labelAngle=-50,
        labelLimit=230,
        labelOverlap=False,
        labelFlush=False,
        labelFontSize=11,
        labelExpr="split(datum.value, '\\t')[1]",
    )
    x = alt.X("place:N", title=None, scale=alt.Scale(domain=places), axis=axis)
    at: dict[str, Any] = {"x": x, "y": names_axis("row", rows, 230)}
    strength = alt.Opacity("strength:Q", scale=None)
    first = cells.groupby("side")["key"].transform("min") == cells["key"]
    middle = cells["side"] + _JOIN + columns[len(columns) // 2]
    marks = alt.Chart().encode(tooltip=alt.Tooltip("label:N"), **at)
    return layered(
        cells.assign(heading=cells["side"].where(first, ""), middle=middle),
        _ROW * len(rows) + 240,
        clickable()
        .mark_rect(stroke="#80808040", strokeWidth=0.5, fill="transparent", cursor="pointer")
        .encode(**at),
        backdrop()
        .transform_filter(alt.datum.heading != "")
        .mark_text(color=INK, fontSize=13, fontWeight="bold", baseline="top", dy=8, aria=False)
        .encode(x=alt.X("middle:N"), y=alt.YValue(value="height"), text=alt.Text("heading:N")),
        marks.transform_filter(alt.datum.n_both == 0)
        .mark_text(text="0", color=INK, fontSize=10, aria=False)
        .encode(opacity=strength),
        marks.transform_filter(alt.datum.task_explains).mark_rect(
            stroke=INK, strokeWidth=1, strokeDash=[3, 2], fill="transparent", aria=False
        ),
        marks.transform_filter(alt.datum.n_both > 0)
        .mark_circle(cursor="pointer", aria=False)
        .encode(color=_colour(adjusted), size=_size(int(cells["n_both"].max())), opacity=strength),
    )


def _colour(adjusted: bool) -> alt.Color:
    limit = math.log2(LR_LIMIT)
    scale = alt.Scale(domain=[-limit, 0, limit], range=[_LOW, _NEUTRAL, _HIGH], interpolate="lab")
    legend = alt.Legend(
        title="Task-adjusted LR" if adjusted else "LR",
        orient="bottom",
        offset=32,
        values=[-limit, 0, limit],
        labelExpr=f"datum.value < 0 ? '≤ 1/{LR_LIMIT}' : datum.value > 0 ? '≥ {LR_LIMIT}' : '1'",
        gradientLength=170,
        gradientOpacity=1,
    )
    return alt.Color("shade:Q", scale=scale, legend=legend)


def _size(most: int) -> alt.Size:
    most = max(most, 5)
    legend = alt.Legend(
        title="Papers with both",
        orient="bottom",
        offset=32,
        values=[1, round(math.sqrt(most)), most],
        format=",d",
        symbolFillColor="#999",
        symbolOpacity=1,
    )
    return alt.Size(
        "n_both:Q", scale=alt.Scale(type="sqrt", domain=[1, most], range=[30, 480]), legend=legend
    )


def count_grid(cells: pd.DataFrame, rows: list[str], columns: list[str]) -> Chart:
    """Metrics by criteria, with the number of papers written in each cell."""
    axis = alt.Axis(
        orient="top",
        labelAngle=-40,
        labelLimit=200,
        labelOverlap=False,
        grid=True,
        tickBand="extent",
    )
    x = alt.X("criterion:N", title=None, scale=alt.Scale(domain=columns), axis=axis)
    y = names_axis("metric", rows, 230)
    shade = alt.Color("n_stated:Q", scale=alt.Scale(type="sqrt", range=_SHADES), legend=None)
    return layered(
        cells,
        _ROW * len(rows) + 130,
        clickable().mark_rect(cursor="pointer").encode(x=x, y=y, color=shade),
        alt.Chart()
        .mark_text(color="#111", fontSize=12, cursor="pointer", aria=False)
        .encode(x=x, y=y, text="n_stated:Q", tooltip=alt.Tooltip("label:N")),
    )
