"""Terms' ranks over the years."""

import re
import textwrap

import altair as alt
import numpy as np
import pandas as pd

from evalatlas.figures import SIGNIFICANT
from evalatlas.schema import UNKNOWN
from evalatlas.ui.charts.style import INK, Chart, backdrop, clickable, layered, year_axis

_ROW, _LINE = 42, 11
# The plot has room for about this many letters side by side.
_LETTERS = 138


def bump(rows: pd.DataFrame, years: list[str], colour: str) -> Chart:
    """Every dot is labelled, since no palette could tell so many lines apart."""
    rows = rows.sort_values(["term", "year"])
    step = rows["year"].map({year: n + (year == UNKNOWN) for n, year in enumerate(years)})
    # A line breaks where its term drops out for a year.
    starts = (step.diff() != 1) | (rows["term"] != rows["term"].shift()).fillna(True)
    rows = rows.assign(
        run=starts.to_numpy(bool).cumsum(), fill=np.where(rows["q"] < SIGNIFICANT, 1, 0.12)
    )
    rows["shape"] = np.where(rows["lr"] < 1, "triangle-down", "circle")
    width = max(_LETTERS // len(years), 4)
    lines = [
        textwrap.wrap(re.sub(r"/(?=\w)", "/ ", term), width, max_lines=2, placeholder="…")
        for term in rows["term"]
    ]
    rows = rows.assign(name=[*map("\n".join, lines)], rise=[-5 - _LINE * len(n) for n in lines])
    last = int(rows["rank"].max())
    at = {
        "x": year_axis(years, orient="top"),
        "y": alt.Y(
            "rank:Q",
            title="Rank by LR",
            scale=alt.Scale(domain=[last + 0.4, 0.2], nice=False, zero=False),
            axis=alt.Axis(values=list(range(1, last + 1)), format="d", grid=False),
        ),
    }
    size = alt.Size("share:Q", scale=alt.Scale(domain=[0, 1], range=[20, 560]), legend=None)
    return layered(
        rows,
        (_ROW + _LINE * (max(map(len, lines)) - 1)) * last + 55,
        backdrop()
        .mark_line(color=colour, interpolate="monotone", strokeWidth=2, opacity=0.25, aria=False)
        .encode(detail=alt.Detail("run:N"), **at),
        backdrop()
        .mark_text(
            dy=alt.expr("datum.rise"),
            lineBreak="\n",
            lineHeight=_LINE,
            fontSize=11,
            color=INK,
            aria=False,
        )
        .encode(text=alt.Text("name:N"), **at),
        clickable()
        .mark_point(fill=colour, stroke=colour, strokeWidth=1.5, opacity=1, cursor="pointer")
        .encode(
            size=size,
            shape=alt.Shape("shape:N", scale=None),
            fillOpacity=alt.FillOpacity("fill:Q", scale=None),
            **at,
        ),
    )
