"""A grid of metrics and criteria, with the number of papers written in each cell."""

import altair as alt
import pandas as pd

from evalatlas.ui.charts.style import Chart, clickable, layered, names_axis

_ROW = 27
_SHADES = ["#dcecf7", "#4f9fd3"]


def count_grid(cells: pd.DataFrame, rows: list[str], columns: list[str]) -> Chart:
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
