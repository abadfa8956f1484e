"""Two sheets side by side."""

import pandas as pd
import streamlit as st

from backend.datasheet import comparison, files
from backend.datasheet.sheet import Sheet
from backend.datasheet.storage import SheetStorage
from evalatlas.ui import downloads, linked, text
from evalatlas.ui.datasheet import shelving, starting
from evalatlas.ui.frame import Page


def show(page: Page) -> None:
    with text.stopping_on_errors():
        shelf, sheets = shelving.shelf(page), []
        for side, column in zip("ab", st.columns(2), strict=True):
            with column:
                sheets.append(_choose(shelf, side))
    a, b = sheets
    if a is None or b is None:
        text.note("Choose or upload two sheets, such as an experiment's and its reproduction's.")
        return
    table = comparison.compare(a, b)
    text.notice(comparison.summary(table), "neutral")
    if not linked.switch("Show equal answers too", "all"):
        table = comparison.differing(table)
    if len(table):
        shown = {
            "Question": table.apply(comparison.heading, axis=1),
            "A": table["a"],
            "B": table["b"],
        }
        text.table(pd.DataFrame(shown).replace("", "–"), "comparison")
        downloads.downloads("comparison", "This table", lambda: table)


def _choose(shelf: SheetStorage, side: str) -> Sheet | None:
    """An uploaded file comes before a stored sheet, and is not stored."""
    label, names = f"Sheet {side.upper()}", {name: name for name in shelf.names()}
    name = linked.one(
        st.selectbox, label, side, names, None, index=None, placeholder="Stored, or upload below"
    )
    if upload := starting.sheet_picker(f"File of {label}", f"compared-{side}"):
        sheet, notes = files.parse_sheet(upload.getvalue(), upload.name)
        if notes:
            with st.expander("About the file"):
                for note in notes:
                    text.plain(note)
        return sheet
    return shelf.get(name).sheet if name else None
