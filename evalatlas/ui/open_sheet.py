"""The sheet that a page shows, and widgets that follow and save its answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from evalatlas import UsageError
from evalatlas.datasheets import Datasheet, Datasheets
from evalatlas.ui.components import actions

Edit = Callable[[Datasheet], object]


@dataclass(frozen=True)
class OpenSheet:
    """A sheet as it was when the page began to run.

    After a lost connection, ``seen`` is the version of it that the browser still shows.
    """

    stored: Datasheets
    name: str
    sheet: Datasheet
    seen: str | None
    _unsaved: list[tuple[Any, Edit]] = field(default_factory=list)

    def key(self, *parts: str) -> str:
        return "/".join((*parts, self.name))

    def button(self, label: str, key: str, edit: Edit, **more: Any) -> None:
        actions.button(label, self.key(key), partial(self._save, edit), **more)

    def widget(
        self, draw: Callable[..., Any], key: str, value: Any, edit: Edit, /, **initial: Any
    ) -> None:
        """Draws a widget with a stored value. ``initial`` is that value as its own argument."""
        bound = {"key": key, "on_change": actions.attempt, "args": (partial(self._save, edit),)}
        if self.seen is None:
            # Setting an equal value would undo an edit on its way here.
            if key not in st.session_state or st.session_state[key] != value:
                st.session_state[key] = value
            draw(**bound)
        elif (in_browser := draw(**bound, **initial)) != value:
            self._unsaved.append((in_browser, edit))

    def save_unsaved(self) -> None:
        """Saves what was entered while the connection was lost. Call it after the last widget."""
        if self._unsaved:
            actions.attempt(self._catch_up)
            st.rerun()

    def _catch_up(self) -> str:
        if self.seen != _version(self.sheet):
            typed = [f"“{value}”" for value, _ in self._unsaved if value and isinstance(value, str)]
            raise UsageError(
                "the sheet changed while the connection was lost, so check your last answer"
                + (f". This page had {', '.join(typed)}" if typed else "")
            )
        return self._save(*(edit for _, edit in self._unsaved))

    def _save(self, *edits: Edit) -> str:
        """Edits the stored sheet as it is by now."""
        with self.stored.editing(self.name) as sheet:
            for edit in edits:
                edit(sheet)
        return ""


def open_sheet(stored: Datasheets, name: str, sheet: Datasheet) -> OpenSheet:
    return OpenSheet(stored, name, sheet, actions.kept_in_browser("sheet", _version(sheet)))


def _version(sheet: Datasheet) -> str:
    return actions.stable_key(sheet.entries)
