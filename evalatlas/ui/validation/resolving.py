"""A third person settles what two annotators disagree on."""

from functools import partial

import streamlit as st

from backend.annotation.samples import Label
from backend.annotation.sheets import full_sheet
from evalatlas.formatting import shown
from evalatlas.ui import actions, phrases, text
from evalatlas.ui.downloads import downloads
from evalatlas.ui.frame import Page
from evalatlas.ui.inputs import field_input
from evalatlas.ui.validation import reading
from evalatlas.ui.validation.labelling import start, submit


def show(page: Page) -> None:
    sample, labels, name = start(page)
    disputed = labels.disputed()
    # Nor may an annotator see what the others said of a paper.
    own_papers = {paper_id for paper_id, _ in labels.by(name)}
    mine = [item for item in disputed if item[0] not in own_papers]
    text.note(f"{phrases.count(len(disputed), 'disagreement')} to resolve.")
    if not own_papers and disputed:
        downloads("labels", "Or resolve in a spreadsheet", partial(full_sheet, page.view, sample))
    if not mine:
        words = "These are on papers that you labelled, so a third person must resolve them."
        text.notice(
            words if disputed else "There is nothing to resolve.", "neutral" if disputed else "good"
        )
        return
    paper_id = mine[0][0]
    fields = [field for field in sample.fields if (paper_id, field) in mine]
    form, paper = st.columns([2, 3], gap="medium")
    key = f"resolve-{sample.name}-{paper_id}"
    with form, st.form(key):
        for field in fields:
            with st.container(key=f"label-{field}", gap=None):
                field_input(
                    field, None, f"{key}-{field}", labels.questionnaire, may_be_unknown=False
                )
                for annotator, value in labels.votes[paper_id, field].items():
                    text.note(f"{annotator}: {shown(field, value)}")
        save = partial(
            submit, sample, labels, Label(paper_id, "", name, None, resolves=True), fields, key
        )
        st.form_submit_button(
            "Resolve and go on", type="primary", on_click=actions.attempt, args=(save,)
        )
    with paper:
        reading.show(page, paper_id)
