"""Altair charts of export tables."""

import math
from typing import Any

import altair as alt
import pandas as pd

from extraction.schema import LABELS, METHODS

# From the Okabe-Ito palette, which people with any colour blindness can tell apart.
METHOD_COLOURS = dict(zip(METHODS, ("#2E8BC9", "#E69F00", "#009E73"), strict=True))
UNKNOWN_YEAR = "Unknown"
_LR_LIMIT = 8
_SIGNIFICANT = 0.05


def adoption_chart(adoption: pd.DataFrame) -> Any:
    data = adoption.assign(
        Year=adoption["year"].astype("string").fillna(UNKNOWN_YEAR),
        Method=adoption["method"].map(LABELS),
        label=[
            f"{LABELS[row.method]}, {UNKNOWN_YEAR if pd.isna(row.year) else row.year}: {row.n_yes}"
            f" of {row.n} papers"
            for row in adoption.itertuples()
        ],
    )
    known = adoption["year"].dropna()
    # Every year in the range gets its place, so that a gap looks like one.
    years = [str(year) for year in range(known.min(), known.max() + 1)] if len(known) else []
    years += [UNKNOWN_YEAR] * bool(adoption["year"].isna().any())
    names = [LABELS[method] for method in METHODS]
    legend = alt.Legend(orient="top", title=None, symbolOpacity=1)
    base = alt.Chart(data).encode(
        x=alt.X(
            "Year:O",
            title=None,
            scale=alt.Scale(domain=years),
            axis=alt.Axis(labelAngle=0, labelOverlap=True, labelFlush=False),
        ),
        color=alt.Color(
            "Method:N",
            scale=alt.Scale(domain=names, range=list(METHOD_COLOURS.values())),
            legend=legend,
        ),
    )
    share = alt.Y(
        "share:Q",
        title="Share of papers",
        axis=alt.Axis(format="%", tickCount=5),
        scale=alt.Scale(domain=[0, 1]),
    )
    lines = (
        base.transform_filter(alt.datum.Year != UNKNOWN_YEAR).mark_line(aria=False).encode(y=share)
    )
    intervals = base.mark_rule(strokeWidth=5, opacity=0.3, aria=False).encode(
        y="low:Q", y2="high:Q"
    )
    points = base.mark_point(filled=True, size=90, opacity=1).encode(
        y=share,
        shape=alt.Shape("Method:N", scale=alt.Scale(domain=names), legend=legend),
        description="label:N",
        tooltip=[
            "Method:N",
            "Year:O",
            alt.Tooltip("n_yes:Q", title="Papers with it"),
            alt.Tooltip("n:Q", title="Papers counted"),
            *(
                alt.Tooltip(f"{c}:Q", title=t, format=".1%")
                for c, t in (("share", "Share"), ("low", "95% from"), ("high", "95% to"))
            ),
        ],
    )
    return (intervals + lines + points).properties(height=340)


def heatmap_chart(pairs: pd.DataFrame, metrics: list[str], criteria: list[str]) -> Any:
    """A circle a pair: its colour is the LR, its size the count, and a frame marks a low q."""
    data = pairs.assign(
        shade=pairs["lr"].fillna(1).clip(1 / _LR_LIMIT, _LR_LIMIT).map(math.log2),
        firm=pairs["q"] < _SIGNIFICANT,
        label=[f"{r.a} with {r.b}: {r.n_both} papers, LR {r.lr:.2f}" for r in pairs.itertuples()],
    )
    base = alt.Chart(data).encode(
        x=alt.X(
            "b:N",
            sort=criteria,
            title=None,
            scale=alt.Scale(domain=criteria),
            axis=alt.Axis(
                orient="top", labelAngle=-40, labelLimit=170, labelOverlap=False, labelFlush=False
            ),
        ),
        y=alt.Y(
            "a:N",
            sort=metrics,
            title=None,
            scale=alt.Scale(domain=metrics),
            axis=alt.Axis(labelLimit=170, labelOverlap=False, labelFlush=False),
        ),
        tooltip=[
            alt.Tooltip("a:N", title="Metric"),
            alt.Tooltip("b:N", title="Criterion"),
            alt.Tooltip("n_both:Q", title="Papers with both"),
            alt.Tooltip("n_a:Q", title="With the metric"),
            alt.Tooltip("n_b:Q", title="With the criterion"),
            alt.Tooltip("n:Q", title="Papers counted"),
            *(
                alt.Tooltip(f"{c}:Q", title=t, format=".2f")
                for c, t in (("lr", "LR"), ("lr_low", "95% from"), ("lr_high", "95% to"))
            ),
            alt.Tooltip("q:Q", format=".2g"),
            alt.Tooltip("smoothed:N", title="Zero count smoothed"),
        ],
    )
    limit, most = math.log2(_LR_LIMIT), max(int(pairs["n_both"].max()), 5)
    cells = base.mark_rect(
        stroke="rgba(128,128,128,0.25)", strokeWidth=0.5, fill="transparent", aria=False
    )
    circles = (
        base.transform_filter(alt.datum.n_both > 0)
        .mark_circle(opacity=1)
        .encode(
            color=alt.Color(
                "shade:Q",
                scale=alt.Scale(
                    domain=[-limit, 0, limit],
                    range=["#2166ac", "#dcdcdc", "#b2182b"],
                    interpolate="lab",
                ),
                legend=alt.Legend(
                    title="LR",
                    values=[-limit, -1, 0, 1, limit],
                    labelExpr="pow(2, datum.value)",
                    gradientLength=130,
                ),
            ),
            size=alt.Size(
                "n_both:Q",
                scale=alt.Scale(domain=[1, most], range=[25, 560]),
                legend=alt.Legend(
                    title="Papers",
                    values=[1, (most + 1) // 2, most],
                    format="d",
                    symbolFillColor="#999",
                ),
            ),
            description="label:N",
        )
    )
    frames = base.transform_filter(alt.datum.firm).mark_rect(
        stroke="#888", strokeWidth=2, fill="transparent", aria=False
    )
    return (cells + frames + circles).properties(height=alt.Step(29))
