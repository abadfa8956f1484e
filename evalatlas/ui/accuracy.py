"""The parts of the Accuracy page."""

from html import escape
from pathlib import Path

import pandas as pd
import streamlit as st

from backend.analysis.shares import method_shares, with_share
from backend.annotation import corrected_shares, scoring, sheets
from backend.annotation.samples import Labels
from backend.sources.tables import table_rows
from evalatlas.formatting import accuracy_in_words, agreement_in_words, shown
from evalatlas.ui import phrases, text, tracing
from evalatlas.ui.downloads import downloads
from evalatlas.ui.frame import Page
from evalatlas.ui.validation.drawing import choose_sample
from extraction.errors import UsageError
from extraction.schema import LABELS

_MISTAKES = 200
_CHANCE = "κ is Cohen's and α Krippendorff's; both are undefined where every answer is the same."


def against_a_sample(page: Page) -> None:
    if not (sample := choose_sample(page)):
        return
    labels = sample.labels(page.view.questionnaire)
    text.plain(sample.progress(labels))
    if sample.settled_papers(labels) < len(sample.papers):
        text.notice(
            "This sample is unfinished. Unresolved papers are left out, and they tend to be the"
            " hard ones, so the figures may flatter the readers.",
            "bad",
        )
    _scores(page, labels, "the whole sample, whatever the sidebar selects")
    _corrected_shares(page, sample.name)


def against_a_file(page: Page) -> None:
    upload = st.file_uploader(
        "A table with paper_id and a column for each labelled field",
        ["csv", "tsv", "txt", "xlsx"],
        max_upload_size=20,
    )
    text.note(
        "Nothing is stored. Unless its papers were drawn at random, the figures hold for those"
        " papers alone."
    )
    if not upload:
        return
    try:
        sheet = sheets.read_sheet(
            page.view, table_rows(Path(upload.name), sheets.KEYS, upload.getvalue())
        )
    except UsageError as error:
        text.notice(f"{error}.", "bad")
        return
    text.note(" ".join(sheet.remarks()))
    _scores(page, Labels(sheet.labels, page.view.questionnaire), "the file's papers")


def _scores(page: Page, labels: Labels, scope: str) -> None:
    settled = labels.settled()
    st.subheader("Readers against the labels", anchor=False)
    table = scoring.accuracy(page.view, settled)
    if table.empty:
        text.notice("No label is settled yet for a paper that a reader has answered.", "neutral")
    else:
        _table("accuracy", table, accuracy_in_words(table))
        text.note(
            f"Counts {scope}. Each reader is scored on its own answers, never on corrected ones,"
            " and only where it answered. Brackets are 95% intervals. For a list, agreement means"
            " the whole list, and the other measures count terms."
        )
        _mistakes(page, scoring.mistakes(page.view, settled))
    if len(between := scoring.between_annotators(labels)):
        st.subheader("Agreement between annotators", anchor=False)
        _table("annotator-agreement", between, agreement_in_words(between))
        text.note(f"Counts the papers that both labelled, before any was resolved. {_CHANCE}")


def _mistakes(page: Page, table: pd.DataFrame) -> None:
    with st.expander(f"Where a reader and the label differ ({len(table):,})"):
        items = [
            f"<li>{tracing.paper_link(r.paper_id, r.paper_id)} "
            + escape(
                f"{LABELS[r.field]}: {r.reader} says {shown(r.field, r.answer)}; the label is"
                f" {shown(r.field, r.label)}."
            )
            + "</li>"
            for r in table.head(_MISTAKES).itertuples()
        ]
        st.html(f'<ul class="atlas papers">{"".join(items)}</ul>')
        worded = table.assign(
            **{c: list(map(shown, table["field"], table[c])) for c in ("answer", "label")}
        )
        downloads("differences", "All of them", lambda: worded)


def _corrected_shares(page: Page, name: str) -> None:
    if not (basis := corrected_shares.basis_for(page.view, page.filters)):
        return
    basis = basis._replace(samples=[found for found in basis.samples if found.sample.name == name])
    methods = list(filter(page.view.questionnaire.is_yes_no, page.view.questionnaire.questions))
    st.subheader("Shares corrected for the reader's errors", anchor=False)
    if not (rows := list(corrected_shares.corrected_rows(basis, methods))):
        text.note(
            f"This needs {corrected_shares.LEAST_LABELS} settled labels, and a selection in the"
            " sidebar that has only papers which the sample was drawn from."
        )
        return
    table = method_shares(page.papers, methods=methods).merge(pd.DataFrame(rows))
    alone = with_share(pd.DataFrame({"n": table["n_labelled"], "n_yes": table["n_labelled_yes"]}))

    def interval(frame: pd.DataFrame, *columns: str) -> list[str]:
        return ["{:.1%} ({:.1%}–{:.1%})".format(*row) for row in frame[list(columns)].to_numpy()]

    words = {
        "Field": table["method"],
        "Papers": table["n"],
        "As recorded": interval(table, "share", "low", "high"),
        "Labels": table["n_labelled"],
        "From labels alone": interval(alone, "share", "low", "high"),
        "Corrected": interval(table, "corrected", "corrected_low", "corrected_high"),
    }
    _table("corrected-shares", table, pd.DataFrame(words))
    text.note(f"Counts the selected papers, with the labels of {name}. Overview has these by year.")


def between_readers(page: Page) -> None:
    st.subheader("Agreement between readers", anchor=False)
    table = scoring.between_readers(page.view, page.papers)
    if table.empty:
        text.notice(
            "No selected paper has two readers. Add one with evalatlas extract --model NAME.",
            "neutral",
        )
    else:
        _table("reader-agreement", table, agreement_in_words(table))
        text.note(
            "Counts the selected papers that both answered. “all” leaves out the vote and the"
            f" verifier. {_CHANCE}"
        )
    if len(rates := scoring.yes_rates(page.view, page.papers)):
        st.subheader("How often each says yes", anchor=False)
        words = {
            "Reader": rates["reader"],
            "Field": rates["field"],
            "Yes": [phrases.share_of(row) for row in rates.itertuples()],
        }
        _table("yes-rates", rates, pd.DataFrame(words))


def _table(name: str, table: pd.DataFrame, words: pd.DataFrame) -> None:
    words = words.assign(Field=words["Field"].map(LABELS.__getitem__))
    text.table(words, name, wraps=False)
    downloads(name, "This table", lambda: table)


VIEWS = {
    "Against a sample": against_a_sample,
    "Against a file": against_a_file,
    "Between readers": between_readers,
}
