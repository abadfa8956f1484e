"""The Workbench's view that trains a small metric, or scores a table with one."""

from functools import partial

import streamlit as st

from evalatlas import File, workbench
from evalatlas.ui.components import controls, downloads, text
from evalatlas.ui.components.frame import Page
from evalatlas.ui.workbench.inputs import chosen_file, chosen_group, chosen_rows
from evalatlas.ui.workbench.results import show_outcome, show_parts, show_validation
from evalatlas.ui.workbench.runs import kept, on_request

_REFERENCES = "References alone"


def show(page: Page) -> None:
    file = chosen_file(
        "Trains a small metric that you can keep, from references alone or from people's ratings."
        " These are small versions of SEScore and QSalience, not their authors' models.",
        "item_id, output, and a reference or human_… column",
        workbench.EXAMPLE_OUTPUTS,
    )
    if page.read_only:
        text.notice("This dashboard is read-only, so it runs no model.", "neutral")
        return
    if not workbench.has_encoder():
        text.notice("Without the encoder, a metric learns only from words. To add it:", "neutral")
        st.code('pip install ".[train]"', language="bash")
    controls.segments("Task", "step", {"Train a metric": _train, "Apply a metric": _apply})(file)


def _train(file: File) -> None:
    is_lines = file.name.lower().endswith(".txt")
    table = None if is_lines else kept("table", file, lambda: workbench.read_outputs(file))
    offered = [_REFERENCES] if table is None or "reference" in table else []
    with controls.row():
        offered += [] if table is None else table.chosen(workbench.HUMAN)
        source = st.selectbox("Learn from", offered, width=240)
        group = None if table is None else chosen_group(table, "Hold out by")
        features = _chosen_features(table) if table and source != _REFERENCES else ()
        where = chosen_rows()
        is_pressed = st.button("Train", type="primary", disabled=not source)
    text.note(f"The encoder is {workbench.default_encoder()}. One on the Hub is downloaded once.")
    work = partial(
        workbench.train,
        table or file,
        ratings=None if source == _REFERENCES else source,
        encoder=None if workbench.has_encoder() else workbench.NO_ENCODER,
        features=features,
        group=group,
        where=where,
    )
    training = on_request("trained", (file, source, features, group, where), is_pressed, work)
    show_parts(training.summary[:1])
    offer = [("JSON", "json", "application/json", training.metric.to_json())]
    downloads.buttons("metric", "The metric", offer)
    downloads.table_buttons("out-of-fold", "Held-out scores", lambda: training.table)
    for note in training.notes:
        if not (training.validation and note in training.validation.notes):
            text.notice(note, "neutral")
    if training.validation:
        show_parts(training.summary[1:2])
        show_validation(training.validation)


def _chosen_features(table: workbench.Table) -> tuple[str, ...]:
    numbers = table.typed().select_dtypes("number")
    offered = [name for name in numbers if not name.startswith(workbench.HUMAN)]
    return tuple(st.multiselect("Also use", offered, placeholder="Only the text", select_all=False))


def _apply(file: File) -> None:
    if not (upload := controls.picker("A trained metric", "metric-file", ["json"])):
        return
    metric = controls.file_of(upload)
    # An uploaded file must not choose what this machine downloads or opens.
    work = partial(workbench.apply, metric, file, encoder=workbench.default_encoder())
    is_pressed = st.button("Score the table", type="primary")
    show_outcome(on_request("applied", (file, metric), is_pressed, work), "scored", "Every score")
