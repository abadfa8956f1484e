"""Running a tool: its progress, the choice of a model, and results kept for the visitor."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import streamlit as st

from evalatlas.ui.components import controls, text
from evalatlas.ui.components.frame import Page
from evalatlas.workbench import Outcome

_KEPT = "workbench"
T = TypeVar("T")


def kept(name: str, key: Hashable, work: Callable[[], T]) -> T:
    """The result of ``work``, kept for this visitor while ``key`` holds. An error ends the page."""
    results = st.session_state.setdefault(_KEPT, {})
    if not _has(name, key):
        with text.stopping_on_errors(), st.spinner("Working…"):
            results[name] = key, work()
    result: T = results[name][1]
    return result


def _has(name: str, key: Hashable) -> bool:
    return bool(st.session_state.get(_KEPT, {}).get(name, (None,))[0] == key)


class _Bar:
    """A Progress that draws a bar."""

    def __init__(self) -> None:
        self.place = st.empty()
        self._label, self._done, self._total = "", 0, 0

    def start(self, label: str, total: int) -> None:
        self._label, self._total = label, self._total + total
        self.advance(0)

    def advance(self, steps: int) -> None:
        self._done += steps
        label = text.literal(f"{self._label}: {self._done:,} of {self._total:,}")
        self.place.progress(min(self._done / max(self._total, 1), 1.0), label)


@contextmanager
def progress_bar() -> Iterator[_Bar]:
    bar = _Bar()
    yield bar
    bar.place.empty()


def wants_model(has_record: bool, record: str) -> bool:
    """Whether a model is needed or chosen. Until then, Ollama is not contacted."""
    if not has_record:
        return True
    return st.radio("Use", (record, "An Ollama model"), horizontal=True) != record


def with_model(page: Page, name: str, key: Hashable, work: Callable[..., Outcome]) -> Outcome:
    """Draws the choice of model, and stops the page until ``work`` has been run with it."""
    if page.read_only:
        text.notice("This dashboard is read-only, so it calls no model.", "neutral")
        st.stop()
    if (installed := controls.offered_models()) is None:
        st.stop()
    with controls.row():
        model = st.selectbox("Model", installed, width=280)
        think = controls.think()
        limit = st.number_input(
            "About this many rows only", 1, None, None, placeholder="All", width=200
        )
        is_pressed = st.button("Run", type="primary", disabled=not model)
    text.note(
        "Each answer is kept in the store. Leaving the page or changing a control stops the run,"
        " and Run resumes it and retries what failed."
    )
    options = {"model": model, "think": think, "limit": limit, "store": page.atlas.directory}
    run = partial(work, **options, retry_failed=True)
    return on_request(name, (key, model, think, limit), is_pressed, run)


def on_request(name: str, key: Hashable, is_pressed: bool, work: Callable[..., T]) -> T:
    """The result of ``work``, which takes a progress. Stops the page until it is asked for."""
    if is_pressed:
        st.session_state.setdefault(_KEPT, {}).pop(name, None)
    elif not _has(name, key):
        st.stop()

    def run() -> T:
        with progress_bar() as progress:
            return work(progress=progress)

    return kept(name, key, run)
