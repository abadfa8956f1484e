"""Choosing the items that people rate, round by round."""

from pathlib import Path

import streamlit as st

from backend.workbench import sampling, table
from backend.workbench import table as tables
from backend.workbench.casf import Pool
from evalatlas.shipped import EXAMPLE_UNRATED
from evalatlas.ui import controls, linked, text
from evalatlas.ui.frame import Page
from evalatlas.ui.workbench import common


def show(_: Page) -> None:
    file = common.chosen_file(
        "Which items should people rate? CASF chooses them repeatably, in rounds. In our tests it"
        " ranks systems about as well as a random sample does.",
        "item_id, system, output, and metric_… or reference",
        EXAMPLE_UNRATED,
    )

    def prepare() -> tuple[Pool, list[str]]:
        notes: list[str] = []
        return Pool.of(table.read_input(*file), notes), notes

    pool, notes = common.kept("pool", file, prepare)
    design = _design(pool)
    text.note("On another day, come back to this address with the table and every rated sheet.")
    uploads = common.table_picker("Rated sheets", "rated", accept_multiple_files=True)
    rated = tuple(common.Upload(Path(upload.name), upload.getvalue()) for upload in uploads)
    number, outcome = common.kept(
        "round",
        (file, design, rated),
        lambda: sampling.advance(pool, design, [sampling.read_sheet(*r) for r in rated], [*notes]),
    )
    if number:
        common.show(outcome, f"round-{number}", "The sheet to rate")
        text.table(outcome.table.head(6), "sheet")
    else:
        common.show(outcome, "rated", "The rated items, with their systems")


def _design(pool: Pool) -> sampling.Design:
    metrics = {name: name.removeprefix(tables.METRIC) for name in sorted(pool.metrics)}
    first = sampling.Design().first_metric(pool)
    with controls.row():
        size = linked.number("Items to rate", "size", placeholder="Half", width=150)
        count = linked.number("Rounds", "rounds", placeholder="5", width=130)
        start = linked.one(st.selectbox, "First metric", "start", metrics, first, width=170)
        criteria = linked.several(
            "Criteria", "rate", [], accept_new_options=True, placeholder="Type any"
        )
    return sampling.Design(size, min(count or 5, 100), start, tuple(criteria))
