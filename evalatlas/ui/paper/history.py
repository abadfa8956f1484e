"""A paper's corrections, each of which can be undone."""

from functools import partial

import streamlit as st

from backend.records import corrections
from backend.store.log import Correction, in_force
from evalatlas.formatting import change
from evalatlas.ui import actions, text
from evalatlas.ui.frame import Page
from evalatlas.ui.paper.quoting import block, remark
from evalatlas.ui.paper.state import Paper
from extraction.schema import LABELS


def show(paper: Paper) -> None:
    st.subheader("Corrections", anchor=False)
    if not paper.log:
        text.note("None yet. A correction holds for every reader, and survives re-extraction.")
    entries(paper.page, paper.log)


def entries(page: Page, log: list[Correction]) -> None:
    """Newest first."""
    active = {entry.id for entry in in_force(log)}
    undos = {entry.value: entry for entry in log if entry.op == "undo"}
    for entry in reversed([entry for entry in log if entry.op != "undo"]):
        words, button = st.columns([6, 1], vertical_alignment="center")
        with words, st.container(gap=None):
            text.plain(change(entry))
            undone = [f"Undone by {_signed(undos[entry.id])}"] if entry.id in undos else []
            st.html(block(map(remark, [f"By {_signed(entry)}", *undone])))
        if entry.id in active and not page.read_only:
            button.button(
                "Undo",
                key=f"undo-{entry.id}",
                on_click=actions.attempt,
                args=(partial(_undo, page, entry),),
            )


def _signed(entry: Correction) -> str:
    when = entry.when[:16].replace("T", " ")
    return f"{entry.who}, {when} UTC{f': {entry.why}' if entry.why else ''}"


def _undo(page: Page, entry: Correction) -> str:
    corrections.undo(page.view, entry.id, who=actions.who())
    return f"Undone: {LABELS[entry.field]}."
