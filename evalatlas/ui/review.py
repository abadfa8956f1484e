"""The Review page: one doubtful answer at a time, from the keyboard."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from backend.annotation.queue import reasons
from backend.records import corrections
from backend.store.log import Operation
from backend.store.rows import load_documents
from evalatlas.formatting import shown
from evalatlas.ui import actions, linked, phrases, queries, text, tracing
from evalatlas.ui.frame import Page
from evalatlas.ui.paper import answers, header, pdf_page
from evalatlas.ui.paper.quoting import block, quotations
from evalatlas.ui.paper.state import Paper, load_paper
from extraction.readers.model.passages import best_sentences
from extraction.schema import LABELS, YES, Question

_SKIPPED, _DECIDED = "skipped answers", "decided answers"
_PASSAGES, _SHORTCUTS = 3, 9


def show(page: Page) -> None:
    actions.show_outcome()
    questions = page.view.questionnaire.questions
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = linked.several(
            "Questions",
            "question",
            list(questions),
            format_func=lambda name: LABELS[name] if name in questions else name,
            placeholder="All",
        )
        if not page.read_only:
            actions.ask_name("Your name (optional)")
    queue = queries.review_queue(page.view, page.reader)
    wanted = np.isin(queue["row"], page.papers.rows, kind="table")
    if chosen:
        wanted = wanted & queue["question"].isin(chosen).to_numpy()
    skipped: set[tuple[str, str]] = st.session_state.setdefault(_SKIPPED, set())
    front = queue.iloc[np.flatnonzero(wanted)[: len(skipped) + 1]]
    item = next((i for i in front.itertuples() if (i.paper_id, i.question) not in skipped), None)
    text.note(
        f"{phrases.count(wanted.sum(), 'unchecked answer')} in the selected papers, the likeliest"
        " to be wrong first. These checks are not a random sample, so they stay out of the"
        " Accuracy page."
    )
    if item is None:
        text.notice("Nothing is left to check here. Widen the filters to see more.", "good")
        with st.container(horizontal=True):
            st.button("Bring back the skipped ones", on_click=skipped.clear, disabled=not skipped)
            _undo_button(page)
    else:
        _item(load_paper(page, item.paper_id), questions[item.question], item)


def _item(paper: Paper, question: Question, item: Any) -> None:
    value = shown(question.name, paper.record[question.name])
    link = tracing.paper_link(paper.id, paper.record["title"] or paper.id)
    st.html(f'<p class="atlas label review-title">{link}</p>')
    _buttons(paper, question, value)
    if why := ", and ".join(reasons(item)):
        text.note(f"Here because {why}.")
    quotes = paper.quotes_of(question.name).get(value, [])
    passages = _passages(paper, question) if value != YES or not quotes else []
    first = next(iter(quotes + passages), None)
    has_page = bool(first and pdf_page.stored_pdf(paper.page.view, first))
    left, right = st.columns(2, gap="medium") if has_page else (st.container(), None)
    with left:
        answers.show_question(paper, question)
        for words in _other_opinions(paper, question, value):
            text.note(words)
        if passages:
            text.plain("The passages that come closest", "label")
            st.html(block(quotations(passages, paper.documents)))
        elif not paper.record["text_hash"] and paper.record["anthology_id"]:
            header.offer_fetch(paper)
        elif not quotes:
            text.note("No sentence of the paper speaks of it.")
    if right and first:
        with right:
            pdf_page.show(paper, first)


def _buttons(paper: Paper, question: Question, value: str) -> None:
    """Keys are per answer, so that a late key press cannot land on the next one."""
    key, item = f"{paper.id}-{question.name}", (paper.id, question.name)
    with st.container(horizontal=True, key="review-buttons"):
        if not paper.page.read_only:
            decide = partial(_decide, paper, question.name)
            press = partial(st.button, on_click=actions.attempt)
            press(
                "Confirm",
                f"confirm-{key}",
                type="primary",
                shortcut="A",
                args=(partial(decide, "confirm", value),),
            )
            others = [choice for choice in question.choices if choice != value]
            for number, choice in enumerate(others[:_SHORTCUTS], 1):
                shortcut = "X" if len(others) == 1 else str(number)
                label = f"Correct to {text.literal(choice)}"
                press(
                    label,
                    f"set-{key}-{number}",
                    shortcut=shortcut,
                    args=(partial(decide, "set", choice),),
                )
        st.button(
            "Skip",
            f"skip-{key}",
            shortcut="S",
            on_click=st.session_state[_SKIPPED].add,
            args=(item,),
        )
        _undo_button(paper.page)


def _undo_button(page: Page) -> None:
    decided = st.session_state.setdefault(_DECIDED, [])

    def undo() -> str:
        entry = decided.pop()
        corrections.undo(page.view, entry.id, who=actions.who(), follows=entry.id)
        return f"Undone: {LABELS[entry.field]} of {entry.paper_id}."

    if not page.read_only:
        st.button(
            "Undo my last",
            f"undo-{len(decided)}",
            shortcut="U",
            disabled=not decided,
            on_click=actions.attempt,
            args=(undo,),
        )


def _decide(paper: Paper, field: str, op: Operation, value: str) -> str:
    entry = corrections.correct(
        paper.page.view,
        paper.id,
        field,
        value,
        op,
        who=actions.who(),
        why="Review queue",
        follows=paper.last_entry(field),
    )
    st.session_state[_DECIDED].append(entry)
    return (
        f"{'Confirmed' if op == 'confirm' else 'Corrected'}: {LABELS[field]} of {paper.id} is"
        f" {value}."
    )


def _passages(paper: Paper, question: Question) -> list[dict[str, Any]]:
    text_hash = paper.record["text_hash"]
    if not text_hash:
        return []
    document = load_documents(paper.page.view.snapshot, [text_hash])[text_hash]
    paper.documents[text_hash] = document
    found = (document.evidence(n) for n in best_sentences(document, question)[:_PASSAGES])
    return [passage.model_dump() | {"text_hash": text_hash, "reader": None} for passage in found]


def _other_opinions(paper: Paper, question: Question, value: str) -> list[str]:
    newest = {r.reader: a for r in reversed(paper.readings) if (a := r.answer(question.name)).value}
    return [
        f"Reader {reader} says {answer.value}"
        + (f": “{answer.evidence[0].quote}”" if answer.evidence else ".")
        for reader, answer in newest.items()
        if answer.value != value
    ]
