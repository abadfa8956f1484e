"""What the four tools share: the table, results kept for the visitor, a model, and the summary."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import streamlit as st

from backend.workbench.calls import Caller
from backend.workbench.table import Outcome
from evalatlas.ui import controls, downloads, linked, phrases, text, uploads
from evalatlas.ui.frame import Page
from evalatlas.ui.models import offered_models

_SUFFIXES = ["csv", "tsv", "txt", "xlsx", "jsonl", "gz"]
_KEPT = "workbench"
T = TypeVar("T")


class Upload(NamedTuple):
    path: Path
    content: bytes


def table_picker(label: str, key: str, **more: Any) -> Any:
    return uploads.picker(label, key, _SUFFIXES, **more)


def chosen_file(purpose: str, columns: str, example: Path) -> Upload:
    """Stops the page until there is one. An upload stays from one tool to the next."""
    text.plain(purpose)
    text.note(f"Columns: {columns}. The table is not stored.")
    if upload := table_picker("Table", "table", label_visibility="collapsed"):
        return Upload(Path(upload.name), upload.getvalue())
    if not linked.switch("Try a fictional example, whose ratings are made up", "example"):
        st.stop()
    return Upload(Path(example.name), example.read_bytes())


def kept(name: str, inputs: Hashable, work: Callable[[], T]) -> T:
    """The last result for each name is kept for this visitor. An error ends the page."""
    results = st.session_state.setdefault(_KEPT, {})
    if not has(name, inputs):
        with text.stopping_on_errors(), st.spinner("Working…"):
            results[name] = inputs, work()
    result: T = results[name][1]
    return result


def has(name: str, inputs: Hashable) -> bool:
    return bool(st.session_state.get(_KEPT, {}).get(name, (None,))[0] == inputs)


class _Bar:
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
    """Ollama is not contacted unless it is needed or chosen."""
    if not has_record:
        return True
    return st.radio("Use", (record, "An Ollama model"), horizontal=True) != record


def with_model(
    page: Page, name: str, inputs: Hashable, work: Callable[[Caller, int | None], Outcome]
) -> Outcome:
    """``work`` gets a limit of rows. Stops the page until it has been run."""
    if page.read_only:
        text.notice("This dashboard is read-only, so it calls no model.", "neutral")
        st.stop()
    if (installed := offered_models()) is None:
        st.stop()
    with controls.row():
        model = st.selectbox("Model", installed, width=280)
        limit = st.number_input(
            "Only about so many rows", 1, None, None, placeholder="All", width=200
        )
        is_pressed = st.button("Run", type="primary", disabled=not model)
    text.note(
        "Each answer is kept in the store. Leaving the page or changing a control stops the run,"
        " and Run resumes it and retries what failed."
    )
    inputs = (inputs, model, limit)
    if is_pressed:
        st.session_state[_KEPT].pop(name, None)
    elif not has(name, inputs):
        st.stop()

    def run() -> Outcome:
        with progress_bar() as progress:
            return work(Caller(page.view.directory, str(model), progress, retry_failed=True), limit)

    return kept(name, inputs, run)


def show(outcome: Outcome, name: str, label: str) -> None:
    if outcome.failures:
        count = phrases.count(len(outcome.failures), "row")
        text.notice(f"{count} failed, such as {outcome.failures[0]}.", "bad")
    for note in outcome.notes:
        text.notice(note, "neutral")
    downloads.downloads(name, label, lambda: outcome.table)
    for part in outcome.summary:
        with st.container(gap="xsmall"):
            if part.heading:
                text.plain(part.heading[:1].upper() + part.heading[1:], "label")
            if part.text:
                text.note(part.text)
            if part.table is not None:
                text.table(part.table)
