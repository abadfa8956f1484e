"""A synthetic store of any size, for benchmarks.

Each paper copies the answers of a random paper of the study or the starter. Some terms become new
ones, so that the vocabulary keeps growing with the store as a real one does.
"""

import random
import string
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from backend.exchange.imports import load_results
from backend.exchange.results import ImportedPaper, store_imported
from backend.records.catalogue import Collection
from backend.store.rows import Entry, document_entry, reading_entry
from backend.store.writer import Writer
from evalatlas.shipped import starter_papers
from extraction.agreement import ReportedValue
from extraction.documents import Document
from extraction.schema import DETAILS, Answer, Evidence, Reading, Term
from training.reference import CACHE, SHARED, documents
from training.whole_labels import starter_ids

_NEW_TERM = {"task": 0.05, "metric": 0.1, "dataset": 0.3, "model": 0.2, "criterion": 0.05}
COLLECTIONS = ("large", "imported")
_BATCH = 1000
_TEXTS = 100
_QUOTE = (
    Evidence(quote="A sentence of about the usual length. " * 4, section="4 Results", page=5),
)


def large_store(size: int, with_texts: bool = False) -> Path:
    """Built on first use. A fifth of its papers are also in an imported collection."""
    directory = CACHE / f"large-store-{size}{'-texts' if with_texts else ''}"
    if (directory / "done").exists():
        return directory
    chance, imported = random.Random(size), []
    originals = load_results([str(SHARED / "study" / "corpus.json")]).papers + starter_papers()
    texts = list(documents(sorted(starter_ids())[:_TEXTS]).values()) if with_texts else []
    with Writer(directory) as writer:
        writer.add(Collection(COLLECTIONS[0]).entry())
        for number in range(size):
            paper, name = chance.choice(originals), f"paper-{number}"
            document = (
                replace(chance.choice(texts), title=name, stored_hash=None) if texts else None
            )
            about = {**paper.metadata, "paper_id": name, "origin": "user"}
            member = {"paper_id": name, "collection": COLLECTIONS[0]}
            writer.add({"papers": [about], "members": [member]})
            writer.add(*_read(name, paper, document, chance, size))
            if number % 5 == 0:
                imported.append(ImportedPaper(name, paper.readings[-1:]))
            if number % _BATCH == 0:
                writer.commit()
    store_imported(directory, imported, COLLECTIONS[1], "")
    (directory / "done").touch()
    return directory


def _read(
    name: str, paper: ImportedPaper, document: Document | None, chance: random.Random, size: int
) -> Iterator[Entry]:
    """The paper's text, and a builtin reading that quotes random sentences of it."""

    def quote() -> tuple[Evidence, ...]:
        if not document:
            return _QUOTE
        sentence = document.evidence(chance.randrange(len(document.sentences)))
        return (sentence.model_copy(update={"text_hash": document.hash}),)

    if document:
        source = {"paper_id": name, "path": name, "file_hash": name, "format": "markdown"}
        yield document_entry(document) | {
            "sources": [source | {"text_hash": document.hash, "sketch": []}]
        }
    answers = tuple(_varied(a, chance, size, quote) for a in paper.readings[-1].answers)
    yield reading_entry(
        name, Reading(reader="builtin", kind="builtin", signature=name, answers=answers)
    )


def _varied(
    answer: Answer, chance: random.Random, size: int, quote: Callable[[], tuple[Evidence, ...]]
) -> Answer:
    terms = []
    for term in answer.terms:
        kind, value = DETAILS[term.field].kind, term.value
        if chance.random() < _NEW_TERM.get(kind, 0):
            # Drawn from a long-tailed list, so that some new terms recur.
            rank = int(size ** chance.random())
            value = "".join(random.Random(rank).choices(string.ascii_lowercase, k=9)).title()
        elif kind == "agreement":
            reported = ReportedValue.model_validate_json(value)
            scaled = round(reported.value * chance.uniform(0.8, 1), 3)
            value = reported.model_copy(update={"value": scaled}).encode()
        terms.append(Term(field=term.field, value=value, evidence=quote()))
    return answer.model_copy(update={"terms": tuple(terms), "evidence": quote(), "places": ()})
