"""Labelled papers, from three sets of labels that may disagree."""

import json
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from extraction.documents.document import Document, Section, Sentence
from extraction.evidence.scan import Line, scan
from extraction.readers.builtin.signals import (
    CANDIDATES,
    FirstStage,
    first_stage,
    sentence_features,
)
from extraction.readers.builtin.weights import Features
from extraction.schema import DETAILS
from extraction.terms import normalise
from extraction.terms.vocabulary import vocabulary
from training.reference import documents, label_rows

OWN_LABELS = Path(__file__).parent / "labels" / "papers.jsonl"
_LETTERS = {"uses_human_eval": "H", "uses_llm_judge": "J", "validates_judge": "V"}
# The study files these under dialogue, and we do not.
_NOT_DIALOGUE = {"Instruction Following", "Safety"}


@dataclass
class Example:
    """Each answer and list has one vote for every label set that covers it."""

    paper_id: str
    stage: FirstStage
    own: dict[str, Any]
    answers: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    lists: dict[str, list[set[str]]] = field(default_factory=lambda: defaultdict(list))

    def target(self, question: str) -> float | None:
        votes = self.answers.get(question)
        return sum(votes) / len(votes) if votes else None

    def sentence_targets(self, question: str) -> dict[int, float]:
        """In a paper with a yes, only the sentences that the labeller saw are known."""
        if not self.own.get("is_nlg"):  # There the labeller gave a no without looking.
            return {}
        numbers = self.stage.sentences[question]
        proof = self.own.get("proof", {}).get(question, "").split()
        if not proof:
            return {} if self.target(question) else dict.fromkeys(numbers, 0.0)
        marks = {n: fingerprint(self.stage.scan.lines[n].text) for n in numbers}
        seen = {*proof, *self.own["seen"].split()}
        return {n: float(mark in proof) for n, mark in marks.items() if mark in seen}


def fingerprint(sentence: str) -> str:
    """Names a sentence without quoting it."""
    letters = re.sub(r"[^a-z]", "", sentence.lower())[:80]
    return f"{zlib.crc32(letters.encode()):08x}"


def written_sentences(question: str) -> list[tuple[str, Features, float]]:
    """Invented sentences that teach the usual false positives, as samples for one classifier."""
    return [
        (f"written {number}", features, float(_LETTERS[question] in labels))
        for number, (labels, line, features) in enumerate(_written())
        if CANDIDATES[question](line)
    ]


@cache
def _written() -> list[tuple[str, Line, Features]]:
    sentences = []
    for row in OWN_LABELS.with_name("sentences.tsv").read_text(encoding="utf-8").splitlines():
        labels, text = row.split("\t")
        alone = scan(
            Document(None, text, [Section("", 1)], [Sentence(0, len(text), 0, None, "prose")])
        )
        sentences.append((labels, alone.lines[0], sentence_features(alone, 0)))
    return sentences


def own_labels() -> dict[str, dict[str, Any]]:
    rows = map(json.loads, OWN_LABELS.read_text(encoding="utf-8").splitlines())
    return {row["paper_id"]: row for row in rows}


def load_examples() -> list[Example]:
    own = own_labels()
    study, human = label_rows("study.csv"), label_rows("human.csv")
    ids = sorted({*own, *(row["paper_id"] for row in study + human)})
    examples = {
        name: Example(name, first_stage(scan(document)), own.get(name, {}))
        for name, document in documents(ids).items()
    }
    for name, labels in own.items():
        _add_own(examples[name], labels)
    for row in study:
        _add_reference(examples[row["paper_id"]], {**row, "is_nlg": "yes"})
    for row in human:
        _add_reference(examples[row["paper_id"]], row)
    return list(examples.values())


def _add_own(example: Example, labels: dict[str, Any]) -> None:
    example.answers["is_nlg"].append(labels["is_nlg"])
    for kind in ("meta-evaluation", "survey"):
        example.answers[kind].append(labels["paper_type"] == kind)
    if not labels["is_nlg"]:
        return
    example.answers["uses_metrics"].append("metrics" in labels)
    proof = labels.get("proof", {})
    for question in CANDIDATES:
        example.answers[question].append(question in proof)
    fields = ["tasks", "metrics"]
    fields += ["judge_models", "judge_criteria"] * ("uses_llm_judge" in proof)
    fields += ["human_criteria"] * ("uses_human_eval" in proof)
    for name in fields:
        example.lists[name].append(_names(name, labels.get(name, [])))


def _add_reference(example: Example, row: dict[str, str]) -> None:
    for question in ("is_nlg", "uses_metrics", *CANDIDATES):
        if row.get(question):
            example.answers[question].append(row[question] == "yes")
    for name in ("tasks", "metrics", "judge_models", "human_criteria"):
        if row.get(name):
            terms = _names(name, row[name].split(";"))
            if name == "tasks" and (ours := _NOT_DIALOGUE.intersection(example.own.get(name, []))):
                terms = terms - {"Dialogue Generation"} | ours
            example.lists[name].append(terms)


def _names(field: str, spellings: list[str]) -> set[str]:
    kind = DETAILS[field].kind
    entries = vocabulary(kind).entries
    names = {normalise(kind, spelling) for spelling in spellings}
    return {(entries[name].broader if name in entries else None) or name for name in names}
