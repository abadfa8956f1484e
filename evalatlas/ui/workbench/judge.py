"""The Workbench's view in which a model judges outputs."""

import json
from functools import partial
from html import escape
from itertools import pairwise
from typing import Any

import pandas as pd
import streamlit as st

from evalatlas import (
    quote_html,
    workbench,
)
from evalatlas.quote_html import chip
from evalatlas.rubrics import Rubric
from evalatlas.ui.components import controls
from evalatlas.ui.components.frame import Page
from evalatlas.ui.workbench.inputs import (
    chosen_file,
    chosen_rubric,
    example_for,
)
from evalatlas.ui.workbench.results import paged, show_outcome
from evalatlas.ui.workbench.runs import kept, wants_model, with_model
from evalatlas.workbench import RubricOutcome

_SCORE = "metric_judge"
_RAW = "metric_judge_raw"
_ERRORS = "judge_errors"
_STATUS = "judge_status"


def show(page: Page) -> None:
    if rubric := chosen_rubric(page, "None: list each output's errors"):
        _by_rubric(page, rubric)
    else:
        _list_errors(page)


def _by_rubric(page: Page, rubric: Rubric) -> None:
    file = chosen_file(
        "A model answers the rubric's questions. Validate its scores before you rely on them.",
        "item_id, system, output, and any other text that the rubric shows",
        example_for(workbench.EXAMPLE_OUTPUTS),
    )
    table = kept("table", file, lambda: workbench.read_outputs(file))
    work = partial(workbench.judge, table, rubric=rubric)
    outcome = with_model(page, "graded", (file, rubric.signature), work)
    show_outcome(outcome, "judged", "Every score")
    assert isinstance(outcome, RubricOutcome)
    st.subheader("Answers", anchor=False)
    for row in paged(outcome.answers):
        with st.container(border=True):
            st.html(quote_html.block(_answer_card(row, rubric)))


def _answer_card(row: dict[str, Any], rubric: Rubric) -> list[str]:
    """One output, sentence or pair, with the model's answers to it."""
    found = {name: json.loads(row.get(f"judge_{name}_errors") or "[]") for name in rubric.criteria}
    errors = [error for own in found.values() for error in own]
    parts = [
        quote_html.remark(" · ".join(str(row[c]) for c in ("item_id", "system") if row.get(c)))
    ]
    if row.get("output_b"):
        parts += [f"<p>{chip(side)}{escape(str(row[f'output_{side}']))}</p>" for side in "ab"]
    else:
        shown = workbench.unmarked(str(row.get("sentence") or row.get("output", "")))
        parts.append(f"<p>{marked(shown, errors)}</p>")
    for name, criterion in rubric.criteria.items():
        answer = row.get(f"judge_{name}_label") or row.get(f"{_SCORE}_{name}", "")
        if criterion.answer == "yes/no":
            answer = {score: word for word, score in criterion.choices.items()}.get(answer, answer)
        if answer != "":
            reason = escape(row.get(f"judge_{name}_reason", ""))
            parts.append(f'<div class="error">{chip(f"{name}: {answer}")}{reason}</div>')
            parts += map(_error_line, found[name])
    return parts


def _list_errors(page: Page) -> None:
    file = chosen_file(
        "A model lists each output's errors, and those that the text disproves are dropped. With"
        " an Ollama model, this is InstructScore's method and not its authors' fine-tuned model.",
        "item_id, system, output, and reference or source; report for InstructScore's own reports",
        workbench.EXAMPLE_OUTPUTS,
    )
    table = kept("table", file, lambda: workbench.read_outputs(file))
    if wants_model("report" in table, "The table's reports"):
        outcome = with_model(
            page,
            "judged",
            file,
            partial(workbench.judge, table),
        )
    else:
        outcome = kept("reports", file, lambda: workbench.judge(table))
    show_outcome(outcome, "judged", "Every score and error")
    _outputs(outcome.table)


def _outputs(judged: pd.DataFrame) -> None:
    st.subheader("Outputs", anchor=False)
    orders = {
        "Worst first": judged.sort_values(_SCORE, kind="stable"),
        "Changed by the checks": judged[(judged[_SCORE] != judged[_RAW]).fillna(False)],
        "Table order": judged,
    }
    for row in paged(controls.segments("Show", "outputs", orders)):
        with st.container(border=True):
            st.html(quote_html.block(_card(row)))


def _card(row: dict[str, Any]) -> list[str]:
    errors = json.loads(row[_ERRORS] or "[]")
    scores = f"score {row[_SCORE]}"
    if row[_RAW] != row[_SCORE]:
        scores += f", {row[_RAW]} before the checks"
    about = [row["item_id"], row.get("system"), scores if row[_ERRORS] else row[_STATUS]]
    parts = [
        quote_html.remark(" · ".join(filter(None, about))),
        f"<p>{marked(workbench.unmarked(row['output']), errors)}</p>",
    ]
    parts += [
        quote_html.remark(f"{name.capitalize()}: {workbench.unmarked(row[name])[:600]}")
        for name in ("reference" if row.get("reference") else "source",)
        if row.get(name)
    ]
    return [*parts, *map(_error_line, errors)]


def _error_line(error: dict[str, Any]) -> str:
    words = escape(f"{error['type']}, at {error['location']}. {error['explanation']}")
    if error["problem"]:
        words = words if error["counts"] else f"<s>{words}</s>"
        words += f" <b>{workbench.ERROR_PROBLEMS[error['problem']]}.</b>"
    return f'<div class="error">{chip(error["severity"], error["severity"])}{words}</div>'


def marked(output: str, errors: list[dict[str, Any]]) -> str:
    """The output as HTML, with its errors marked. Of two that overlap, the major shows."""
    spans = [e for e in errors if e["start"] is not None and e["counts"]]
    edges = sorted({0, len(output), *(e[edge] for e in spans for edge in ("start", "end"))})
    parts = []
    for start, end in pairwise(edges):
        severities = [e["severity"] for e in spans if e["start"] <= start < e["end"]]
        piece = escape(output[start:end])
        parts.append(f'<mark class="{min(severities)}">{piece}</mark>' if severities else piece)
    return "".join(parts)
