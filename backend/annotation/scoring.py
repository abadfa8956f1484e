"""Readers' accuracy against labels, and agreement among readers or annotators."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from backend.analysis.shares import method_shares, with_share
from backend.analysis.statistics import krippendorff_alpha
from backend.annotation.samples import Item, Votes
from backend.records.filters import Filters
from backend.records.selection import Papers
from backend.records.view import View
from extraction.readers.ensemble import VOTE
from extraction.readers.model.reader import VERIFIED
from extraction.schema import NO, YES

MEASURES = ("agreement", "precision", "recall", "f1")
ACCURACY_COLUMNS = [
    *("reader", "field", "n", "n_unanswered", "hits", "claimed", "labelled"),
    *(measure + end for measure in MEASURES for end in ("", "_low", "_high")),
]
_RESAMPLES = 2000

ALL = "all"
AGREEMENT_COLUMNS = ["field", "first", "second", "n", "agreement", "kappa", "alpha"]
# These are made from other readers' answers, so they would inflate the agreement of all.
_DERIVED = (VOTE, VERIFIED, "study", "study:vote", "study:verified")


def answers_of(papers: Papers, fields: Iterable[str]) -> dict[Item, Any]:
    """The papers' answers in the form of labels, without failed or unasked questions."""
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
    """Each reader's answer beside the label, for every labelled item that it answered.

    Yields (reader, item, answer, label, the answer as a set, the label as a set).
    """
    ids, fields = {paper_id for paper_id, _ in labels}, {field for _, field in labels}
    for reader in view.catalogue.readers:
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
    """A table of accuracy against the labels, by reader and field. Corrections are ignored."""
    counts: dict[tuple[str, str], list[tuple[int, ...]]] = {}
    for reader, (_, field), _, _, got, want in outcomes(view, labels):
        counts.setdefault((field, reader), []).append(
            (got == want, len(got & want), len(got), len(want))
        )
    rows = []
    for field in view.questionnaire.question_of:
        total = sum(name == field for _, name in labels)
        for reader in (r for r in view.catalogue.readers if (field, r) in counts):
            found = np.array(counts[field, reader], int)
            measures = _measures(found, is_binary=view.questionnaire.is_yes_no(field))
            rows.append(
                [reader, field, len(found), total - len(found), *found.sum(axis=0)[1:], *measures]
            )
    return pd.DataFrame(rows, columns=ACCURACY_COLUMNS).astype(
        {"reader": "string", "field": "string"}
    )


def mistakes(view: View, labels: Mapping[Item, Any]) -> pd.DataFrame:
    rows = [
        (reader, *item, answer, label)
        for reader, item, answer, label, got, want in outcomes(view, labels)
        if got != want
    ]
    return pd.DataFrame(rows, columns=["reader", "paper_id", "field", "answer", "label"])


def f1_with_interval(found: np.ndarray[Any, Any], is_binary: bool) -> list[float]:
    return list(map(float, _measures(found, is_binary)[-3:]))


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


def between_annotators(labels: Votes) -> pd.DataFrame:
    """A table of agreement between annotators, on their own labels before any resolution."""
    own = {name: labels.by(name) for name in labels.annotators}
    tables = {
        field: pd.DataFrame(
            {
                name: {p: v for (p, f), v in found.items() if f == field}
                for name, found in own.items()
            }
        )
        for field in labels.questionnaire.questions
    }
    return _agreement_table(tables, labels.annotators)


def between_readers(view: View, papers: Papers) -> pd.DataFrame:
    own = _own_answers(view, papers)
    tables = {
        field: pd.DataFrame({reader: found.column(field) for reader, found in own.items()})
        for field in view.questionnaire.questions
    }
    return _agreement_table(tables, [reader for reader in own if reader not in _DERIVED])


def yes_rates(view: View, papers: Papers) -> pd.DataFrame:
    """How often each reader says yes."""
    questions = list(filter(view.questionnaire.is_yes_no, view.questionnaire.questions))
    tables = [
        method_shares(p, methods=questions).assign(reader=r)
        for r, p in _own_answers(view, papers).items()
    ]
    return (
        pd.concat(tables, ignore_index=True).rename(columns={"method": "field"})
        if tables
        else pd.DataFrame()
    )


def _own_answers(view: View, papers: Papers) -> dict[str, Papers]:
    """Each reader's uncorrected answers for these papers, unless it is set aside.

    Every reader's records have the same papers in the same rows.
    """
    return {
        reader: view.question_answers(reader).where(papers.rows)
        for reader in view.catalogue.readers
        if not view.standing.is_set_aside(reader)
    }


def _agreement_table(
    tables: Mapping[str, pd.DataFrame], independent: Sequence[str]
) -> pd.DataFrame:
    """Agreement between raters for each field.

    Each of ``tables`` has a row per paper and a column per rater.
    """
    rows: list[tuple[Any, ...]] = []
    for field, table in tables.items():
        codes = pd.factorize(table.to_numpy(object).ravel())[0].reshape(table.shape)
        ratings = pd.DataFrame(np.where(codes < 0, np.nan, codes), columns=table.columns)
        for first, second in combinations(table.columns, 2):
            if len(both := ratings[[first, second]].dropna()):
                same = (both[first] == both[second]).mean()
                rows.append((field, first, second, len(both), same, _kappa(both), _alpha(both)))
        together = ratings[list(independent)].dropna(thresh=2).dropna(axis=1, how="all")
        if together.shape[1] > 2:
            same = (together.min(axis=1) == together.max(axis=1)).mean()
            rows.append((field, ALL, ALL, len(together), same, np.nan, _alpha(together)))
    return pd.DataFrame(rows, columns=AGREEMENT_COLUMNS).astype(
        dict.fromkeys(AGREEMENT_COLUMNS[:3], "string")
    )


def _varies(ratings: pd.DataFrame) -> bool:
    """Whether the ratings differ at all. If not, agreement beyond chance is undefined."""
    return bool(ratings.min(axis=None) != ratings.max(axis=None))


def _kappa(pair: pd.DataFrame) -> float:
    from sklearn.metrics import cohen_kappa_score  # Slow to import.

    return float(cohen_kappa_score(*pair.to_numpy(int).T)) if _varies(pair) else np.nan


def _alpha(ratings: pd.DataFrame) -> float:
    return krippendorff_alpha(ratings.to_numpy(float).T)
