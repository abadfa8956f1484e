"""The marks of the workbench's results: estimates, matrices and rescaled scores."""

import altair as alt
import pandas as pd

from evalatlas.plots.marks.style import (
    GREY,
    INK,
    Chart,
    backdrop,
    clickable,
    decoration,
    layered,
    names_axis,
)

_BLUE = "#2E8BC9"
_ROW = 26
_MOST_CELL_TEXTS = 12


def estimates(
    rows: pd.DataFrame, title: str, ends: tuple[float, float], mark: float | None = None
) -> Chart:
    """A dot at each ``name``'s ``value``, on a line from ``low`` to ``high``. A baseline is grey.

    The axis reaches at least to its ``ends``, and a dashed line stands at ``mark``.
    """
    numbers = rows[["value", "low", "high"]]
    domain = [min(ends[0], numbers.min().min()), max(ends[1], numbers.max().max())]
    scale = alt.Scale(domain=domain, padding=8, nice=False)
    x = alt.X("value:Q", title=title, scale=scale, axis=alt.Axis(grid=True, tickCount=5))
    y = names_axis("name", list(rows["name"].unique()), 220)
    colour = alt.condition("datum.is_baseline", alt.value(GREY), alt.value(_BLUE))
    layers = [
        backdrop()
        .transform_filter("isValid(datum.low)")
        .mark_rule(strokeWidth=2)
        .encode(alt.X("low:Q", title=title), alt.X2("high:Q"), y, color=colour),
        clickable().mark_circle(size=90, opacity=1).encode(x, y, color=colour),
    ]
    if mark is not None:
        line = decoration().mark_rule(color=INK, strokeDash=[4, 4], opacity=0.6)
        layers.insert(0, line.transform_sample(1).encode(x=alt.XDatum(mark)))
    return layered(rows, _ROW * rows["name"].nunique() + 85, *layers)


def matrix(rows: pd.DataFrame, titles: tuple[str, str]) -> Chart:
    """A cell for each ``row`` and ``column``, with its ``text``, shaded by a ``share`` of 1."""
    down, across = (list(rows[name].unique()) for name in ("row", "column"))
    # Both sides list every name, so that the diagonal is where it seems to be.
    down = across = down if set(across) == set(down) else across
    is_small = len(across) <= _MOST_CELL_TEXTS
    angle = 0 if sum(map(len, across)) < 30 else -40
    x = alt.X(
        "column:N",
        title=titles[1],
        scale=alt.Scale(domain=across),
        axis=alt.Axis(labelAngle=angle, labelOverlap=False, labelLimit=120),
    )
    y = names_axis("row", down, 160).title(titles[0])
    shade = alt.Color(
        "share:Q", scale=alt.Scale(domain=[0, 1], range=["#D9E8F3", "#17527A"]), legend=None
    )
    layers = [clickable().mark_rect(stroke="white", strokeWidth=0.5).encode(shade)]
    if is_small:
        ink = alt.condition("datum.share > 0.5", alt.value("white"), alt.value("black"))
        layers.append(backdrop().mark_text().encode(text=alt.Text("text:N"), color=ink))
    height = (34 if is_small else 15) * len(down) + (130 if angle else 70)
    return layered(rows, height, *layers, shared={"x": x, "y": y})


def score_counts(rows: pd.DataFrame) -> Chart:
    """Each label's rescaled scores as dots, sized by ``n``, beside its static score."""
    order = list(rows["label"].unique())
    axis, scale = names_axis("label", order), alt.Scale(domain=[0, 100])
    colours = alt.Scale(domain=["rescaled", "fallback"], range=[_BLUE, "#E69F00"])
    points = (
        alt.Chart()
        .mark_circle(opacity=0.6)
        .encode(
            alt.X("ebr_score:Q", scale=scale, title="Score; a line marks the static one"),
            axis,
            alt.YOffset("kind:N"),
            alt.Size("n:Q", scale=alt.Scale(range=[50, 450]), legend=None),
            alt.Color("kind:N", scale=colours, legend=alt.Legend(title=None, orient="top")),
            tooltip=[alt.Tooltip("ebr_score:Q", title="Score"), alt.Tooltip("n:Q")],
        )
    )
    lines = backdrop().mark_tick(color=INK, size=30).encode(alt.X("static_score:Q"), axis)
    return layered(rows, 110 + 52 * len(order), points, lines)
