"""Labels and their explanations as scores from 0 to 100."""

import altair as alt
import pandas as pd
import streamlit as st

from backend.workbench import rescaling
from backend.workbench.calls import Caller
from backend.workbench.rescaling import FALLBACK, SCORE, SOURCE, STATIC
from backend.workbench.table import Outcome
from evalatlas.shipped import EXAMPLE_JUDGMENTS, EXAMPLE_RUBRIC
from evalatlas.ui import text
from evalatlas.ui.charts import style
from evalatlas.ui.frame import Page
from evalatlas.ui.workbench import common


def show(page: Page) -> None:
    file = common.chosen_file(
        "One label covers many opinions. A model reads each explanation with your rubric, and gives"
        " that annotator's score from 0 to 100.",
        "item_id, annotator, label and explanation",
        EXAMPLE_JUDGMENTS,
    )
    table = common.kept("judgments", file, lambda: rescaling.read_judgments(*file))
    pairs = st.text_input(
        "Each label's static score, if the labels are your own words",
        placeholder="good=100; fair=60; poor=0",
    )
    notes: list[str] = []
    with text.stopping_on_errors():
        mapping = rescaling.static_mapping(table, filter(str.strip, pairs.split(";")), notes)
    text.note(" ".join(notes))
    if common.wants_model(SCORE in table, f"The table's {SCORE}"):
        is_example = file.content == EXAMPLE_JUDGMENTS.read_bytes()
        example = EXAMPLE_RUBRIC.read_text(encoding="utf-8") * is_example
        rubric = st.text_area("Your rubric", example, "content", rescaling.MAX_RUBRIC)

        def work(caller: Caller, limit: int | None) -> Outcome:
            return rescaling.analyse(
                *rescaling.from_model(table.sample(limit, 0), mapping, rubric, caller)
            )

        outcome = common.with_model(page, "rescaled", (file, pairs, rubric), work)
    else:
        outcome = common.kept(
            "recorded",
            (file, pairs),
            lambda: rescaling.analyse(rescaling.from_record(table, mapping, SCORE)),
        )
    _chart(outcome.table, list(mapping))
    common.show(outcome, "rescaled", "Every score")
    text.plain("The largest changes", "label")
    changes = (outcome.table[SCORE] - outcome.table[STATIC]).abs()
    shown = [c for c in ("label", "explanation", STATIC, SCORE, SOURCE) if c in outcome.table]
    text.table(outcome.table.loc[changes.nlargest(8).index, shown].convert_dtypes(), "changes")


def _chart(scored: pd.DataFrame, order: list[str]) -> None:
    kinds = (scored[SOURCE] == FALLBACK).map({True: "fallback", False: "rescaled"})
    keys = [rescaling.labels(scored), scored[STATIC], scored[SCORE].round(), kinds.rename("kind")]
    rows = scored.groupby(keys).size().rename("n").reset_index()
    axis, scale = style.names_axis("label", order), alt.Scale(domain=[0, 100])
    colours = alt.Scale(domain=["rescaled", "fallback"], range=["#2E8BC9", "#E69F00"])
    points = (
        alt.Chart()
        .mark_circle(opacity=0.6)
        .encode(
            alt.X(f"{SCORE}:Q", scale=scale, title="Score; a line marks the static one"),
            axis,
            alt.YOffset("kind:N"),
            alt.Size("n:Q", scale=alt.Scale(range=[50, 450]), legend=None),
            alt.Color("kind:N", scale=colours, legend=alt.Legend(title=None, orient="top")),
            tooltip=[alt.Tooltip(f"{SCORE}:Q", title="Score"), alt.Tooltip("n:Q")],
        )
    )
    lines = style.backdrop().mark_tick(color=style.INK, size=30).encode(alt.X(f"{STATIC}:Q"), axis)
    chart = style.layered(rows, 110 + 52 * len(order), points, lines)
    st.vega_lite_chart(chart.rows, chart.spec)
