"""Every reading of a paper side by side, with its evidence and a verifier's changes."""

from collections.abc import Iterable, Iterator

import pandas as pd
import streamlit as st

from evalatlas.formatting import shown
from evalatlas.ui import text
from evalatlas.ui.downloads import downloads
from evalatlas.ui.paper.quoting import block, chip, quotations, remark
from evalatlas.ui.paper.state import Paper
from extraction.schema import LABELS, Evidence, Reading


def show(paper: Paper) -> None:
    if not paper.readings:
        return
    st.subheader("Readings", anchor=False)
    names = _names(paper.readings)
    if len(names) > 1:
        _comparison(
            dict(zip(names, paper.readings, strict=True)), paper.page.view.questionnaire.questions
        )
    if verified := next((reading for reading in paper.readings if reading.changes), None):
        _changes(verified)
    with st.expander("One reading's own answers and evidence"):
        name = st.selectbox("Reading", names, key=f"reading-{paper.id}-{len(names)}")
        st.html(block(_reading(paper, paper.readings[names.index(name)])))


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
    downloads("readings", "This table", lambda: table)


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


def _reading(paper: Paper, reading: Reading) -> Iterator[str]:
    def quoted(passages: tuple[Evidence, ...]) -> Iterator[str]:
        origin = {"reader": reading.reader, "text_hash": reading.text_hash}
        return quotations([passage.model_dump() | origin for passage in passages], paper.documents)

    if reading.credit:
        yield remark(f"Origin: {reading.credit}.")
    if reading.prompt_tokens:
        yield remark(
            f"{reading.prompt_tokens:,} prompt and {reading.output_tokens:,} answer tokens, in"
            f" {reading.seconds:.1f} s."
        )
    for answer in reading.answers:
        yield f"<div><b>{LABELS[answer.question]}</b> {chip(answer.value or answer.status)}</div>"
        yield remark(answer.note or "")
        yield from quoted(answer.evidence)
        for term in answer.terms:
            value = chip(shown(term.field, term.value), mark="inferred" if term.inferred else "")
            yield f"<div>{LABELS[term.field]} {value}</div>"
            yield from quoted(term.evidence)
