"""The Datasheet page's form. Each box shows the stored answer, and saves its own part of it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from evalatlas import datasheets, quote_html
from evalatlas.datasheets import (
    MAX_ANSWER,
    MAX_NAME,
    Datasheet,
    Problem,
    Question,
    Suggestion,
)
from evalatlas.ui.components import actions, controls, text, url_widgets
from evalatlas.ui.open_sheet import OpenSheet

_KEY = "for_criterion"
_MOST_CHECKBOXES = 8
_LINE = 110
_ONE_LINE = ("1.3.", "3.1.3.2", "3.2.1", "4.3.1.", "4.3.3")


def show_section(opened: OpenSheet, section: str, slot: str, problems: list[Problem]) -> None:
    pending = [s for s in opened.sheet.suggestions if opened.sheet.slot_of(s) == slot]
    heading = None
    for question in datasheets.questions_of(section):
        part = ".".join(question.number.split(".")[:2])
        if (title := datasheets.HEADINGS.get(part, datasheets.HEADINGS[section])) != heading:
            st.subheader(heading := title, anchor=False)
        name = f"q-{question.number.replace('.', '-')}"
        with st.container(gap="xsmall", key=name, width=860):
            _question(opened, question, slot)
            for problem in problems:
                if (problem.question.number, problem.slot) == (question.number, slot):
                    text.plain(problem.message, f"problem {problem.level}")
            for suggestion in dict.fromkeys(pending):
                if suggestion.number == question.number:
                    _suggestion(opened, suggestion)


def _question(opened: OpenSheet, question: Question, slot: str) -> None:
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

    def save(sheet: Datasheet) -> None:
        sheet.require(slot)
        sheet.set(question, slot, sheet.answer(question, slot)._replace(text=st.session_state[key]))

    draw = partial(
        box,
        f"Details of {label}" if question.options else label,
        max_chars=MAX_ANSWER,
        label_visibility="collapsed",
        placeholder="Details" if question.options else None,
        **({"height": "content"} if box is st.text_area else {}),
    )
    opened.widget(draw, key, answer.text, save, value=answer.text)


def _options(opened: OpenSheet, question: Question, slot: str, label: str) -> None:
    ticked, key = (
        opened.sheet.answer(question, slot).ticked,
        opened.key("tick", question.number, slot),
    )

    def tick(key: str, position: int | None, sheet: Datasheet) -> None:
        sheet.require(slot)
        answer, value = sheet.answer(question, slot), st.session_state[key]
        if position:
            value = {*answer.ticked, position} - ({position} if not value else set())
        chosen = [value] if isinstance(value, int) else value or []
        sheet.set(question, slot, answer._replace(ticked=tuple(sorted(chosen))))

    def clear(sheet: Datasheet) -> None:
        sheet.set(question, slot, sheet.answer(question, slot)._replace(ticked=()))

    def literal(position: int) -> str:
        return text.literal(question.label(position))

    draw: Callable[..., Any]
    choice = {"label": label, "options": question.positions, "label_visibility": "collapsed"}
    if question.kind == "radio":
        first = ticked[0] if ticked else None
        draw = partial(st.radio, format_func=literal, index=None, **choice)
        index = list(question.positions).index(first) if first else None
        opened.widget(draw, key, first, partial(tick, key, None), index=index)
        if ticked:  # A radio button cannot be unticked.
            opened.button("Untick", f"clear-{key}", clear, type="tertiary", icon=":material/undo:")
    elif len(question.options) <= _MOST_CHECKBOXES:
        for position in question.positions:
            own, is_ticked = f"{position}-{key}", position in ticked
            draw = partial(st.checkbox, literal(position))
            opened.widget(draw, own, is_ticked, partial(tick, own, position), value=is_ticked)
    else:
        draw = partial(st.multiselect, format_func=question.label, select_all=False, **choice)
        opened.widget(draw, key, list(ticked), partial(tick, key, None), default=list(ticked))


def _suggestion(opened: OpenSheet, suggestion: Suggestion) -> None:
    with st.container(border=True, gap="xsmall"):
        st.html(
            quote_html.block(
                [
                    f'<span class="note">Suggested</span> {quote_html.chip(suggestion.describe())}',
                    *map(quote_html.alone, suggestion.evidence),
                ]
            )
        )
        key, replaces = actions.stable_key(suggestion), opened.sheet.conflicts(suggestion)
        with st.container(horizontal=True):
            opened.button(
                "Replace my answer" if replaces else "Accept",
                f"accept-{key}-{replaces}",
                lambda sheet: sheet.accept(suggestion, replace=replaces),
            )
            opened.button("Dismiss", f"dismiss-{key}", lambda sheet: sheet.dismiss([suggestion]))


def choose_criterion(opened: OpenSheet) -> str | None:
    """Draws the controls for Section 4's criteria, and returns the one whose questions to show."""
    names, slot = opened.sheet.criteria, None
    with controls.row():
        if names:
            if st.query_params.get(_KEY) not in names:  # It was another sheet's.
                st.query_params[_KEY] = names[0]
            options = {name: name for name in names}
            slot = url_widgets.one(st.selectbox, "Criterion", _KEY, options, names[0], width=320)
        _naming(opened, "Add", "", Datasheet.add_criterion)
        if slot:
            _naming(opened, "Rename", slot, lambda s, new: s.rename_criterion(slot, new))
            _naming(opened, "Copy", f"{slot} (copy)", lambda s, new: s.copy_criterion(slot, new))
            with st.popover("Delete", key=opened.key("delete", slot)):
                delete = partial(_delete_criterion, opened, slot)
                actions.button("Delete it with its answers", opened.key("drop", slot), delete)
    _suggested(opened)
    if not slot:
        text.note("Add each quality that the evaluators assessed. It gets its own 21 questions.")
        return None
    _qcet(opened, slot)
    return str(slot)


def _delete_criterion(opened: OpenSheet, name: str) -> str:
    opened.stored.delete(opened.name, name)
    return f"Deleted “{name}”. It can be restored from the trash."


def _naming(
    opened: OpenSheet, verb: str, default: str, edit: Callable[[Datasheet, str], str]
) -> None:
    # The key changes with the criteria, which closes the form once it has done its work.
    key = opened.key(f"criterion-{verb.lower()}", default, *opened.sheet.criteria)

    def apply(sheet: Datasheet) -> None:
        st.query_params[_KEY] = edit(sheet, st.session_state[key])

    with st.popover(verb, key=f"popover-{key}"), st.form(f"form-{key}", border=False):
        st.text_input("Name of the criterion", default[:MAX_NAME], MAX_NAME, key)
        opened.button(verb, f"save-{key}", apply, in_form=True)


def _suggested(opened: OpenSheet) -> None:
    """The paper's criteria that the sheet lacks. Their answers are offered once they are added."""
    pending = [s for s in opened.sheet.suggestions if s.slot]
    for name, first in reversed({s.slot: s for s in reversed(pending)}.items()):
        if opened.sheet.slot_of(first) in opened.sheet.criteria:
            continue

        def add(sheet: Datasheet, name: str = name) -> None:
            st.query_params[_KEY] = sheet.add_criterion(name)

        with st.container(border=True, gap="xsmall"):
            text.plain(f"Suggested criterion: {name}", "label")
            st.html(quote_html.block(map(quote_html.alone, first.evidence)))
            with st.container(horizontal=True):
                dismiss = partial(
                    Datasheet.dismiss, unwanted=[s for s in pending if s.slot == name]
                )
                opened.button("Add it", f"add-suggested/{name}", add)
                opened.button("Dismiss", f"drop-suggested/{name}", dismiss)


def _qcet(opened: OpenSheet, slot: str) -> None:
    key, names = opened.key("qcet", slot), datasheets.qcet_criteria()

    def choose(sheet: Datasheet) -> None:
        if node := st.session_state[key]:
            sheet.match_qcet(slot, node)

    nodes, match = sorted(names, key=names.__getitem__), opened.sheet.qcet_match(slot)
    draw = partial(
        st.selectbox,
        "Its match in the QCET taxonomy, which fills in 4.1.1 to 4.1.3 and 4.3.1.2",
        nodes,
        index=None,
        format_func=names.__getitem__,
        placeholder="Search 111 criteria",
        width=560,
    )
    opened.widget(draw, key, match, choose, index=nodes.index(match) if match else None)
