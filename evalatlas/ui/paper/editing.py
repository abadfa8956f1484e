"""Correcting a field in place."""

from typing import Any

import streamlit as st

from backend.records import corrections
from backend.sources.values import MAX_LENGTH, UNKNOWN, parse_item
from backend.store.log import Operation
from evalatlas.formatting import shown
from evalatlas.ui.actions import WHO, attempt
from evalatlas.ui.inputs import field_input
from evalatlas.ui.paper.state import Paper
from extraction.agreement import STATISTICS
from extraction.errors import UsageError
from extraction.schema import LABELS

_VALUE_PARTS = ("criterion", "judge_model", "dataset")


def editor(paper: Paper, field: str, label: str = "Correct") -> None:
    if paper.page.read_only:
        return
    # With the last entry in the key, a form never carries an old value over a newer correction.
    key = f"{field}-{paper.id}-{paper.last_entry(field)}-{abs(hash(str(paper.record[field])))}"
    with st.container(key=f"edit-{field}", width="content"):
        popover = st.popover(
            label, icon=":material/edit:", type="tertiary", key=f"open-{key}", on_change="rerun"
        )
    if not popover.open:  # Thirty forms would take longer than the rest of the page.
        return
    with popover, st.form(key, border=False, width=380):
        _input(paper, field, key)
        st.text_input("Why (optional)", key=f"{key}-why", max_chars=MAX_LENGTH)
        st.text_input(
            "Your name (optional)", st.session_state.get(WHO, ""), key=f"{key}-who", max_chars=100
        )
        st.form_submit_button(
            "Save", type="primary", on_click=attempt, args=(lambda: _save(paper, field, key),)
        )


def _input(paper: Paper, field: str, key: str) -> None:
    value, key = paper.record[field], f"{key}-value"
    if field == "judge_agreement":
        _reported_values_input(value, key)
    else:
        stored = value if value is None or isinstance(value, list) else shown(field, value)
        field_input(field, stored, key, paper.page.view.questionnaire)


def _reported_values_input(values: list[str], key: str) -> None:
    if values:
        st.multiselect(
            "Remove values",
            sorted(set(values)),
            key=key,
            format_func=lambda v: shown("judge_agreement", v),
        )
    left, right = st.columns(2)
    left.selectbox("Add: statistic", list(STATISTICS), key=f"{key}-statistic")
    right.number_input("Value", value=None, format="%.3f", key=f"{key}-value")
    for column, part in zip((left, right, left), _VALUE_PARTS, strict=True):
        column.text_input(part.replace("_", " ").capitalize(), key=f"{key}-{part}")
    right.selectbox("Level", ["output", "system"], index=None, key=f"{key}-level")


def _save(paper: Paper, field: str, key: str) -> str:
    state = st.session_state
    state[WHO] = state[f"{key}-who"]
    changes = _changes(paper, field, f"{key}-value")
    if not changes:
        raise UsageError("nothing was changed")
    follows = paper.last_entry(field)
    for op, value in changes:
        follows = corrections.correct(
            paper.page.view,
            paper.id,
            field,
            value,
            op,
            who=state[WHO],
            why=state[f"{key}-why"],
            follows=follows,
        ).id
    return f"Saved: {LABELS[field]}. Every chart and export now uses it."


def _changes(paper: Paper, field: str, key: str) -> list[tuple[Operation, Any]]:
    """A list is changed item by item, so that a later reading's other items still show."""
    old, new = paper.record[field], st.session_state.get(key)
    if not paper.page.view.questionnaire.is_list(field):
        return [("confirm" if (new or UNKNOWN) == shown(field, old) else "set", new)]
    removed: list[Any]
    added: list[Any]
    if field == "judge_agreement":
        parts = {
            part: st.session_state[f"{key}-{part}"]
            for part in ("statistic", "value", "level", *_VALUE_PARTS)
        }
        given = {part: value for part, value in parts.items() if value not in (None, "")}
        removed, added = new or [], [given] if "value" in given else []
    else:
        removed, added = (
            [t for t in old if t not in (new or [])],
            [t for t in new or [] if t not in old],
        )
    for item in added:  # Before anything is logged.
        parse_item(field, item)
    return [*(("remove", item) for item in removed), *(("add", item) for item in added)]
