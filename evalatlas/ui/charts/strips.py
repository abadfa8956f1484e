"""Reported values of one statistic: a dot for each, and a summary where there are enough papers."""

import altair as alt
import numpy as np
import pandas as pd

from evalatlas.ui.charts.style import GREY, INK, Chart, backdrop, clickable, layered, names_axis

_ROW = 30
_GOLDEN = 0.618


def strips(rows: pd.DataFrame, colour: str) -> Chart:
    """``rows`` are of the ``kind`` value or summary. The summaries give the order of the groups."""
    summaries = rows[rows["kind"] == "summary"]
    names = {
        row.group: f"{row.group if len(row.group) < 45 else row.group[:43] + '…'}"
        f" ({row.n_papers:,.0f} / {row.n_values:,.0f})" + "\u200b" * number
        for number, row in enumerate(summaries.itertuples())  # Cut names must stay distinct.
    }
    drawn = rows[["key", "label", "kind", "value", "mean", "q1", "q3"]].assign(
        name=rows["group"].map(names), jitter=(np.arange(len(rows)) * _GOLDEN % 1 - 0.5) * 14
    )
    y = names_axis("name", list(names.values()), 360)
    low, high = min(rows["value"].min(), 0), rows["value"].max()
    is_bounded = rows["family"].iloc[0] not in ("error", "other")
    scale = alt.Scale(domain=[low, max(high, 1) if is_bounded else high], padding=8, nice=False)
    x = alt.X("value:Q", title=None, scale=scale, axis=alt.Axis(grid=True, tickCount=6))
    has_summary = "isValid(datum.mean)"
    return layered(
        drawn,
        _ROW * len(names) + 45,
        backdrop()
        .transform_filter(has_summary)
        .mark_bar(color=colour, opacity=0.3, height=18, cursor="pointer", aria=False)
        .encode(x=alt.X("q1:Q"), x2=alt.X2("q3:Q"), y=y),
        clickable()
        .transform_filter(alt.datum.kind == "value")
        .mark_circle(
            color=GREY, size=42, opacity=0.75, cursor="pointer", yOffset=alt.expr("datum.jitter")
        )
        .encode(x=x, y=y),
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
        .encode(x=alt.X("mean:Q"), y=y),
    )
