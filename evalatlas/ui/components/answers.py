"""A question's answer and details with their evidence, for the Paper and Review pages."""

from collections.abc import Iterator

import streamlit as st

from evalatlas import AtlasError, DocumentError, Paper, quote_html
from evalatlas.formatting import shown
from evalatlas.quote_html import Quote, block, chip, quotations, remark
from evalatlas.schema import LABELS, YES, Question
from evalatlas.ui.components import text
from evalatlas.ui.components.editor import editor
from evalatlas.ui.components.frame import Page


def show_question(page: Page, paper: Paper, question: Question) -> None:
    with st.container(border=True, key=f"question-{question.name}"):
        _answer(page, paper, question)
        filled = [d.name for d in question.details if paper.values_of(d.name)]
        for field in filled:
            _row(page, paper, field)
        missing = [detail.name for detail in question.details if detail.name not in filled]
        if missing and paper.record[question.name]:
            _not_found(page, paper, missing)


def _answer(page: Page, paper: Paper, question: Question) -> None:
    name = question.name
    value = shown(name, paper.record[name])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(question.label, anchor=False, width="content")
        styles = {"corrected": name in paper.record["corrected"], "yes": value == YES}
        st.html(block([chip(value, " ".join(style for style, holds in styles.items() if holds))]))
        editor(page, paper, name)
    quotes = paper.quotes_of(name).get(value, [])
    st.html(
        block(
            [
                remark(" ".join(_remarks(paper, question))),
                *quotations(quotes, paper.documents),
            ]
        )
    )


def _remarks(paper: Paper, question: Question) -> Iterator[str]:
    yield question.text
    if reading := paper.chosen.get(question.name):
        answer = reading.answer(question.name)
        sure = f", with confidence {answer.confidence:.2f}" if answer.confidence is not None else ""
        yield (
            f"Reader {reading.reader} {f'says {answer.value}' if answer.value else 'failed'}{sure}."
        )
        yield answer.note or ""
        section = paper.sections.get((question.name, YES))
        if section and answer.value == YES and not paper.quotes_of(question.name):
            yield f"The evidence is in “{section}”."
    else:
        yield "No reader has answered it."
    if question.name in paper.record["corrected"]:
        yield "A correction sets this answer."


def _row(page: Page, paper: Paper, field: str) -> None:
    label, content = st.columns([1, 5])
    with label, st.container(gap=None):
        text.plain(LABELS[field], "label")
        editor(page, paper, field)
    content.html(block(quote_html.detail_parts(paper, field)))


def _not_found(page: Page, paper: Paper, fields: list[str]) -> None:
    if page.read_only:
        text.note(f"Not found: {', '.join(LABELS[field].lower() for field in fields)}.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Not found:", width="content")
        for field in fields:
            editor(page, paper, field, LABELS[field])


def pdf_page(paper: Paper, quote: Quote) -> None:
    """The page of the stored PDF on which a quote stands."""
    try:
        image, is_marked = paper.page_image(quote)
    except DocumentError as error:
        text.problem(error)
        return
    marked = "with the quote marked" if is_marked else "on which the quote could not be located"
    text.note(f"Page {quote['page']} of the PDF, {marked}.")
    st.image(image, width="stretch", output_format="PNG")


def offer_fetch(page: Page, paper: Paper) -> None:
    with st.container(border=True):
        st.markdown("The store does not have this paper's text, so it has no quotes from it.")
        if page.read_only or not st.button(
            "Fetch the paper and show its evidence", type="primary", icon=":material/download:"
        ):
            return
        try:
            with st.spinner("Downloading from the ACL Anthology and reading"):
                failures = page.atlas.fetch(paper.id).failures
        except AtlasError as error:
            text.problem(error)
            return
        for failure in failures:
            text.notice(f"Failed: {failure.source}: {failure.reason}", "bad")
        if not failures:
            st.rerun()
