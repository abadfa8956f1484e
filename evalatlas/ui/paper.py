"""The Paper page: one paper's answers, their evidence, its corrections and its readings."""

from collections.abc import Iterable
from html import escape

import pandas as pd
import streamlit as st

from evalatlas import Filters, Paper, Reading, UsageError
from evalatlas.formatting import shown
from evalatlas.quote_html import Quote, block, chip, remark
from evalatlas.schema import LABELS, UNKNOWN
from evalatlas.ui.components import actions, answers, downloads, sidebar, text
from evalatlas.ui.components.answers import editor, history
from evalatlas.ui.components.frame import Page

_SUGGESTED = 2000


def show(page: Page) -> None:
    paper = _open(page)
    _header(page, paper)
    _answers(page, paper)
    st.subheader("Corrections", anchor=False)
    if not paper.edits:
        text.note("None yet. A correction holds for every reader, and survives re-extraction.")
    history(page, paper.edits)
    _readings(paper)


def _open(page: Page) -> Paper:
    reference = st.query_params.get("paper")
    if not reference:
        _choose(page)
        st.stop()
    try:
        paper = page.atlas.paper(reference, page.filters)
    except UsageError:
        text.notice(f"The store has no paper {reference}.", "bad")
        _choose(page)
        st.stop()
    st.session_state[sidebar.LAST_PAPER] = paper.id
    return paper


def _choose(page: Page) -> None:
    st.title("Paper", anchor=False)
    papers = page.papers
    if page.filters == Filters():  # The examples belong here: they have quotes to show.
        papers = page.atlas.select(collection=page.atlas.collections)
    rows = papers.records("paper_id", "title", "text_hash")
    first = rows.iloc[rows["text_hash"].isna().to_numpy().argsort(kind="stable")[:_SUGGESTED]]
    titles = dict(zip(first["paper_id"], first["title"].fillna(""), strict=True))
    chosen = st.selectbox(
        "Choose a paper", list(titles), index=None, format_func=lambda p: f"{titles[p]} ({p})"
    )
    st.page_link(
        sidebar.PAPERS,
        label="Or search all papers",
        icon=":material/search:",
        query_params=sidebar.parameters(),
    )
    if chosen:
        page.open_paper(chosen)


def _header(page: Page, paper: Paper) -> None:
    record = paper.record
    st.html(f'<h1 class="atlas">{escape(paper.title)}</h1>')
    facts = [
        paper.id,
        record["venue"] or f"venue {UNKNOWN}",
        str(record["year"] or f"year {UNKNOWN}"),
        f"in {', '.join(record['collections'])}",
        record["status"] + (f" by {record['reader']}" if record["reader"] else ""),
    ]
    text.note(" · ".join(facts))
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if paper.url:
            st.link_button(
                "ACL Anthology",
                paper.url,
                icon=":material/open_in_new:",
                type="tertiary",
            )
        for field in ("title", "venue", "year"):
            editor(page, paper, field, f"Correct {field}")
    actions.show_outcome()
    if paper.is_fictional:
        st.info("This paper is fictional. It and its results were made up as an example.")
    for failure in paper.failures:
        text.notice(
            f"Failed ({failure['source'] or failure['reader']}): {failure['reason']}", "bad"
        )
    if not record["text_hash"] and record["anthology_id"]:
        answers.offer_fetch(page, paper)


def _answers(page: Page, paper: Paper) -> None:
    if origins := dict.fromkeys(r.credit for r in paper.chosen.values() if r.source and r.credit):
        text.note(f"{'. '.join(origins)}.")
    text.note(
        "A percentage beside a term is the reader's confidence in it. An inferred term is not"
        " stated in the paper, and follows from its quote or by default."
    )
    for question in paper.questionnaire.questions.values():
        answers.show_question(page, paper, question)
    with_page = [q for q in paper.quotes if q["page"]]
    if with_page and paper.has_page_image(with_page[0]):
        quotes = {_choice(quote): quote for quote in with_page}
        if chosen := st.selectbox(
            "See a quote on its page of the PDF", list(quotes), None, key=f"pdf-{paper.id}"
        ):
            answers.pdf_page(paper, quotes[chosen])
    if paper.quotes:
        downloads.table_buttons("evidence", "These quotes", lambda: paper.evidence)


def _choice(quote: Quote) -> str:
    place = ", ".join(filter(None, (quote["row_label"], quote["column_header"])))
    return f"{LABELS[quote['field']]}: {quote['quote'][:110]}" + (f" ({place})" if place else "")


def _readings(paper: Paper) -> None:
    if not paper.readings:
        return
    st.subheader("Readings", anchor=False)
    names = _names(paper.readings)
    if len(names) > 1:
        _comparison(dict(zip(names, paper.readings, strict=True)), paper.questionnaire.questions)
    if verified := next((reading for reading in paper.readings if reading.changes), None):
        _changes(verified)
    with st.expander("One reading's own answers and evidence"):
        name = st.selectbox("Reading", names, key=f"reading-{paper.id}-{len(names)}")
        st.html(block(paper.readings[names.index(name)].html_parts()))


def _names(readings: list[Reading]) -> list[str]:
    readers = [reading.reader for reading in readings]
    newer = [readers[:index].count(reader) for index, reader in enumerate(readers)]
    return [
        f"{reader} (earlier, {n})" if n else reader
        for reader, n in zip(readers, newer, strict=True)
    ]


def _comparison(readings: dict[str, Reading], questions: Iterable[str]) -> None:
    rows = []
    for question in questions:
        answers = {name: reading.answer(question) for name, reading in readings.items()}
        values = {answer.value for answer in answers.values()} - {None}
        cells = {name: a.value or a.status.replace("_", " ") for name, a in answers.items()}
        rows.append(
            {
                "Question": LABELS[question],
                "Readers": "disagree" if len(values) > 1 else "agree",
                **cells,
            }
        )
    table = pd.DataFrame(rows)
    disputed = table.loc[table["Readers"] == "disagree", "Question"]
    text.note(
        f"Readers disagree on: {', '.join(disputed)}."
        if len(disputed)
        else "No two readers disagree on an answer."
    )
    st.dataframe(table, hide_index=True)
    downloads.table_buttons("readings", "This table", lambda: table)


def _changes(reading: Reading) -> None:
    text.plain("What the verifier changed", "label")
    changed = [change for change in reading.changes if change.action != "confirmed"]
    parts = [
        remark(
            f"{reading.credit}. It confirmed {len(reading.changes) - len(changed)} answers and"
            " terms."
        )
    ]
    for change in changed:
        values = [
            chip(shown(change.field, v)) for v in (change.before, change.after) if v is not None
        ]
        parts.append(f"<div>{LABELS[change.field]}, {change.action}: {' → '.join(values)}</div>")
    st.html(block(parts))
