"""The Workbench's view that says whether a judge may be used."""

import streamlit as st

from evalatlas import workbench
from evalatlas.ui.components import controls, url_widgets
from evalatlas.ui.components.frame import Page
from evalatlas.ui.workbench.inputs import chosen_file, chosen_group, chosen_rows, table_picker
from evalatlas.ui.workbench.results import show_validation
from evalatlas.ui.workbench.runs import kept, progress_bar
from evalatlas.workbench import Validation

_EPSILONS = {"0.1": "0.1, crowd workers", "0.15": "0.15, trained raters", "0.2": "0.2, experts"}


def show(page: Page) -> None:
    file = chosen_file(
        "May you use your judge or metric in place of people?",
        "item_id, system, output, annotator, human_… and metric_…; or a file of JUDGE-BENCH",
        workbench.EXAMPLE_OUTPUTS,
    )
    table = kept("table", file, lambda: workbench.read_outputs(file))
    with controls.row():
        humans, metrics = (
            tuple(st.multiselect(label, table.chosen(prefix), placeholder="All", select_all=False))
            for label, prefix in (("Ratings", workbench.HUMAN), ("Scores", workbench.METRIC))
        )
        group = chosen_group(table, "Resample by")
        epsilon = url_widgets.one(
            st.selectbox, "Alt-test's ε", "epsilon", _EPSILONS, "0.1", width=200
        )
    with st.expander("More options"):
        with controls.row():
            where = chosen_rows()
            criterion = st.text_input(
                "Criterion in papers", placeholder="The rating's name", max_chars=100
            )
        uploads = table_picker("Other tables with scores", "scores", accept_multiple_files=True)
    scores = tuple(map(controls.file_of, uploads))

    def work() -> Validation:
        with progress_bar() as progress:
            return workbench.validate(
                table,
                human=humans,
                metric=metrics,
                group=group,
                epsilon=float(epsilon),
                where=where,
                scores=scores,
                papers=page.papers,
                criterion=criterion.strip(),
                progress=progress,
            )

    key = (file, humans, metrics, group, epsilon, where, scores, criterion, page.atlas.revision)
    show_validation(kept("validation", key, work))
