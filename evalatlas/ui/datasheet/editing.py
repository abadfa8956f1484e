"""One sheet: its name, its count of problems, its downloads and one section of its questions."""

from collections import Counter
from datetime import datetime
from functools import partial

import streamlit as st

from backend.datasheet import sheet, suggestions
from backend.datasheet.documents import DOCUMENTS
from backend.datasheet.form import NO_SLOT, SECTIONS, place
from backend.datasheet.sheet import MAX_NAME, find_problems
from backend.datasheet.storage import SheetStorage
from backend.exchange.markup import UNSET
from evalatlas.ui import actions, controls, downloads, linked, phrases, text
from evalatlas.ui.datasheet import criteria, questions, shelving, starting
from evalatlas.ui.datasheet.shelving import Open
from evalatlas.ui.frame import Page

_TABS = dict(zip(SECTIONS, ("Paper", "Systems", "Design", "Criteria", "Ethics"), strict=True))


def show(page: Page) -> None:
    actions.show_outcome()
    with text.stopping_on_errors():
        shelf = shelving.shelf(page)
        if not (names := shelf.names()):
            starting.show(page)
            return
        bar = controls.row()
        with bar:
            options = {name: name for name in names}
            name = linked.one(st.selectbox, "Sheet", "sheet", options, names[0], width=420)
        st.query_params["sheet"] = name  # Or a newer sheet would take this one's place.
        sheet, notes = shelf.get(name)
    opened, problems = Open(shelf, name, sheet), find_problems(sheet)
    with bar:
        _managing(opened)
        _downloads(shelf, name)
    with st.container():
        _notes(opened, notes)
        _suggestions(opened)
        if unset := UNSET.search(DOCUMENTS["latex"].write(sheet)):
            text.note(
                f"Plain LaTeX lacks some of your characters, and will show codes: {unset[0]}."
            )
    with controls.row():
        tabs = {number: f"{number} {title}" for number, title in _TABS.items()}
        section = linked.one(
            st.segmented_control, "Section", "section", tabs, "1", required=True,
            label_visibility="collapsed",
        )  # fmt: skip
    _tally(problems)
    slot = criteria.show(opened) if section == "4" else NO_SLOT
    if slot is not None:
        questions.show(opened, section, slot, problems)


def _managing(opened: Open) -> None:
    key = opened.key("sheet-name")

    def rename() -> str:
        st.query_params["sheet"] = opened.shelf.rename(opened.name, st.session_state[key])
        return "Renamed."

    def delete() -> str:
        opened.shelf.delete(opened.name)
        st.query_params.clear()
        return f"Deleted “{opened.name}”."

    with st.popover("Manage", key=opened.key("manage")):
        with st.form(opened.key("rename-sheet"), border=False):
            st.text_input("Name of the sheet", opened.name, MAX_NAME, key)
            st.form_submit_button("Rename", on_click=actions.attempt, args=(rename,))
        st.button("Delete the sheet for good", on_click=actions.attempt, args=(delete,))


def _downloads(shelf: SheetStorage, name: str) -> None:
    """A file is made from the store, so it has the answer that was typed just before the click."""

    def content(kind: str) -> str:
        return DOCUMENTS[kind].write(shelf.get(name).sheet)

    files = [(d.label, d.suffix, d.mime, partial(content, kind)) for kind, d in DOCUMENTS.items()]
    downloads.buttons("datasheet", "", files, f"datacard-{datetime.now():%Y-%m-%d-%H-%M-%S}")


def _notes(opened: Open, notes: list[str]) -> None:
    def clear() -> str:
        with opened.shelf.editing(opened.name) as loaded:
            loaded.notes.clear()
        return ""

    if notes:
        with st.expander(f"About the loaded file ({phrases.count(len(notes), 'note')})", True):
            for note in notes:
                text.plain(note)
            st.button("Done with these", on_click=actions.attempt, args=(clear,))


def _suggestions(opened: Open) -> None:
    if not (pending := suggestions.pending(opened.sheet)):
        return
    sections = Counter(_TABS[suggestion.question.section] for suggestion in pending)
    where = ", ".join(f"{section} {count}" for section, count in sections.items())
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        text.plain(f"Suggestions to accept or dismiss: {where}.", "label")
        st.button(
            "Accept all",
            help="Those for questions that you have not answered.",
            on_click=opened.change,
            args=(lambda sheet: suggestions.accept(sheet, suggestions.unanswered(sheet)),),
        )
        st.button(
            "Dismiss all", on_click=opened.change, args=(lambda sheet: suggestions.keep(sheet, []),)
        )


def _tally(problems: list[sheet.Problem]) -> None:
    """It stays in sight while the questions scroll."""
    errors = [place(p.question, p.slot) for p in problems if p.level == "error"]
    sections = Counter(_TABS[problem.question.section] for problem in problems)
    where = " · ".join(f"{section} {count}" for section, count in sections.items())
    with st.container(key="tally"):
        text.notice(
            f"{sheet.count_problems(problems)}."
            + f" {where}." * bool(where)
            + f" Errors in {', '.join(errors)}." * bool(errors),
            "bad" if errors else "neutral" if problems else "good",
        )
