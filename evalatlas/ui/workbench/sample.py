"""The Workbench's view that makes the sheets for people to rate."""

from typing import Any

import streamlit as st

from evalatlas import File, workbench
from evalatlas.ui.components import controls, text, url_widgets
from evalatlas.ui.components.frame import Page
from evalatlas.ui.workbench.inputs import chosen_file, chosen_rubric, example_for, table_picker
from evalatlas.ui.workbench.results import show_outcome
from evalatlas.ui.workbench.runs import kept
from evalatlas.workbench import Table

_RATED = "rated sheets"
_UPLOADED = "uploads of rated sheets"


def show(page: Page) -> None:
    rubric = chosen_rubric(page, "None: one number for each output")
    file = chosen_file(
        "Which items should people rate? CASF chooses them repeatably, in rounds. In our tests it"
        " ranks systems about as well as a random sample does.",
        "item_id, system, output, and metric_… or reference",
        example_for(workbench.EXAMPLE_UNRATED),
    )
    table = kept("table", file, lambda: workbench.read_outputs(file))
    rows: Table | workbench.Candidates = table
    with controls.row():
        size = url_widgets.number("Items to rate", "size", placeholder="Half", width=150)
        count = url_widgets.number("Rounds", "rounds", placeholder="5", width=130)
        options: dict[str, Any] = {"rubric": rubric}
        if rubric is None:
            rows = kept("pool", file, lambda: workbench.candidates(table))
            options = _plain_options(rows)
    text.note("On another day, come back to this address with the table and every rated sheet.")
    rated, rounds = _rated_sheets(file), min(count or 5, 100)
    outcome = kept(
        "round",
        (file, size, rounds, rubric.signature if rubric else repr(options), rated),
        lambda: workbench.sample(rows, rated, size=size, rounds=rounds, **options),
    )
    if outcome.round:
        show_outcome(outcome, f"round-{outcome.round}", "The sheet to rate")
        text.table(outcome.table.head(6), "sheet")
    else:
        show_outcome(outcome, "rated", "The rated items, with their systems")


def _plain_options(pool: workbench.Candidates) -> dict[str, Any]:
    """The controls of a sample that has no rubric."""
    metrics = {name: name.removeprefix(workbench.METRIC) for name in pool.metrics}
    return {
        "start": url_widgets.one(
            st.selectbox, "First metric", "start", metrics, pool.first_metric, width=170
        ),
        "criteria": url_widgets.several(
            "Criteria", "rate", [], accept_new_options=True, placeholder="Type any"
        ),
        "scale": url_widgets.words("Scale", "scale", placeholder="Such as 1-5", width=150) or None,
    }


def _rated_sheets(table: File) -> tuple[File, ...]:
    """The table's rated sheets, kept for this visitor. One replaces an earlier one of its name."""
    sheets: dict[str, File] = st.session_state.setdefault(_RATED, {}).setdefault(table, {})
    uploaded = st.session_state.setdefault(_UPLOADED, 0)
    if uploads := table_picker("Rated sheets", f"rated-{uploaded}", accept_multiple_files=True):
        sheets |= {upload.name: controls.file_of(upload) for upload in uploads}
        st.session_state[_UPLOADED] += 1  # A new key empties the picker.
        st.rerun()
    if sheets:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.note("In use. A new file replaces one of the same name.")
            for name in sheets:
                label, key = text.literal(name), f"remove-{name}"
                if st.button(label, key, "Remove this sheet", icon=":material/close:"):
                    del sheets[name]
                    st.rerun()
    return tuple(sheets.values())
