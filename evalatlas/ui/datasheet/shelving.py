"""Where this visitor's sheets are kept, and changing one."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from backend.checks.rules import Draft
from backend.datasheet import suggestions
from backend.datasheet.files import Loaded
from backend.datasheet.sheet import Sheet
from backend.datasheet.storage import SheetStorage
from evalatlas.ui import actions
from evalatlas.ui.frame import Page

_SCRATCH = "scratch shelf"
_SHORT_NAME = 80


def shelf(page: Page) -> SheetStorage:
    """A read-only dashboard shows no stored sheet, since sheets have names and addresses."""
    if not page.read_only:
        return SheetStorage(page.view.directory)
    if _SCRATCH not in st.session_state:
        st.session_state[_SCRATCH] = TemporaryDirectory(prefix="evalatlas-")
    return SheetStorage(Path(st.session_state[_SCRATCH].name))


def name_from(title: str) -> str:
    return "".join(filter(str.isprintable, title)).strip()[:_SHORT_NAME] or "Untitled"


def prefilled(place: SheetStorage, draft: Draft) -> str:
    """Returns the new sheet's name."""
    sheet, found = Sheet(), suggestions.suggest(draft.reading)
    suggestions.keep(sheet, found)
    notes = [] if found else [f"No answer was found in {draft.file}."]
    return place.add(name_from(draft.title or draft.file), Loaded(sheet, notes))


def follow_store(key: str, value: object) -> None:
    """Setting a widget to what it holds would undo an edit that is still on its way here."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value


@dataclass(frozen=True)
class Open:
    """A sheet as it was when the page began to run."""

    shelf: SheetStorage
    name: str
    sheet: Sheet

    def change(self, edit: Callable[[Sheet], object]) -> None:
        """For a widget's callback. It edits the sheet as it is by then."""

        def save() -> str:
            with self.shelf.editing(self.name) as loaded:
                edit(loaded.sheet)
            return ""

        actions.attempt(save)

    def key(self, *parts: str) -> str:
        return "/".join((*parts, self.name))
