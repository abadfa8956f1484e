"""A paper's corrections, each of which can be undone."""

from functools import partial

import streamlit as st

from backend.store import correcting
from backend.store.log import Correction, in_force
from evalatlas.ui import text
from evalatlas.ui.paper import editing
from evalatlas.ui.paper.quoting import block, remark
from evalatlas.ui.paper.state import Paper
from evalatlas.wording import shown
from extraction.schema import LABELS

_VERBS = {"set": "set to", "confirm": "confirmed as", "add": "added", "remove": "removed"}


def show(paper: Paper) -> None:
    st.subheader("Corrections", anchor=False)
    if not paper.log:
        text.note("None yet. A correction holds for every reader, and survives re-extraction.")
    active = {entry.id for entry in in_force(paper.log)}
    undos = {entry.value: entry for entry in paper.log if entry.op == "undo"}
    for entry in reversed([entry for entry in paper.log if entry.op != "undo"]):
        words, button = st.columns([6, 1], vertical_alignment="center")
        with words, st.container(gap=None):
            text.plain(
                f"{LABELS[entry.field]}: {_VERBS[entry.op]} {shown(entry.field, entry.value)}"
            )
            undone = [f"Undone by {_signed(undos[entry.id])}"] if entry.id in undos else []
            st.html(block(map(remark, [f"By {_signed(entry)}", *undone])))
        if entry.id in active and not paper.page.read_only:
            button.button(
                "Undo",
                key=f"undo-{entry.id}",
                on_click=editing.attempt,
                args=(partial(_undo, paper, entry),),
            )


def _signed(entry: Correction) -> str:
    when = entry.when[:16].replace("T", " ")
    return f"{entry.who}, {when} UTC{f': {entry.why}' if entry.why else ''}"


def _undo(paper: Paper, entry: Correction) -> str:
    correcting.undo(paper.page.view, entry.id, who=st.session_state.get(editing.WHO))
    return f"Undone: {LABELS[entry.field]}."
