"""Readings as table rows, and the loading of readings and documents."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime

from backend.store.document_rows import Entry, Row, document_from_rows
from backend.store.snapshot import Snapshot
from backend.store.tables import INFERRED
from extraction.documents.document import Document
from extraction.schema import QUESTIONS, Answer, Change, Evidence, Place, Reading, Term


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
    entry: Entry = {"readings": [head], "answers": [], "evidence": [], "places": []}
    for question in dict.fromkeys([*QUESTIONS, *(a.question for a in reading.answers)]):
        answer = reading.answer(question)
        claims: list[tuple[str, Answer | Term, Row]] = [
            (question, answer, {"status": answer.status, "note": answer.note}),
            *((t.field, t, {"status": INFERRED if t.inferred else None}) for t in answer.terms),
        ]
        for item, (field, claim, extra) in enumerate(claims):
            key = {"field": field, "item": item}
            said = {"question": question, "value": claim.value, "confidence": claim.confidence}
            entry["answers"].append(key | said | extra)
            entry["evidence"] += [
                {**key, "text_hash": reading.text_hash, **vars(quote)} for quote in claim.evidence
            ]
            entry["places"] += [key | vars(place) for place in claim.places]
    return entry | {"changes": [change.model_dump() for change in reading.changes]}


def load_readings(snapshot: Snapshot, seqs: Collection[int]) -> dict[int, Reading]:
    def rows(table: str) -> list[Row]:
        found: list[Row] = snapshot.lookup(table, "seq", seqs).to_pylist()
        return found

    evidence = defaultdict(list)
    for row in rows("evidence"):
        evidence[row["seq"], row["field"], row["item"]].append(Evidence.model_validate(row))
    places = defaultdict(list)
    for row in rows("places"):
        places[row["seq"], row["field"], row["item"]].append(Place.model_validate(row))
    terms, heads = defaultdict(list), []
    for row in rows("answers"):
        row["evidence"] = evidence[row["seq"], row["field"], row["item"]]
        row["places"] = places[row["seq"], row["field"], row["item"]]
        if row["field"] == row["question"]:
            heads.append(row)
        else:
            terms[row["seq"], row["question"]].append(
                Term(**row, inferred=row["status"] == INFERRED)
            )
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
