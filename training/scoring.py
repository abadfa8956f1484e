"""Scoring answers against each set of labels, with bootstrap intervals over papers."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from extraction.schema import DETAILS, QUESTIONS, YES, Answer
from extraction.terms import normalise
from training.examples import own_labels
from training.reference import label_rows, scorer

Record = dict[str, Any]
_RESAMPLES = 1000
_OWN_LISTS = ("tasks", "metrics", "judge_models", "judge_criteria", "human_criteria")
_OWN_SINGLES = ("human_evaluators", "human_evaluator_type", "human_items", "human_ratings")


def record_of(answers: Iterable[Answer]) -> Record:
    """Like a row of the papers export, but every detail is a list."""
    record: Record = {name: [] for name in DETAILS}
    for answer in answers:
        yes_no = QUESTIONS[answer.question].is_yes_no and answer.value is not None
        record[answer.question] = answer.value == YES if yes_no else answer.value
        for term in answer.terms:
            record[term.field].append(normalise(DETAILS[term.field].kind, term.value))
    return record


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


def own_table(records: dict[str, Record], name: str) -> Iterator[str]:
    """Precision, recall and F1 against our model labels, over all terms and not just families."""
    labels = [(row, records[key]) for key, row in own_labels().items() if key in records]
    pairs: dict[str, list[tuple[set[Any], set[Any]]]] = {}
    for row, record in labels:
        truth = {"is_nlg": row["is_nlg"], "uses_metrics": "metrics" in row}
        truth |= {
            q: q in row.get("proof", {})
            for q in ("uses_llm_judge", "uses_human_eval", "validates_judge")
        }
        for question, yes in truth.items():
            pairs.setdefault(question, []).append(({True} & {yes}, {True} & {record.get(question)}))
        for kind in ("meta-evaluation", "survey"):
            pairs.setdefault(kind, []).append(
                ({kind} & {row["paper_type"]}, {kind} & {record.get("paper_type")})
            )
        for field in _OWN_LISTS:
            wanted = {normalise(DETAILS[field].kind, term) for term in row.get(field, [])}
            pairs.setdefault(field, []).append((wanted, set(record[field])))
        for field in _OWN_SINGLES:
            wanted = {str(row[field])} if field in row else set()
            pairs.setdefault(field, []).append((wanted, set(record[field])))
    for field, sets in pairs.items():
        counts = np.array([(len(want & got), len(got), len(want)) for want, got in sets])
        hits, claimed, true = counts.sum(axis=0)
        draws = np.random.default_rng(0).integers(len(counts), size=(_RESAMPLES, len(counts)))
        sums = counts[draws].sum(axis=1)
        low, high = np.percentile(
            2 * sums[:, 0] / np.maximum(sums[:, 1:].sum(axis=1), 1), [2.5, 97.5]
        )
        yield (
            f"{name:10} {field:22} n={len(sets):<5} F1 {2 * hits / max(claimed + true, 1):.3f}"
            f" ({low:.2f}-{high:.2f})  P {hits / max(claimed, 1):.2f}  R {hits / max(true, 1):.2f}"
        )
