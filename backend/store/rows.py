"""Readings as table rows, and the loading of readings and documents."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime

from backend.store.document_rows import Entry, Row, document_from_rows
from backend.store.snapshot import Snapshot
from extraction.documents.document import Document
from extraction.schema import QUESTIONS, Answer, Change, Evidence, Reading, Term


def load_documents(snapshot: Snapshot, text_hashes: Collection[str]) -> dict[str, Document]:
    structures = snapshot.lookup("structures", "text_hash", text_hashes).to_pylist()
    by_hash = {row["text_hash"]: row for row in structures}
    return {
        row["text_hash"]: document_from_rows(row, by_hash.get(row["text_hash"]))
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
