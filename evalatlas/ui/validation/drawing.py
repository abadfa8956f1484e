"""Drawing samples, and sending their labels out and back."""

from functools import partial
from pathlib import Path

import streamlit as st

from backend.annotation import samples, sheets
from backend.annotation.samples import Sample
from backend.sources.tables import table_rows
from evalatlas.ui import actions, linked, phrases, text
from evalatlas.ui.downloads import downloads
from evalatlas.ui.frame import Page
from extraction.schema import LABELS


def choose_sample(page: Page) -> Sample | None:
    found = samples.samples(page.view.directory)
    if not found:
        text.notice(
            "There is no sample yet. Draw one under Samples on the Validation page.", "neutral"
        )
        return None
    return found[
        linked.one(
            st.selectbox, "Sample", "sample", {n: n for n in found}, next(iter(found)), width=260
        )
    ]


def show(page: Page) -> None:
    st.markdown(
        "Label a random sample to learn how often the readers are right, and to correct the"
        " trends for their errors. Annotators see neither the readers' answers nor each other's."
        " Labels change no record."
    )
    if samples.samples(page.view.directory) and (sample := choose_sample(page)):
        _sample(page, sample)
    if not page.read_only:
        _form(page)


def _form(page: Page) -> None:
    st.subheader("Draw a sample", anchor=False)
    available = len(page.papers.having("status", "read", "partial"))
    text.note(
        f"From the {phrases.count(available, 'paper')} that the sidebar selects and a reader"
        " has read."
    )
    questionnaire = page.view.questionnaire
    with st.form("draw"):
        with st.container(horizontal=True):
            st.text_input("Name of the sample", key="draw-name", max_chars=60)
            st.number_input(
                "Papers", 1, samples.MAX_SIZE, max(min(available, 100), 1), key="draw-size"
            )
            st.number_input("Seed", 0, 2**31, 0, key="draw-seed")
            st.number_input("Annotators a paper", 1, 10, 2, key="draw-needed")
        default = [*samples.DEFAULT_FIELDS, *questionnaire.own]
        st.multiselect(
            "Fields to label",
            samples.labelable(questionnaire),
            default,
            LABELS.__getitem__,
            key="draw-fields",
        )
        st.form_submit_button(
            "Draw", type="primary", on_click=actions.attempt, args=(partial(_draw, page),)
        )


def _draw(page: Page) -> str:
    given = (
        st.session_state[f"draw-{part}"] for part in ("name", "size", "seed", "fields", "needed")
    )
    sample = samples.draw(page.view, page.filters, *given)
    st.query_params["sample"] = sample.name
    return f"Drew {sample.name}. Annotators can start under Label."


def _sample(page: Page, sample: Sample) -> None:
    text.plain(sample.progress(sample.labels(page.view.questionnaire)))
    drawn_from = phrases.count(len(samples.population_of(sample)), "paper")
    text.note(
        f"Drawn on {sample.drawn[:10]} with seed {sample.seed} from {drawn_from} (filters:"
        f" {sample.filters or 'none'})."
    )
    with st.expander("Label in a spreadsheet"):
        name = actions.ask_name("Annotator")
        if name:
            downloads(
                "sheet",
                "This annotator's sheet",
                partial(sheets.blank_sheet, page.view, sample, name),
            )
        if not page.read_only:
            upload = st.file_uploader(
                "A filled sheet", ["csv", "tsv", "txt", "xlsx"], max_upload_size=20
            )

            def take() -> str:
                assert upload
                rows = table_rows(Path(upload.name), sheets.KEYS, upload.getvalue())
                sheet = sheets.read_sheet(page.view, rows, sample, name)
                changed = samples.save(sample, sheet.labels, page.view.questionnaire)
                return " ".join(
                    [
                        f"{phrases.count(len(sheet.labels), 'label')}: {changed:,} new or changed.",
                        *sheet.remarks(),
                    ]
                )

            st.button(
                "Import its labels", disabled=not upload, on_click=actions.attempt, args=(take,)
            )
