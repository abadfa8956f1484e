"""Each output's errors, marked in its text."""

import json
from html import escape
from itertools import pairwise
from typing import Any

import pandas as pd
import streamlit as st

from backend.workbench import judging
from backend.workbench import table as tables
from backend.workbench.error_reports import PROBLEMS
from backend.workbench.judging import ERRORS, RAW, REPORT, SCORE, STATUS
from backend.workbench.table import read_input
from evalatlas.shipped import EXAMPLE_OUTPUTS
from evalatlas.ui import controls, text
from evalatlas.ui.frame import Page
from evalatlas.ui.paper import quoting
from evalatlas.ui.workbench import common

_PER_PAGE = 10


def show(page: Page) -> None:
    file = common.chosen_file(
        "A model lists each output's errors, and code sets aside those that cannot be right. With "
        "an"
        " Ollama model, this is InstructScore's method and not its authors' fine-tuned model.",
        "item_id, system, output, and reference or source; report for InstructScore's own reports",
        EXAMPLE_OUTPUTS,
    )
    table = common.kept("table", file, lambda: read_input(*file))
    if common.wants_model(REPORT in table, "The table's reports"):
        outcome = common.with_model(
            page,
            "judged",
            file,
            lambda caller, limit: judging.from_model(table.sample(limit, 0), caller),
        )
    else:
        outcome = common.kept("reports", file, lambda: judging.from_reports(table, REPORT))
    common.show(outcome, "judged", "Every score and error")
    _outputs(outcome.table)


def _outputs(judged: pd.DataFrame) -> None:
    st.subheader("Outputs", anchor=False)
    orders = {
        "Worst first": judged.sort_values(SCORE, kind="stable"),
        "Changed by the checks": judged[(judged[SCORE] != judged[RAW]).fillna(False)],
        "Table order": judged,
    }
    with controls.row():
        rows = controls.segments("Show", "outputs", orders)
        pages = max(1, -(-len(rows) // _PER_PAGE))
        start = _PER_PAGE * (st.number_input(f"Page, of {pages:,}", 1, pages, width=150) - 1)
    if not len(rows):
        text.note("There are none.")
    for row in rows[start : start + _PER_PAGE].astype(object).fillna("").to_dict("records"):
        with st.container(border=True):
            st.html(quoting.block(_card(row)))


def _card(row: dict[str, Any]) -> list[str]:
    errors = json.loads(row[ERRORS] or "[]")
    scores = f"score {row[SCORE]}" + f", {row[RAW]} before the checks" * (row[RAW] != row[SCORE])
    about = [row["item_id"], row.get("system"), scores if row[ERRORS] else row[STATUS]]
    parts = [
        quoting.remark(" · ".join(filter(None, about))),
        f"<p>{marked(tables.unmarked(row['output']), errors)}</p>",
    ]
    parts += [
        quoting.remark(f"{name.capitalize()}: {tables.unmarked(row[name])[:600]}")
        for name in ("reference" if row.get("reference") else "source",)
        if row.get(name)
    ]
    for error in errors:
        words = escape(f"{error['type']}, at {error['location']}. {error['explanation']}")
        if error["problem"]:
            words = words if error["counts"] else f"<s>{words}</s>"
            words += f" <b>{PROBLEMS[error['problem']]}.</b>"
        parts.append(
            f'<div class="error">{quoting.chip(error["severity"], error["severity"])}{words}</div>'
        )
    return parts


def marked(output: str, errors: list[dict[str, Any]]) -> str:
    """As HTML. Where spans overlap, the major one shows."""
    spans = [e for e in errors if e["start"] is not None and e["counts"]]
    edges = sorted({0, len(output), *(e[edge] for e in spans for edge in ("start", "end"))})
    parts = []
    for start, end in pairwise(edges):
        severities = [e["severity"] for e in spans if e["start"] <= start < e["end"]]
        piece = escape(output[start:end])
        parts.append(f'<mark class="{min(severities)}">{piece}</mark>' if severities else piece)
    return "".join(parts)
