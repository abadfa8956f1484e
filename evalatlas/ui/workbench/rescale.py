"""The Workbench's view that turns labels and explanations into scores."""

from functools import partial

import streamlit as st

from evalatlas import workbench
from evalatlas.ui.components import text
from evalatlas.ui.components.frame import Page
from evalatlas.ui.workbench.inputs import chosen_file
from evalatlas.ui.workbench.results import show_outcome
from evalatlas.ui.workbench.runs import kept, wants_model, with_model


def show(page: Page) -> None:
    file = chosen_file(
        "Turns coarse labels into scores from 0 to 100. A model reads each annotator's explanation"
        " with your rubric, and gives the score.",
        "item_id, annotator, label and explanation",
        workbench.EXAMPLE_JUDGMENTS,
    )
    table = kept("judgments", file, lambda: workbench.read_judgments(file))
    pairs = st.text_input(
        "Each label's static score, if the labels are your own words",
        placeholder="good=100; fair=60; poor=0",
    )
    static = [pair for pair in pairs.split(";") if pair.strip()]
    with text.stopping_on_errors():
        workbench.static_scores(table, static)
    if wants_model("ebr_score" in table, "The table's ebr_score"):
        is_example = file.content == workbench.EXAMPLE_JUDGMENTS.read_bytes()
        example = workbench.EXAMPLE_RUBRIC.read_text(encoding="utf-8") if is_example else ""
        rubric = st.text_area("Your rubric", example, "content", workbench.MAX_RUBRIC)
        work = partial(workbench.rescale, table, rubric=rubric, static=static)
        outcome = with_model(page, "rescaled", (file, pairs, rubric), work)
    else:
        outcome = kept("recorded", (file, pairs), lambda: workbench.rescale(table, static=static))
    show_outcome(outcome, "rescaled", "Every score")
    text.plain("The largest changes", "label")
    text.table(workbench.largest_changes(outcome), "changes")
