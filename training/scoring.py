"""Scoring answers against each set of labels, with bootstrap intervals over papers."""

from collections.abc import Iterable, Iterator
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from backend.records.naming import everyday_name
from extraction.schema import DETAILS, QUESTION_OF, QUESTIONS, YES, Answer, StatedPair
from extraction.terms import identity, normalise
from training.reference import label_rows, scorer
from training.whole_labels import Label

Record = dict[str, Any]
_RESAMPLES = 1000
_TYPES = ("meta-evaluation", "survey")


def record_of(answers: Iterable[Answer]) -> Record:
    """Like a row of the papers export, but every detail is a list."""
    record: Record = {name: [] for name in DETAILS}
    for answer in answers:
        yes_no = QUESTIONS[answer.question].is_yes_no and answer.value is not None
        record[answer.question] = answer.value == YES if yes_no else answer.value
        for term in answer.terms:
            kind = DETAILS[term.field].kind
            record[term.field].append(normalise(kind, everyday_name(kind, term.value)))
    return record


def as_exported(record: Record) -> Record:
    """A detail with a single value is then no list."""
    singles = (name for name, detail in DETAILS.items() if not detail.is_list)
    return record | {name: next(iter(record[name]), None) for name in singles}


def reference_table(records: dict[str, Record], labels: str) -> Iterator[str]:
    """F1 by the reference material's own scorer, on the labelled papers among ``records``."""
    score = scorer().score
    rows = [row for row in label_rows(labels) if row["paper_id"] in records]
    draws = np.random.default_rng(0).integers(len(rows), size=(_RESAMPLES // 4, len(rows)))
    resampled = [score([rows[i] for i in draw], records) for draw in draws]
    for field, figures in score(rows, records).items():
        low, high = np.nanpercentile([r[field]["f1"] for r in resampled if field in r], [2.5, 97.5])
        yield (
            f"{labels:10} {field:22} n={figures['n']:<5} F1 {figures['f1']:.3f}"
            f" ({low:.2f}-{high:.2f})"
        )


def whole_table(records: dict[str, Record], labels: Iterable[Label], name: str) -> Iterator[str]:
    """Every term and value counts, by the reference material's score_records.py."""
    counted = [whole_counts(label, records[label["paper_id"]]) for label in labels]
    draws = np.random.default_rng(0).integers(len(counted), size=(_RESAMPLES, len(counted)))
    for field in counted[0]:
        counts = np.array([paper[field] for paper in counted], int)
        right, said, true = counts.sum(axis=0)
        sums = counts[draws].sum(axis=1)
        resampled = 2 * sums[:, 0] / np.maximum(sums[:, 1:].sum(axis=1), 1)
        low, high = np.percentile(resampled, [2.5, 97.5])
        yield (
            f"{name:10} {field:25} n={true:<5} F1 {2 * right / max(said + true, 1):.3f}"
            f" ({low:.2f}-{high:.2f})  P {right / max(said, 1):.2f}  R {right / max(true, 1):.2f}"
        )


def f1_scores(records: dict[str, Record], labels: Iterable[Label]) -> dict[str, float]:
    """The F1 of each field of the schema on which the records say anything."""
    counted = [whole_counts(label, records[label["paper_id"]]) for label in labels]
    totals = {
        f: np.sum([paper[f] for paper in counted], axis=0) for f in QUESTION_OF if f in counted[0]
    }
    return {
        f: round(2 * right / (said + true), 2) for f, (right, said, true) in totals.items() if said
    }


def whole_counts(label: Label, record: Record) -> dict[str, tuple[int, int, int]]:
    """(right, said, labelled), also for the fields that score_records.py leaves out."""
    scoring = _record_scorer()
    counts = dict(scoring.field_counts(label, as_exported(record)))
    for field in ("models", "languages", "judge_methods", "human_methods"):
        counts[field] = scoring.term_counts(record.get(field) or [], label.get(field, []))
    sets = {
        kind: ({kind} & {record.get("paper_type")}, {kind} & {label.get("paper_type")})
        for kind in _TYPES
    }
    sets["metric_criteria"] = (
        {identity("pair", pair) for pair in record.get("metric_criteria") or []},
        {identity("pair", StatedPair(*pair).encode()) for pair in label.get("metric_criteria", [])},
    )
    return counts | {
        f: (len(said & true), len(said), len(true)) for f, (said, true) in sets.items()
    }


@cache
def _record_scorer() -> ModuleType:
    return scorer("score_records")
