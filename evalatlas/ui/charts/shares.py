"""Counts, shares and ranks: over the years, as bars, and as a table of tiles."""

import json
import re
import textwrap
from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from evalatlas.figures import SIGNIFICANT
from evalatlas.schema import UNKNOWN
from evalatlas.ui.charts.style import (
    GREY,
    INK,
    Chart,
    Layer,
    backdrop,
    clickable,
    layered,
    names_axis,
    year_axis,
)

_ROW = 25
_BESIDE = 9
_LEGEND = alt.Legend(
    orient="top",
    title=None,
    symbolOpacity=1,
    symbolSize=70,
    labelFontSize=12,
    columnPadding=8,
    padding=0,
)
_PERCENT = alt.Axis(format="%", tickCount=4)
_RANK_ROW = 42
_LINE = 11
# The plot has room for about this many letters side by side.
_LETTERS = 138


def lines(
    rows: pd.DataFrame,
    years: list[str],
    colours: Mapping[str, str],
    height: int,
    as_counts: bool = False,
) -> Chart:
    """A line for each ``series``, with the Wilson interval as a bar at each point."""
    names = list(colours)
    legend = _LEGEND if len(names) > 1 else None
    scale = alt.Scale(domain=names, range=list(colours.values()))
    shared: dict[str, Any] = {
        "x": year_axis(years).scale(domain=years, type="point", padding=0.5),
        "color": alt.Color("series:N", scale=scale, legend=legend),
    }
    is_corrected = "corrected" in rows and bool(rows["corrected"].count()) and not as_counts
    # Side by side, so that equal values do not hide each other.
    step = 2 * _BESIDE if is_corrected else 9
    offsets = rows["series"].map(
        {n: step * (i - (len(names) - 1) / 2) for i, n in enumerate(names)}
    )
    rows = rows.assign(offset=offsets, beside=offsets + _BESIDE)
    shared["xOffset"] = alt.XOffset("offset:Q", scale=None)
    y = (
        alt.Y("n_yes:Q", title="Papers", axis=alt.Axis(tickMinStep=1, tickCount=4))
        if as_counts
        else alt.Y(
            "share:Q", title="Share of papers", axis=_PERCENT, scale=alt.Scale(domain=[0, 1])
        )
    )
    line = backdrop().transform_filter(alt.datum.year != UNKNOWN).mark_line(aria=False)
    interval = backdrop().mark_rule(strokeWidth=5, opacity=0.3, aria=False)
    points = clickable().mark_point(filled=True, size=90, opacity=1, cursor="pointer")
    shape = alt.Shape("series:N", scale=alt.Scale(domain=names), legend=legend)
    return layered(
        rows,
        height,
        line.encode(y=y, **shared),
        *([] if as_counts else [interval.encode(y=alt.Y("low:Q"), y2=alt.Y2("high:Q"), **shared)]),
        *(_corrections(shared) if is_corrected else []),
        points.encode(y=y, shape=shape, **shared),
    )


def _corrections(shared: dict[str, Any]) -> list[Layer]:
    """A ring with its interval beside each point that has a corrected share."""
    base = (
        alt.Chart()
        .transform_filter("isValid(datum.corrected)")
        .encode(tooltip=alt.Tooltip("label:N"), **shared)
    )
    base = base.encode(xOffset=alt.XOffset("beside:Q", scale=None))
    interval = base.mark_rule(strokeWidth=1.5, aria=False)
    ring = base.mark_point(size=45, opacity=1, cursor="pointer", aria=False)
    return [
        interval.encode(y=alt.Y("corrected_low:Q"), y2=alt.Y2("corrected_high:Q")),
        ring.encode(y=alt.Y("corrected:Q")),
    ]


def bars(rows: pd.DataFrame, colour: str) -> Chart:
    """A bar for each ``name``: its share, with its interval and its count."""
    y = names_axis("name", list(rows["name"]), 200)
    # The last part of the axis is for the counts.
    scale = alt.Scale(domain=[0, 1.45 * rows["high"].max()], nice=False)
    ticks = [t / 100 for t in range(0, 101, 25 if rows["high"].max() > 0.5 else 10)]
    axis = alt.Axis(format="%", values=ticks, labelOverlap=True)
    rows = rows.assign(count=[f"{r.n_yes:,} of {r.n:,}" for r in rows.itertuples()])
    return layered(
        rows,
        _ROW * len(rows) + 40,
        clickable()
        .mark_bar(color=colour, cursor="pointer")
        .encode(x=alt.X("share:Q", title=None, axis=axis, scale=scale), y=y),
        backdrop()
        .mark_rule(color=INK, aria=False)
        .encode(x=alt.X("low:Q"), x2=alt.X2("high:Q"), y=y),
        backdrop()
        .mark_text(align="left", dx=5, fontSize=11, color=INK, cursor="pointer", aria=False)
        .encode(x=alt.X("high:Q"), y=y, text=alt.Text("count:N")),
    )


def funnel(rows: pd.DataFrame) -> Chart:
    """A bar for each ``name``, in its ``colour``, with its ``caption`` beside it."""
    y = names_axis("name", list(rows["name"]))
    scale = alt.Scale(domain=[0, 1.7 * max(rows["n_yes"].max(), 1)], nice=False)
    x = alt.X("n_yes:Q", axis=None, scale=scale)
    return layered(
        rows,
        36 * len(rows),
        backdrop()
        .mark_text(align="left", dx=8, fontSize=13, color=INK, cursor="pointer", aria=False)
        .encode(x=x, y=y, text=alt.Text("caption:N")),
        clickable()
        .mark_bar(cursor="pointer")
        .encode(x=x, y=y, color=alt.Color("colour:N", scale=None)),
    )


def columns(rows: pd.DataFrame, years: list[str], colour: str) -> Chart:
    """The number of distinct terms in each year."""
    x = year_axis(years)
    scale = alt.Scale(domain=[0, 1.15 * rows["n_terms"].max()], nice=False)
    y = alt.Y("n_terms:Q", axis=None, scale=scale)
    return layered(
        rows,
        170,
        backdrop()
        .mark_text(dy=-8, fontSize=11, color=INK, opacity=1 if len(years) <= 10 else 0, aria=False)
        .encode(x=x, y=y, text=alt.Text("n_terms:Q", format=",")),
        clickable().mark_bar(color=colour, cursor="pointer").encode(x=x, y=y),
    )


def tiles(rows: pd.DataFrame, years: list[str]) -> Chart:
    """A tile for each ``term`` and year, shaded by its share of that year's papers."""
    order = list(rows["term"].unique())
    sizes = dict.fromkeys(years, "") | {row.year: f"of {row.n:,}" for row in rows.itertuples()}
    heading = f"[datum.value, {json.dumps(sizes)}[datum.value]]"
    place: dict[str, Any] = {
        "x": year_axis(
            years, orient="top", labelExpr=heading, labelPadding=20, labelBaseline="bottom"
        ),
        "y": names_axis("term", order),
    }
    wide = len(years) <= 7
    texts = [f"{r.n_yes:,} ({r.share:.1%})" if wide else f"{r.n_yes:,}" for r in rows.itertuples()]
    shade = alt.Opacity("share:Q", scale=alt.Scale(type="sqrt", range=[0.03, 0.75]), legend=None)
    return layered(
        rows.assign(count=texts),
        _ROW * len(order) + 50,
        clickable().mark_rect(color=GREY, cursor="pointer").encode(opacity=shade, **place),
        alt.Chart()
        .mark_text(fontSize=12, color=INK, cursor="pointer", aria=False)
        .encode(text=alt.Text("count:N"), tooltip=alt.Tooltip("label:N"), **place),
    )


def arrows(rows: pd.DataFrame, colour: str) -> Chart:
    """Each term's earlier share as a ring and its recent share as a triangle.

    Weak ones are pale.
    """
    y = names_axis("term", list(rows["term"]))
    opacity = alt.Opacity("strength:Q", scale=None)
    rows = rows.assign(
        strength=rows["firm"].map({True: 1.0, False: 0.35}),
        head=(rows["change"] >= 0).map({True: "triangle-right", False: "triangle-left"}),
    )
    axis = alt.Axis(format="%", tickCount=6, grid=True)
    earlier = alt.X(
        "share_earlier:Q", title="Share of papers", axis=axis, scale=alt.Scale(zero=True)
    )
    return layered(
        rows,
        _ROW * len(rows) + 65,
        backdrop()
        .mark_rule(color=colour, strokeWidth=2, aria=False)
        .encode(x=earlier, x2=alt.X2("share_recent:Q"), y=y, opacity=opacity),
        backdrop()
        .mark_point(color=colour, size=45, aria=False)
        .encode(x=earlier, y=y, opacity=opacity),
        clickable()
        .mark_point(color=colour, filled=True, size=170, cursor="pointer")
        .encode(
            x=alt.X("share_recent:Q"), y=y, opacity=opacity, shape=alt.Shape("head:N", scale=None)
        ),
    )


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
        (_RANK_ROW + _LINE * (max(map(len, lines)) - 1)) * last + 55,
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
