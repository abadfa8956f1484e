"""Buttons that change the store: who presses them, and what came of it."""

from collections.abc import Callable

import streamlit as st

from evalatlas import AtlasError
from evalatlas.ui.components import text

_OUTCOME = "outcome"
WHO = "who"


def attempt(action: Callable[[], str]) -> None:
    """Run a button's action, and keep what it says, or its error, for the rerun."""
    try:
        st.session_state[_OUTCOME] = (action(), "good")
    except AtlasError as error:
        st.session_state[_OUTCOME] = (f"Not saved: {error}.", "bad")


def show_outcome() -> None:
    place = st.empty()  # Always there, so that what follows keeps its position.
    if (outcome := st.session_state.pop(_OUTCOME, None)) and outcome[0]:
        with place:
            text.notice(outcome[0], outcome[1], floating=True)


def who() -> str:
    return str(st.session_state.get(WHO, ""))


def ask_name(label: str) -> str:
    """A box for the visitor's name, which holds on every page of this browser tab."""
    key = f"{WHO}-box"
    st.session_state.setdefault(key, who())
    st.session_state[WHO] = st.text_input(label, key=key, max_chars=100, width=230).strip()
    return who()
