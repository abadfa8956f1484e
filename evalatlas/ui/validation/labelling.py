"""One annotator labels one paper, seeing nobody else's answers."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from backend.annotation import samples
from backend.annotation.samples import Label, Labels, Sample
from backend.annotation.sheets import with_implied
from backend.sources.values import parse_value
from evalatlas.ui import actions, text
from evalatlas.ui.frame import Page
from evalatlas.ui.inputs import field_input
from evalatlas.ui.validation import reading
from evalatlas.ui.validation.drawing import choose_sample
from extraction.errors import UsageError
from extraction.schema import LABELS


def start(page: Page) -> tuple[Sample, Labels, str]:
    """Asks which sample, and who is there. Stops the page until both are known."""
    if page.read_only:
        text.notice("This dashboard is read-only. Label in a spreadsheet: see Samples.", "neutral")
        st.stop()
    with st.container(horizontal=True):
        sample = choose_sample(page)
        name = actions.ask_name("Your name") if sample else ""
    if not (sample and name):
        text.note("Type your name and press Enter. Your labels are kept under it." * bool(sample))
        st.stop()
    labels = sample.labels(page.view.questionnaire)
    return sample, labels, samples.person(name, labels)


def show(page: Page) -> None:
    sample, labels, name = start(page)
    own, questions = labels.by(name), sample.questions(labels)
    done = [p for p in sample.papers if all((p, q) in own for q in questions)]
    waiting = [
        p
        for p in sample.papers
        if p not in done and any(len(labels.votes[p, q]) < sample.needed for q in questions)
    ]
    text.note(
        f"You have labelled {len(done):,} of {len(sample.papers):,} papers, and {len(waiting):,}"
        " more need you."
    )
    earlier = (
        st.selectbox(
            "Change an earlier paper", done, None, key=f"earlier-{name}-{hash(str(own))}", width=400
        )
        if done
        else None
    )
    paper_id = earlier or next(iter(waiting), None)
    if not paper_id:
        text.notice("You are done with this sample. Thank you.", "good")
        return
    form, paper = st.columns([2, 3], gap="medium")
    key = f"{sample.name}-{name}-{paper_id}"
    with form, st.form(f"label-{key}"):
        for field in sample.fields:
            with st.container(key=f"label-{field}", gap=None):
                field_input(
                    field,
                    own.get((paper_id, field)),
                    f"{key}-{field}",
                    labels.questionnaire,
                    may_be_unknown=field not in questions,
                )
                if field in questions:
                    text.note(labels.questionnaire.questions[field].text)
        text.note("An empty list under a yes says that the paper names none.")
        save = partial(submit, sample, labels, Label(paper_id, "", name, None), sample.fields, key)
        st.form_submit_button(
            "Save and go on", type="primary", on_click=actions.attempt, args=(save,)
        )
    with paper:
        reading.show(page, paper_id)


def submit(sample: Sample, labels: Labels, template: Label, fields: Sequence[str], key: str) -> str:
    """Saves a form's values as labels like ``template``."""
    questionnaire = labels.questionnaire
    values: dict[str, Any] = {
        f: parse_value(f, st.session_state[f"{key}-{f}"], questionnaire) for f in fields
    }
    required = [f for f in fields if f in questionnaire.questions or template.resolves]
    if missing := [LABELS[field] for field in required if values[field] is None]:
        raise UsageError(f"answer {', '.join(missing)} first")
    values = with_implied(values, fields, questionnaire)
    samples.save(
        sample, [template._replace(field=f, value=v) for f, v in values.items()], questionnaire
    )
    return f"Saved your labels for {template.paper_id}."
