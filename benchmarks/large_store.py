"""A synthetic store of any size, for benchmarks.

Each paper copies the answers of a random paper of the study or the starter. Some terms become new
ones, so that the vocabulary keeps growing with the store as a real one does.
"""

import random
import string
from pathlib import Path

from backend.exchange.imports import load_results
from backend.records.catalogue import Collection
from backend.store.rows import reading_entry
from backend.store.writer import Writer
from evalatlas.shipped import starter_papers
from extraction.agreement import ReportedValue
from extraction.schema import DETAILS, Answer, Evidence, Reading, Term
from training.reference import CACHE, SHARED

_NEW_TERM = {"task": 0.05, "metric": 0.1, "dataset": 0.3, "model": 0.2, "criterion": 0.05}
_BATCH = 5000
_QUOTE = (
    Evidence(quote="A sentence of about the usual length. " * 4, section="4 Results", page=5),
)


def large_store(size: int) -> Path:
    """Built on first use."""
    directory = CACHE / f"large-store-{size}"
    if (directory / "done").exists():
        return directory
    chance = random.Random(size)
    originals = load_results([str(SHARED / "study" / "corpus.json")]).papers + starter_papers()
    with Writer(directory) as writer:
        writer.add(Collection("large").entry())
        for number in range(size):
            paper, name = chance.choice(originals), f"paper-{number}"
            answers = tuple(_varied(a, chance, size) for a in paper.readings[-1].answers)
            reading = Reading(reader="builtin", kind="builtin", signature=name, answers=answers)
            about = {**paper.metadata, "paper_id": name, "origin": "user"}
            member = {"paper_id": name, "collection": "large"}
            writer.add({"papers": [about], "members": [member]}, reading_entry(name, reading))
            if number % _BATCH == 0:
                writer.commit()
    (directory / "done").touch()
    return directory


def _varied(answer: Answer, chance: random.Random, size: int) -> Answer:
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
        terms.append(Term(field=term.field, value=value, evidence=_QUOTE))
    return answer.model_copy(update={"terms": tuple(terms), "evidence": _QUOTE, "places": ()})
