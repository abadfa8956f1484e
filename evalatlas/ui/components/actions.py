"""Buttons that change the store: who presses them, and what came of it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import streamlit as st

from evalatlas import AtlasError
from evalatlas.ui.components import text

WHO = "who"
# It does the work, and returns the words that say so.
Action = Callable[[], str]


@dataclass
class _Visit:
    """One browser tab's state. Streamlit may end a run wherever session_state itself is touched."""

    id: str = field(default_factory=lambda: uuid4().hex)
    outcome: tuple[str, Any] | None = None
    pressed: set[str] = field(default_factory=set)


def _visit() -> _Visit:
    visit: _Visit = st.session_state.setdefault("visit", _Visit())
    return visit


def attempt(action: Action) -> bool:
    """Runs an action, and keeps what it says, or its error, for the rerun. True if it worked."""
    visit = _visit()
    try:
        words = action()
    except AtlasError as error:
        visit.outcome = (f"Not saved: {error}.", "bad")
        return False
    if words:
        visit.outcome = (words, "good")
    return True


def show_outcome() -> None:
    place = st.empty()  # Always there, so that what follows keeps its position.
    visit = _visit()
    if visit.outcome:
        with place:
            text.notice(*visit.outcome, floating=True)
        visit.outcome = None


def button(label: str, key: str, action: Action, in_form: bool = False, **more: Any) -> None:
    """A button whose action runs once. Its ``key`` must name what the action changes."""
    visit, is_done = _visit(), False

    def press() -> None:
        nonlocal is_done
        visit.pressed.add(key)
        is_done = is_done or attempt(action)

    widget: Any = st.form_submit_button if in_form else st.button
    if widget(label, key=key, on_click=press, **more) and key not in visit.pressed:
        press()  # A restarted server had no callback for it.
        st.rerun()


def stable_key(value: object) -> str:
    """A short part of a widget's key, which unlike hash() is the same after a restart."""
    return f"{zlib.crc32(ascii(value).encode()):08x}"


def kept_in_browser(name: str, value: str) -> str | None:
    """Leaves a value with the browser. Returns the one left before a lost connection, once."""
    key, own = f"hidden-{name}", f"{_visit().id} {value}"
    is_new = key not in st.session_state
    if not is_new and st.session_state[key] != own:
        st.session_state[key] = own
    visit_id, _, held = st.text_input(name, own if is_new else "", key=key).partition(" ")
    return None if visit_id == _visit().id else held


def who() -> str:
    return str(st.session_state.get(WHO, ""))


def ask_name(label: str) -> str:
    """A box for the visitor's name, which holds on every page of this browser tab."""
    typed = st.text_input(label, who(), key=f"{WHO}-box", max_chars=100, width=230)
    st.session_state[WHO] = typed.strip()
    return who()
