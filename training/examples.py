"""Labelled papers, from several sets of labels that may disagree."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from extraction.documents.document import Document, Section, Sentence
from extraction.evidence.scan import Line, Scan, scan
from extraction.readers.builtin.signals import (
    CANDIDATES,
    FirstStage,
    first_stage,
    sentence_features,
    word_bags,
)
from extraction.readers.builtin.weights import Features
from extraction.schema import QUESTIONS
from extraction.terms import normalise
from extraction.terms.vocabulary import vocabulary
from training.fitting import Sample
from training.reference import documents, label_rows
from training.whole_labels import LocatedLabel, reserved_ids, set_aside_ids, whole_labels

CUE_LABELS = Path(__file__).parent / "labels" / "papers.jsonl"
_PDF_TWINS = ("pdf-twins", "pdf-tables")
_LETTERS = {"uses_human_eval": "H", "uses_llm_judge": "J", "validates_judge": "V"}
# The study files these under dialogue, and we do not.
_NOT_DIALOGUE = {"Instruction Following", "Safety"}
# A whole-paper label outvotes the study's.
_WHOLE_VOTES = 3
_WEAK = 0.2
_ABRIDGED = 6


@dataclass
class Example:
    """One copy of a paper. Answers and tasks have votes from every label set that covers them.

    ``cued`` is the label that was made from cue sentences.
    """

    paper_id: str
    stage: FirstStage
    whole: LocatedLabel | None
    cued: dict[str, Any]
    is_twin: bool
    answers: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    tasks: list[set[str]] = field(default_factory=list)

    @cached_property
    def bags(self) -> list[set[str]]:
        return word_bags(self.stage.scan)

    def abridged(self) -> Scan:
        """The opening, and the first sentences in which the authors say what they use or assess."""
        whole = self.stage.scan
        said = [
            x
            for x in whole.lines
            if "we" in x.cues
            and x.cues & {"metric", "assess"}
            and x.role not in ("introduction", "related")
        ]
        numbers = sorted(
            {line.number for line in whole.opening[:_ABRIDGED] + said[: 2 * _ABRIDGED]}
        )
        sentences = [whole.document.sentences[number] for number in numbers]
        return scan(replace(whole.document, sentences=sentences, marks=[], tables=[]))

    def target(self, question: str) -> float | None:
        votes = self.answers.get(question)
        return sum(votes) / len(votes) if votes else None

    def sentence_samples(self, question: str) -> Iterator[Sample]:
        """Where a whole-paper label says yes, a sentence that it does not cite is a weak no."""
        targets = self._sentence_targets(question)
        for number, features in self.stage.sentences[question].items():
            if number in targets:
                yield Sample(self.paper_id, features, targets[number])
            elif self.whole and self.whole.label[question]:
                yield Sample(self.paper_id, features, 0.0, _WEAK)

    def _sentence_targets(self, question: str) -> dict[int, float]:
        label = self.whole.label if self.whole else self.cued
        if not label.get("is_nlg"):  # There the labeller gave a no without looking.
            return {}
        numbers = self.stage.sentences[question]
        proof = self.cued.get("proof", {}).get(question, "").split()
        if not (label[question] if self.whole else proof):
            return {} if (self.target(question) or 0) > 0.5 else dict.fromkeys(numbers, 0.0)
        marks = {n: fingerprint(self.stage.scan.lines[n].text) for n in numbers}
        seen = {*proof, *self.cued["seen"].split()} if proof else set()
        targets = {n: float(mark in proof) for n, mark in marks.items() if mark in seen}
        if self.whole:
            details = (detail.name for detail in QUESTIONS[question].details)
            targets |= {n: 0.8 for n in self.whole.lines(*details) if n in numbers}
            targets |= {n: 1.0 for n in self.whole.lines(question) if n in numbers}
        return targets


def fingerprint(sentence: str) -> str:
    """Names a sentence without quoting it."""
    letters = re.sub(r"[^a-z]", "", sentence.lower())[:80]
    return f"{zlib.crc32(letters.encode()):08x}"


def written_sentences(question: str) -> list[Sample]:
    """Invented sentences that teach the usual false positives, as samples for one classifier."""
    return [
        Sample(f"written {number}", features, float(_LETTERS[question] in labels))
        for number, (labels, line, features) in enumerate(_written())
        if CANDIDATES[question](line)
    ]


@cache
def _written() -> list[tuple[str, Line, Features]]:
    sentences = []
    for row in CUE_LABELS.with_name("sentences.tsv").read_text(encoding="utf-8").splitlines():
        labels, text = row.split("\t")
        alone = scan(
            Document(None, text, [Section("", 1)], [Sentence(0, len(text), 0, None, "prose")])
        )
        sentences.append((labels, alone.lines[0], sentence_features(alone, 0)))
    return sentences


def cue_labels() -> dict[str, dict[str, Any]]:
    rows = map(json.loads, CUE_LABELS.read_text(encoding="utf-8").splitlines())
    return {row["paper_id"]: row for row in rows}


def load_examples() -> list[Example]:
    """Without the set-aside and the reserved papers. A paper's PDF twin is an example too."""
    whole, cued = whole_labels("training"), cue_labels()
    references = defaultdict(list)
    for row in label_rows("study.csv"):
        references[row["paper_id"]].append({**row, "is_nlg": "yes"})
    for row in label_rows("human.csv"):
        references[row["paper_id"]].append(row)
    ids = sorted({*whole, *cued, *references} - set_aside_ids() - reserved_ids())
    copies = [(name, document, False) for name, document in documents(ids).items()]
    twins = documents(None, *_PDF_TWINS)
    copies += [(name, twins[name], True) for name in ids if name in twins and name in whole]
    examples = []
    for name, document, is_twin in copies:
        located = LocatedLabel.of(whole[name], document) if name in whole else None
        example = Example(name, first_stage(scan(document)), located, cued.get(name, {}), is_twin)
        if located:
            _add_own(example, located.label, _WHOLE_VOTES)
        elif example.cued:
            _add_own(example, _as_whole(example.cued), 1)
        for row in references[name]:
            _add_reference(example, row)
        examples.append(example)
    return examples


def _as_whole(cued: dict[str, Any]) -> dict[str, Any]:
    answers = {question: question in cued.get("proof", {}) for question in CANDIDATES}
    tasks = [[task] for task in cued.get("tasks", [])]
    return cued | answers | {"uses_metrics": "metrics" in cued, "tasks": tasks}


def _add_own(example: Example, label: dict[str, Any], votes: int) -> None:
    answers = {kind: label["paper_type"] == kind for kind in ("meta-evaluation", "survey")}
    questions = ("is_nlg", "uses_metrics", *CANDIDATES) if label["is_nlg"] else ("is_nlg",)
    for question, answer in (answers | {q: label[q] for q in questions}).items():
        example.answers[question] += [answer] * votes
    if label["is_nlg"]:
        example.tasks += [_tasks([n for names in label.get("tasks", []) for n in names])] * votes


def _add_reference(example: Example, row: dict[str, str]) -> None:
    for question in ("is_nlg", "uses_metrics", *CANDIDATES):
        if row.get(question):
            example.answers[question].append(row[question] == "yes")
    if row.get("tasks"):
        tasks = _tasks(row["tasks"].split(";"))
        if ours := _NOT_DIALOGUE.intersection(*example.tasks[:1] or [set()]):
            tasks = tasks - {"Dialogue Generation"} | ours
        example.tasks.append(tasks)


def _tasks(spellings: list[str]) -> set[str]:
    entries = vocabulary("task").entries
    names = {normalise("task", spelling) for spelling in spellings}
    return {(entries[name].broader if name in entries else None) or name for name in names}
