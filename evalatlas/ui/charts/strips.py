"""Reported values of one statistic: a dot for each, and a summary where there are enough papers."""

from functools import cache

import altair as alt
import numpy as np
import pandas as pd

from evalatlas.ui.charts.style import (
    GREY,
    INK,
    Chart,
    Layer,
    backdrop,
    clickable,
    layered,
    names_axis,
)

_ROW = 30
_GOLDEN = 0.618


def strips(rows: pd.DataFrame, colour: str) -> Chart:
    """``rows`` are of the ``kind`` value or summary. The summaries give the order of the groups."""
    summaries = rows.loc[rows["kind"] == "summary", ["group", "n_papers", "n_values"]].to_numpy()
    names = {
        group: f"{group if len(group) < 45 else group[:43] + '…'} ({papers:,.0f} / {values:,.0f})"
        + "\u200b" * number  # Cut names must stay distinct.
        for number, (group, papers, values) in enumerate(summaries)
    }
    drawn = pd.DataFrame(
        {
            **{
                name: rows[name].array
                for name in ("key", "label", "kind", "value", "mean", "q1", "q3")
            },
            "name": [names[group] for group in rows["group"].tolist()],
            "jitter": (np.arange(len(rows)) * _GOLDEN % 1 - 0.5) * 14,
        }
    )
    y = names_axis("name", list(names.values()), 360)
    low, high = min(rows["value"].min(), 0), rows["value"].max()
    is_bounded = rows["family"].iloc[0] not in ("error", "other")
    scale = alt.Scale(domain=[low, max(high, 1) if is_bounded else high], padding=8, nice=False)
    x = alt.X("value:Q", title=None, scale=scale, axis=alt.Axis(grid=True, tickCount=6))
    return layered(drawn, _ROW * len(names) + 45, *_layers(colour), shared={"x": x, "y": y})


@cache
def _layers(colour: str) -> tuple[Layer, ...]:
    has_summary = "isValid(datum.mean)"
    return (
        backdrop()
        .transform_filter(has_summary)
        .mark_bar(color=colour, opacity=0.3, height=18, cursor="pointer", aria=False)
        .encode(x=alt.X("q1:Q"), x2=alt.X2("q3:Q")),
        clickable()
        .transform_filter(alt.datum.kind == "value")
        .mark_circle(
            color=GREY, size=42, opacity=0.75, cursor="pointer", yOffset=alt.expr("datum.jitter")
        ),
        clickable()
        .transform_filter(has_summary)
        .mark_point(
            shape="diamond",
            size=130,
            fill=colour,
            stroke=INK,
            strokeWidth=1,
            opacity=1,
            cursor="pointer",
        )
        .encode(x=alt.X("mean:Q")),
    )
