"""Each question's answer and details, with their evidence."""

from collections import defaultdict
from collections.abc import Iterator
from html import escape
from typing import Any

import streamlit as st

from backend.records.quotes import claims
from evalatlas.formatting import shown
from evalatlas.ui import text
from evalatlas.ui.downloads import downloads
from evalatlas.ui.paper import editing, pdf_page
from evalatlas.ui.paper.quoting import block, chip, quotations, remark, source_of
from evalatlas.ui.paper.state import Paper
from extraction.schema import INFERRED, LABELS, YES, Question


def show(paper: Paper) -> None:
    if origins := dict.fromkeys(r.credit for r in paper.chosen.values() if r.source and r.credit):
        text.note(f"{'. '.join(origins)}.")
    text.note(
        "A percentage beside a term is the reader's confidence in it. An inferred term is not"
        " stated in the paper, and follows from its quote or by default."
    )
    for question in paper.page.view.questionnaire.questions.values():
        show_question(paper, question)
    with_page = [q for q in paper.quote_rows if q["page"]]
    if with_page and pdf_page.stored_pdf(paper.page.view, with_page[0]):
        quotes = {_choice(quote): quote for quote in with_page}
        if chosen := st.selectbox(
            "See a quote on its page of the PDF", list(quotes), None, key=f"pdf-{paper.id}"
        ):
            pdf_page.show(paper, quotes[chosen])
    if len(paper.quotes):
        downloads("evidence", "These quotes", lambda: paper.quotes)


def _choice(quote: dict[str, Any]) -> str:
    place = ", ".join(filter(None, (quote["row_label"], quote["column_header"])))
    return f"{LABELS[quote['field']]}: {quote['quote'][:110]}" + (f" ({place})" if place else "")


def show_question(paper: Paper, question: Question) -> None:
    with st.container(border=True, key=f"question-{question.name}"):
        _answer(paper, question)
        filled = [d.name for d in question.details if claims(paper.record[d.name])]
        for field in filled:
            _row(paper, field, _values(paper, field))
        empty = [detail.name for detail in question.details if detail.name not in filled]
        if empty and paper.record[question.name]:
            _not_found(paper, empty)


def _answer(paper: Paper, question: Question) -> None:
    name = question.name
    value = shown(name, paper.record[name])
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(question.label, anchor=False, width="content")
        st.html(block([chip(value, _style(paper, name) + " yes" * (value == YES))]))
        editing.editor(paper, name)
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


def _values(paper: Paper, field: str) -> Iterator[str]:
    """Terms that share their quotes stand together above them, as do the cells of one table.

    Those without a quote are grouped by their section, where that is known.
    """
    quotes = paper.quotes_of(field)
    groups = defaultdict(list)
    for value in claims(paper.record[field]):
        sources = tuple(source_of(quote, paper.documents) for quote in quotes[value])
        groups[sources, None if sources else paper.sections.get((field, value))].append(value)
    for (shared, section), values in sorted(groups.items(), key=lambda group: any(group[0])):
        style = "" if shared else _style(paper, field)
        chips = "".join(_term(paper, field, v, style) for v in values if v not in shared)
        yield f"<div>{chips}{_section(section)}</div>"
        yield from quotations(
            [quote for value in values for quote in quotes[value]], paper.documents
        )


def _term(paper: Paper, field: str, value: str, style: str) -> str:
    """Another reader may lend its quote, but not its confidence."""
    chosen = paper.chosen.get(paper.page.view.questionnaire.question_of[field])
    own = (q for q in paper.quotes_of(field)[value] if chosen and q["reader"] == chosen.reader)
    confidence = next((quote["confidence"] for quote in own), None)
    marks = [] if confidence is None else [f"{confidence:.0%}"]
    if f"{field}={value}" in paper.record[INFERRED]:
        marks.insert(0, "inferred")
    return chip(shown(field, value), style, ", ".join(marks))


def _section(section: str | None) -> str:
    return f'<span class="note">in “{escape(section)}”</span>' if section else ""


def _row(paper: Paper, field: str, parts: Iterator[str]) -> None:
    label, content = st.columns([1, 5])
    with label, st.container(gap=None):
        text.plain(LABELS[field], "label")
        editing.editor(paper, field)
    content.html(block(parts))


def _not_found(paper: Paper, fields: list[str]) -> None:
    if paper.page.read_only:
        text.note(f"Not found: {', '.join(LABELS[field].lower() for field in fields)}.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Not found:", width="content")
        for field in fields:
            editing.editor(paper, field, LABELS[field])


def _style(paper: Paper, field: str) -> str:
    return "corrected" if field in paper.record["corrected"] else ""
