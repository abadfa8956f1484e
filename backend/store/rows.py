"""Documents and readings as table rows, and back."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from backend.store.snapshot import Snapshot
from extraction.documents.document import Document, Section, Sentence
from extraction.schema import QUESTIONS, Answer, Change, Evidence, Reading, Term

Row = dict[str, Any]
# Rows that are written together and share one seq, by table.
Entry = dict[str, list[Row]]


def document_entry(document: Document) -> Entry:
    titles, levels = zip(*document.sections, strict=True)
    columns = zip(*document.sentences, strict=True)
    row = {
        "text_hash": document.hash,
        "title": document.title,
        "text": document.text,
        "section_titles": titles,
        "section_levels": levels,
        **dict(zip(_SENTENCE_COLUMNS, columns, strict=True)),
    }
    return {"texts": [row]}


_SENTENCE_COLUMNS = ("starts", "ends", "sections", "pages", "kinds")


def load_documents(snapshot: Snapshot, text_hashes: Collection[str]) -> dict[str, Document]:
    return {
        row["text_hash"]: Document(
            row["title"],
            row["text"],
            list(map(Section, row["section_titles"], row["section_levels"])),
            list(map(Sentence, *(row[column] for column in _SENTENCE_COLUMNS))),
        )
        for row in snapshot.lookup("texts", "text_hash", text_hashes).to_pylist()
    }


def reading_entry(paper_id: str, reading: Reading) -> Entry:
    head = reading.model_dump(exclude={"answers", "changes"}) | {
        "paper_id": paper_id,
        "created": datetime.now(UTC).replace(tzinfo=None),
        "failure": reading.failure,
    }
    answers, evidence = [], []
    for question in dict.fromkeys([*QUESTIONS, *(a.question for a in reading.answers)]):
        answer = reading.answer(question)
        own = answer.model_dump(include={"status", "confidence", "note"})
        items = [(question, answer.value, answer.evidence, own)]
        items += [(term.field, term.value, term.evidence, {}) for term in answer.terms]
        for item, (field, value, passages, extra) in enumerate(items):
            place = {"field": field, "item": item}
            answers.append({"question": question, "value": value, **place, **extra})
            evidence += [
                {**place, "text_hash": reading.text_hash, **passage.model_dump()}
                for passage in passages
            ]
    changes = [change.model_dump() for change in reading.changes]
    return {"readings": [head], "answers": answers, "evidence": evidence, "changes": changes}


def load_readings(snapshot: Snapshot, seqs: Collection[int]) -> dict[int, Reading]:
    def rows(table: str) -> list[Row]:
        found: list[Row] = snapshot.lookup(table, "seq", seqs).to_pylist()
        return found

    evidence = defaultdict(list)
    for row in rows("evidence"):
        evidence[row["seq"], row["field"], row["item"]].append(Evidence.model_validate(row))
    terms, heads = defaultdict(list), []
    for row in rows("answers"):
        row["evidence"] = evidence[row["seq"], row["field"], row["item"]]
        if row["field"] == row["question"]:
            heads.append(row)
        else:
            terms[row["seq"], row["question"]].append(Term.model_validate(row))
    answers, changes = defaultdict(list), defaultdict(list)
    for row in heads:
        if row["status"] != "not_asked":
            answers[row["seq"]].append(
                Answer(**row, terms=tuple(terms[row["seq"], row["question"]]))
            )
    for row in rows("changes"):
        changes[row["seq"]].append(Change.model_validate(row))
    return {
        row["seq"]: Reading(
            **row, answers=tuple(answers[row["seq"]]), changes=tuple(changes[row["seq"]])
        )
        for row in rows("readings")
    }
