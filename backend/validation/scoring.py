"""Each reader's own answers against settled labels."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from backend.analysis.shares import with_share
from backend.store.filters import Filters
from backend.store.papers import Papers
from backend.store.view import View
from backend.validation.labels import Item
from extraction.schema import NO, YES

MEASURES = ("agreement", "precision", "recall", "f1")
COLUMNS = [
    *("reader", "field", "n", "n_unanswered", "hits", "claimed", "labelled"),
    *(measure + end for measure in MEASURES for end in ("", "_low", "_high")),
]
_RESAMPLES = 2000


def answers_of(papers: Papers, fields: Iterable[str]) -> dict[Item, Any]:
    """In the form of labels. A question that failed or was not asked has no item."""
    answers = {}
    for field in fields:
        answered = papers.answered(field)
        for paper_id, value in zip(
            answered.column("paper_id"), answered.column(field).tolist(), strict=True
        ):
            if isinstance(value, bool):
                value = YES if value else NO
            answers[paper_id, field] = None if value is pd.NA else value
    return answers


def outcomes(
    view: View, labels: Mapping[Item, Any]
) -> Iterator[tuple[str, Item, Any, Any, set[Any], set[Any]]]:
    """(reader, item, answer, label, what it claims, what is labelled), where it answered."""
    ids, fields = {paper_id for paper_id, _ in labels}, {field for _, field in labels}
    for reader in view.own_readers:
        records = view.records(Filters(reader=reader), corrected=False)
        answers = answers_of(records.papers.with_ids(ids), fields)
        for item in (item for item in labels if item in answers):
            field, pair = item[1], (answers[item], labels[item])
            if view.questionnaire.is_list(field):
                naming = records.naming
                # Labels go through the same edits of terms as the answers did.
                got, want = (
                    {naming.key(field, naming.name(field, t)) for t in side} for side in pair
                )
            else:
                got, want = ({side} - {None, NO} for side in pair)
            yield reader, item, *pair, got, want


def accuracy(view: View, labels: Mapping[Item, Any]) -> pd.DataFrame:
    """A row for each reader and field. Corrections play no part."""
    counts: dict[tuple[str, str], list[tuple[int, ...]]] = {}
    for reader, (_, field), _, _, got, want in outcomes(view, labels):
        counts.setdefault((field, reader), []).append(
            (got == want, len(got & want), len(got), len(want))
        )
    rows = []
    for field in view.questionnaire.question_of:
        total = sum(name == field for _, name in labels)
        for reader in (r for r in view.own_readers if (field, r) in counts):
            found = np.array(counts[field, reader], int)
            measures = _measures(found, is_binary=view.questionnaire.is_yes_no(field))
            rows.append(
                [reader, field, len(found), total - len(found), *found.sum(axis=0)[1:], *measures]
            )
    return pd.DataFrame(rows, columns=COLUMNS).astype({"reader": "string", "field": "string"})


def mistakes(view: View, labels: Mapping[Item, Any]) -> pd.DataFrame:
    rows = [
        (reader, *item, answer, label)
        for reader, item, answer, label, got, want in outcomes(view, labels)
        if got != want
    ]
    return pd.DataFrame(rows, columns=["reader", "paper_id", "field", "answer", "label"])


def _measures(found: np.ndarray[Any, Any], is_binary: bool) -> list[float]:
    """Each measure with its 95% interval, from each paper's (same, hits, claimed, labelled)."""
    same, hits, claimed, labelled = found.sum(axis=0)
    counts = {
        "n_yes": [same, hits, hits, hits],
        "n": [len(found), claimed, labelled, claimed + labelled - hits],
    }
    table = with_share(pd.DataFrame(counts))[["share", "low", "high"]].to_numpy(copy=True)
    # The last is the Jaccard index, a plain share of which F1 is a rising function.
    table[3] = 2 * table[3] / (1 + table[3])
    if not is_binary and hits:
        # One paper's terms are not independent, so papers are resampled. That alone would
        # give no width where all are right, so the wider of the two intervals holds.
        weights = np.random.default_rng(0).multinomial(
            len(found), [1 / len(found)] * len(found), _RESAMPLES
        )
        _, hit, claim, label = (weights @ found).T
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = np.nanpercentile(
                [hit / claim, hit / label, 2 * hit / (claim + label)], [2.5, 97.5], axis=1
            )
        table[1:, 1], table[1:, 2] = np.minimum(table[1:, 1], low), np.maximum(table[1:, 2], high)
    return list(table.ravel())
