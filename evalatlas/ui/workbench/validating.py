"""How well a judge or metric agrees with people."""

import streamlit as st

from backend.workbench import table as tables
from backend.workbench import validation
from backend.workbench.table import Outcome, read_input
from backend.workbench.validation import Request
from evalatlas.shipped import EXAMPLE_OUTPUTS
from evalatlas.ui import controls
from evalatlas.ui.frame import Page
from evalatlas.ui.workbench import common


def show(page: Page) -> None:
    file = common.chosen_file(
        "How well does your judge or metric agree with people?",
        "item_id, system, output, human_… and metric_…",
        EXAMPLE_OUTPUTS,
    )
    table = common.kept("table", file, lambda: read_input(*file))
    with controls.row():
        humans, metrics = (
            tuple(st.multiselect(label, table.chosen(prefix), placeholder="All", select_all=False))
            for label, prefix in (("Ratings", tables.HUMAN), ("Scores", tables.METRIC))
        )
        criterion = st.text_input(
            "Criterion in papers", placeholder="The rating's name", max_chars=100
        )
    request = Request(humans, metrics)

    def work() -> Outcome:
        with common.progress_bar() as progress:
            return validation.validate(table, request, page.papers, criterion.strip(), progress)

    outcome = common.kept("validation", (file, request, criterion, page.view.revision), work)
    common.show(outcome, "validation", "Every figure")
