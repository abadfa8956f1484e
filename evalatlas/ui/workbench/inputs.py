"""The choice of a table and of a rubric. Both stay from tool to tool."""

from pathlib import Path
from typing import Any

import streamlit as st

from evalatlas import File, datasheets, rubrics, workbench
from evalatlas.rubrics import Rubric
from evalatlas.ui.components import controls, links, text, url_widgets
from evalatlas.ui.components.frame import Page
from evalatlas.ui.datasheet import add_sheet
from evalatlas.workbench import Table

_SUFFIXES = ["csv", "tsv", "txt", "xlsx", "jsonl", "json", "gz"]
_OWN = "own"
_NONE = "none"
_OWN_FILE = "own rubric"
_UPLOADED = "uploads of rubrics"


def table_picker(label: str, key: str, **more: Any) -> Any:
    return controls.picker(label, key, _SUFFIXES, **more)


def chosen_file(purpose: str, columns: str, example: Path) -> File:
    """The table to work on. Stops the page until there is one; it stays from tool to tool."""
    text.plain(purpose)
    text.note(f"Columns: {columns}. The table is not stored.")
    if upload := table_picker("Table", "table", label_visibility="collapsed"):
        return controls.file_of(upload)
    if not url_widgets.switch("Try a fictional example, whose ratings are made up", "example"):
        st.stop()
    return File(example.name, example.read_bytes())


def example_for(usual: Path) -> Path:
    """The example of the preset that the URL names, or else the usual one."""
    preset = rubrics.preset_name(st.query_params.get("rubric", ""))
    return rubrics.example(preset) if preset else usual


def chosen_rubric(page: Page, without: str = "", default: str = _NONE) -> Rubric | None:
    """A preset or the visitor's own rubric. ``without`` offers none, in these words."""
    options = {_NONE: without} if without else {}
    options |= {preset: f"{name} ({preset})" for preset, name, _ in rubrics.presets().to_numpy()}
    options[_OWN] = "Your own"
    chosen = url_widgets.one(st.selectbox, "Rubric", "rubric", options, default, width=420)
    if chosen == _NONE:
        return None
    name = "preference" if chosen == _OWN else chosen
    file = File(f"{name}.toml", rubrics.text(name).encode())
    if chosen == _OWN:
        file = st.session_state.get(_OWN_FILE, file)
    with st.expander("Read, edit or upload the rubric", expanded=chosen == _OWN):
        _editor(file)
        with text.stopping_on_errors():
            rubric = rubrics.load(file)
        text.table(rubrics.criteria(rubric).rename(columns=str.capitalize), "criteria")
        _uses(page, file, rubric)
    return rubric


def _editor(file: File) -> None:
    """An upload or an edit becomes the visitor's own rubric."""
    uploads = st.session_state.setdefault(_UPLOADED, 0)
    changed = file
    if upload := controls.picker(
        "A TOML file, or one of JUDGE-BENCH", f"rubric-{uploads}", ["toml", "json"]
    ):
        changed = controls.file_of(upload)
    elif file.name.endswith(".toml"):
        with text.stopping_on_errors():
            written = rubrics.text(file)
        edited = st.text_area("Rubric as TOML", written, 300, rubrics.MAX_CHARACTERS)
        changed = file if edited == written else File("rubric.toml", edited.encode())
    if upload or changed != file:
        st.session_state[_OWN_FILE] = changed
        st.session_state[_UPLOADED] += 1  # A new key empties the picker.
        st.query_params["rubric"] = _OWN
        st.rerun()


def _uses(page: Page, file: File, rubric: Rubric) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Rubric", file.content, file.name, on_click="ignore", icon=":material/download:"
        )
        if st.button("Start a datasheet from it"):
            with text.stopping_on_errors():
                name = add_sheet(page, rubric.name, datasheets.new(rubric=rubric))
            st.switch_page("pages/Datasheet.py", query_params={**links.filters(), "sheet": name})
    text.note("Your own rubric is kept only while this tab is open, so download it.")


def chosen_group(table: Table, label: str) -> str | None:
    others = [c for c in table.cells if not c.startswith((workbench.HUMAN, workbench.METRIC))]
    return st.selectbox(label, others, None, placeholder="Item", width=200)


def chosen_rows() -> tuple[str, ...]:
    typed = st.text_input("Only these rows", placeholder="split=train; split=val", max_chars=500)
    return tuple(condition for condition in typed.split(";") if condition.strip())
