"""A section's questions. Each box shows the store's answer, and saves its own part of it."""

from functools import partial
from typing import Any

import streamlit as st

from backend.datasheet import suggestions
from backend.datasheet.form import HEADINGS, Question, questions_of
from backend.datasheet.sheet import MAX_ANSWER, Problem, Sheet
from backend.datasheet.suggestions import Suggestion
from evalatlas.ui import text
from evalatlas.ui.datasheet.shelving import Open, follow_store
from evalatlas.ui.paper import quoting

_MOST_CHECKBOXES, _LINE = 8, 110
_ONE_LINE = ("1.3.", "3.1.3.2", "3.2.1", "4.3.1.", "4.3.3")


def show(opened: Open, section: str, slot: str, problems: list[Problem]) -> None:
    pending = [
        s
        for s in suggestions.pending(opened.sheet)
        if suggestions.slot_for(opened.sheet, s.slot) == slot
    ]
    heading = None
    for question in questions_of(section):
        part = ".".join(question.number.split(".")[:2])
        if (title := HEADINGS.get(part, HEADINGS[section])) != heading:
            st.subheader(heading := title, anchor=False)
        name = f"q-{question.number.replace('.', '-')}"
        with st.container(gap="xsmall", key=name, width=860):
            _question(opened, question, slot)
            for problem in problems:
                if (problem.question.number, problem.slot) == (question.number, slot):
                    text.plain(problem.message, f"problem {problem.level}")
            for place, suggestion in enumerate(pending):
                if suggestion.number == question.number:
                    _suggestion(opened, suggestion, str(place))


def _question(opened: Open, question: Question, slot: str) -> None:
    label = f"{question.number} {question.prompt}"
    text.plain(label, "label")
    if question.help:
        text.note(question.help)
    answer = opened.sheet.answer(question, slot)
    if question.options:
        _options(opened, question, slot, label)
    is_brief = question.number.startswith(_ONE_LINE) or (
        question.options and not question.needs_text
    )
    fits = len(answer.text) < _LINE and "\n" not in answer.text
    box: Any = st.text_input if is_brief and fits else st.text_area
    key = opened.key("text", question.number, slot)

    def save(sheet: Sheet) -> None:
        sheet.require(slot)
        sheet.set(question, slot, sheet.answer(question, slot)._replace(text=st.session_state[key]))

    follow_store(key, answer.text)
    box(
        f"Details of {label}" if question.options else label,
        key=key,
        on_change=opened.change,
        args=(save,),
        max_chars=MAX_ANSWER,
        label_visibility="collapsed",
        placeholder="Details" if question.options else None,
        **({"height": "content"} if box is st.text_area else {}),
    )


def _options(opened: Open, question: Question, slot: str, label: str) -> None:
    ticked, key = (
        opened.sheet.answer(question, slot).ticked,
        opened.key("tick", question.number, slot),
    )

    def tick(key: str, position: int | None, sheet: Sheet) -> None:
        sheet.require(slot)
        answer, value = sheet.answer(question, slot), st.session_state[key]
        if position:
            value = {*answer.ticked, position} - ({position} if not value else set())
        chosen = [value] if isinstance(value, int) else value or []
        sheet.set(question, slot, answer._replace(ticked=tuple(sorted(chosen))))

    def clear(sheet: Sheet) -> None:
        sheet.set(question, slot, sheet.answer(question, slot)._replace(ticked=()))

    def bound(key: str, value: Any, position: int | None = None) -> dict[str, Any]:
        follow_store(key, value)
        return {"key": key, "on_change": opened.change, "args": (partial(tick, key, position),)}

    def literal(position: int) -> str:
        return text.literal(question.label(position))

    if question.kind == "radio":
        first = ticked[0] if ticked else None
        st.radio(
            label, question.positions, format_func=literal, label_visibility="collapsed",
            **bound(key, first),
        )  # fmt: skip
        if ticked:  # A radio button cannot be unticked.
            st.button(
                "Untick",
                f"clear-{key}",
                type="tertiary",
                icon=":material/undo:",
                on_click=opened.change,
                args=(clear,),
            )
    elif len(question.options) <= _MOST_CHECKBOXES:
        for position in question.positions:
            st.checkbox(
                literal(position), **bound(f"{position}-{key}", position in ticked, position)
            )
    else:
        st.multiselect(
            label, question.positions, format_func=question.label, select_all=False,
            label_visibility="collapsed", **bound(key, list(ticked)),
        )  # fmt: skip


def _suggestion(opened: Open, suggestion: Suggestion, place: str) -> None:
    with st.container(border=True, gap="xsmall"):
        st.html(
            quoting.block(
                [
                    f'<span class="note">Suggested</span> {quoting.chip(suggestion.describe())}',
                    *map(quoting.alone, suggestion.evidence),
                ]
            )
        )
        with st.container(horizontal=True):
            for verb, act in (("Accept", suggestions.accept), ("Dismiss", suggestions.dismiss)):
                st.button(
                    verb,
                    opened.key(verb, suggestion.number, suggestion.slot, place),
                    on_click=opened.change,
                    args=(lambda sheet, act=act: act(sheet, [suggestion]),),
                )
