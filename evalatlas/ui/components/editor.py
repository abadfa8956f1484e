"""Correcting a field in place, and the history of such edits."""

from functools import partial
from typing import Any

import streamlit as st

import evalatlas
from evalatlas import Paper, UsageError, schema
from evalatlas.formatting import describe_edit, shown
from evalatlas.paper import Edit
from evalatlas.quote_html import block, remark
from evalatlas.schema import LABELS, UNKNOWN
from evalatlas.ui.components import actions, inputs, text
from evalatlas.ui.components.frame import Page

_VALUE_PARTS = ("criterion", "judge_model", "dataset")


def editor(page: Page, paper: Paper, field: str, label: str = "Correct") -> None:
    if page.read_only:
        return
    # With the last entry in the key, a form never carries an old value over a newer correction.
    key = f"{field}-{paper.id}-{paper.version(field)}-{abs(hash(str(paper.record[field])))}"
    with st.container(key=f"edit-{field}", width="content"):
        popover = st.popover(
            label, icon=":material/edit:", type="tertiary", key=f"open-{key}", on_change="rerun"
        )
    if not popover.open:  # Thirty forms would take longer than the rest of the page.
        return
    with popover, st.form(key, border=False, width=380):
        _input(paper, field, key)
        st.text_input("Why (optional)", key=f"{key}-why", max_chars=schema.MAX_LENGTH)
        st.text_input(
            "Your name (optional)",
            st.session_state.get(actions.WHO, ""),
            key=f"{key}-who",
            max_chars=100,
        )
        st.form_submit_button(
            "Save",
            type="primary",
            on_click=actions.attempt,
            args=(lambda: _save(page, paper, field, key),),
        )


def _input(paper: Paper, field: str, key: str) -> None:
    value, key = paper.record[field], f"{key}-value"
    if field == "judge_agreement":
        _reported_values_input(value, key)
    else:
        stored = value if value is None or isinstance(value, list) else shown(field, value)
        inputs.field_input(field, stored, key, paper.questionnaire)


def _reported_values_input(values: list[str], key: str) -> None:
    if values:
        st.multiselect(
            "Remove values",
            sorted(set(values)),
            key=key,
            format_func=lambda v: shown("judge_agreement", v),
        )
    left, right = st.columns(2)
    left.selectbox("Add: statistic", list(schema.STATISTICS), key=f"{key}-statistic")
    right.number_input("Value", value=None, format="%.3f", key=f"{key}-value")
    for column, part in zip((left, right, left), _VALUE_PARTS, strict=True):
        column.text_input(part.replace("_", " ").capitalize(), key=f"{key}-{part}")
    right.selectbox("Level", ["output", "system"], index=None, key=f"{key}-level")


def _save(page: Page, paper: Paper, field: str, key: str) -> str:
    state = st.session_state
    state[actions.WHO] = state[f"{key}-who"]
    author = {"who": actions.who(), "why": state[f"{key}-why"], "follows": paper.version(field)}
    old, new = paper.record[field], state.get(f"{key}-value")
    if not paper.questionnaire.is_list(field):
        is_same = (new or UNKNOWN) == shown(field, old)
        page.atlas.correct(paper.id, field, new, op="confirm" if is_same else "set", **author)
    else:
        added, removed = _list_changes(field, old, new or [], f"{key}-value")
        if not added and not removed:
            raise UsageError("nothing was changed")
        page.atlas.correct_list(paper.id, field, add=added, remove=removed, **author)
    return f"Saved: {LABELS[field]}. Every chart and export now uses it."


def _list_changes(
    field: str, old: list[str], chosen: list[str], key: str
) -> tuple[list[Any], list[str]]:
    """The items that the form adds, and those that it removes."""
    if field != "judge_agreement":
        return [t for t in chosen if t not in old], [t for t in old if t not in chosen]
    parts = {
        p: st.session_state[f"{key}-{p}"] for p in ("statistic", "value", "level", *_VALUE_PARTS)
    }
    given = {part: value for part, value in parts.items() if value not in (None, "")}
    return [given] if "value" in given else [], chosen


def history(page: Page, edits: list[Edit]) -> None:
    """The edits, newest first, each with its Undo button."""
    for edit in reversed(edits):
        entry = edit.entries[-1]
        words, button = st.columns([6, 1], vertical_alignment="center")
        with words, st.container(gap=None):
            text.plain(describe_edit(edit.entries))
            undone = [f"Undone by {_signed(edit.undone_by)}"] if edit.undone_by else []
            st.html(block(map(remark, [f"By {_signed(entry)}", *undone])))
        if not edit.undone_by and not page.read_only:
            undo = partial(_undo, page, entry)
            button.button("Undo", key=f"undo-{entry.id}", on_click=actions.attempt, args=(undo,))


def _signed(entry: evalatlas.Correction) -> str:
    when = entry.when[:16].replace("T", " ")
    return f"{entry.who}, {when} UTC{f': {entry.why}' if entry.why else ''}"


def _undo(page: Page, entry: evalatlas.Correction) -> str:
    page.atlas.undo(entry.id, who=actions.who())
    return f"Undone: {LABELS[entry.field]}."
