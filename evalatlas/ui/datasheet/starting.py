"""Starting a sheet: blank, from a paper, or from a file."""

from pathlib import PurePath
from typing import Any

import streamlit as st

from backend.datasheet import files
from backend.datasheet.sheet import MAX_NAME, Sheet
from backend.pipeline.tasks import File
from evalatlas.ui import text, uploads
from evalatlas.ui.datasheet import shelving
from evalatlas.ui.frame import Page

_STARTS = "sheets started"


def show(page: Page) -> None:
    shelf, starts = shelving.shelf(page), st.session_state.get(_STARTS, 0)
    from_paper, from_file, blank = st.columns(3, border=True)
    with from_paper:
        _heading("From a paper", "Answers are suggested with their quotes, for you to accept.")
        paper = uploads.paper_picker("Paper", f"paper-{starts}", label_visibility="collapsed")
    with from_file:
        _heading("From a datasheet", "The official form's JSON, of version 3.0 or the one before.")
        saved = sheet_picker("Datasheet", f"datasheet-{starts}")
    with blank, st.form("blank", border=False):
        _heading("Blank", "Give it a name.")
        name = st.text_input("Name", max_chars=MAX_NAME, label_visibility="collapsed")
        is_blank = st.form_submit_button("Create")
    with text.stopping_on_errors():
        if paper:
            name = shelving.prefilled(shelf, uploads.draft_of(File(paper.name, paper.getvalue())))
        elif saved:
            loaded = files.parse_sheet(saved.getvalue(), saved.name)
            name = shelf.add(shelving.name_from(PurePath(saved.name).stem), loaded)
        elif is_blank:
            name = shelf.add(shelving.name_from(name), files.Loaded(Sheet(), []))
        else:
            return
    st.session_state[_STARTS] = starts + 1  # New keys empty the pickers.
    st.query_params.from_dict({"sheet": name})
    st.rerun()


def sheet_picker(label: str, key: str) -> Any:
    return uploads.picker(label, key, ["json"], files.MAX_BYTES, label_visibility="collapsed")


def _heading(title: str, note: str) -> None:
    text.plain(title, "label")
    text.note(note)
