"""The Workbench's view in which a model revises outputs by a rubric's principles."""

from functools import partial
from html import escape
from typing import Any

import streamlit as st

from evalatlas import quote_html, rubrics, workbench
from evalatlas.ui.components import controls, url_widgets
from evalatlas.ui.components.frame import Page
from evalatlas.ui.workbench.inputs import chosen_file, chosen_rubric, example_for
from evalatlas.ui.workbench.results import paged, show_outcome
from evalatlas.ui.workbench.runs import kept, with_model

_PIPELINES = {"iterative": "One after another", "individual": "Each alone"}


def show(page: Page) -> None:
    rubric = chosen_rubric(page, default="resort")
    assert rubric is not None
    file = chosen_file(
        f"A model revises each output by the rubric's principles. {workbench.REVISION_CAUTION}",
        "item_id, system, output, and any other text that the rubric shows",
        example_for(rubrics.example("resort")),
    )
    table = kept("table", file, lambda: workbench.read_outputs(file))
    with controls.row():
        pipeline = url_widgets.one(
            st.selectbox, "Principles", "pipeline", _PIPELINES, "iterative", width=200
        )
        appraise = url_widgets.switch("Appraise before each step", "appraise")
    work = partial(workbench.revise, table, rubric=rubric, pipeline=pipeline, appraise=appraise)
    outcome = with_model(page, "revised", (file, rubric.signature, pipeline, appraise), work)
    show_outcome(outcome, "revised", "Every step")
    st.subheader("Texts", anchor=False)
    for row in paged(outcome.table, 20):
        with st.container(border=True):
            st.html(quote_html.block(_card(row)))


def _card(row: dict[str, Any]) -> list[str]:
    status = [row["status"]] if row["step"] else []
    parts = [quote_html.remark(" · ".join([row["item_id"], row["system"], *status]))]
    if row["appraisal"]:
        rating = f" ({row['appraisal_rating']} of 9)" if row["appraisal_rating"] else ""
        parts.append(quote_html.remark(f"Appraisal{rating}: {row['appraisal']}"))
    return [*parts, f"<p>{escape(row['output'])}</p>"]
