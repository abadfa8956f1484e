"""CASF (Ruan et al. 2024): choosing the items that people rate, from their metric scores."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backend.workbench.table import METRIC, UNSPACED, Table
from extraction.errors import UsageError

_ROUGES = ("rouge1", "rouge2", "rougeL")

Array = NDArray[Any]
_WORD = rf"[{UNSPACED}]|[^\s{UNSPACED}]+"

# An item repeats another if any two of their outputs share this much of their bigrams.
REDUNDANT = 0.5


class _AnyScript:
    """rouge-score's own tokeniser drops every letter beyond a to z."""

    def tokenize(self, text: str) -> list[str]:
        return re.findall(rf"[{UNSPACED}]|[^\s{UNSPACED}!-/:-@\[-`{{-~]+", text.lower())


def overlap_metrics(table: Table) -> pd.DataFrame:
    # These take a second to import.
    from rouge_score.rouge_scorer import RougeScorer
    from sacrebleu.metrics.bleu import BLEU
    from sacrebleu.metrics.chrf import CHRF

    outputs, references = table.texts("output"), table.texts("reference")
    letters = re.sub(r"[\W\d_]", "", "".join(references))
    is_latin = sum(map(str.isascii, letters)) >= 0.99 * len(letters)
    is_unspaced = len(re.findall(f"[{UNSPACED}]", letters)) > len(letters) / 2
    bleu, chrf = BLEU(effective_order=True, tokenize="char" if is_unspaced else None), CHRF()
    rouge = RougeScorer(_ROUGES, tokenizer=None if is_latin else _AnyScript())
    rows = [
        [
            *(metric.sentence_score(output, [reference]).score for metric in (bleu, chrf)),
            *(score.fmeasure for score in rouge.score(reference, output).values()),
        ]
        for output, reference in zip(outputs, references, strict=True)
    ]
    names = [METRIC + name.lower() for name in ("bleu", "chrf", *_ROUGES)]
    return pd.DataFrame(rows, outputs.index, names, dtype=float).where(references != "", axis=0)


@dataclass(frozen=True, eq=False)
class Pool:
    """``table`` is sorted by item and system, and ``metrics`` has the same rows."""

    table: Table
    metrics: pd.DataFrame

    @classmethod
    def of(cls, table: Table, notes: list[str]) -> Self:
        table.require_filled("system")
        table.require("output")
        if (again := table.cells.duplicated(["item_id", "system"])).any():
            raise table.error(again.idxmax(), "system", "an earlier row has this item and system")
        table = Table(table.name, table.cells.sort_values(["item_id", "system"]))
        if names := [name for name in table.chosen(METRIC) if not table.has_words(name)]:
            metrics = pd.DataFrame({name: table.numbers(name) for name in names})
        elif "reference" in table:
            metrics = overlap_metrics(table)
            notes.append("The table has no metrics, so BLEU, chrF and ROUGE were computed.")
        else:
            raise UsageError(f"{table.name} needs a {METRIC} column of numbers, or references")
        if gaps := metrics.isna().sum().sum():
            notes.append(f"Missing metric values, each taken as its column's mean: {gaps:,}.")
        return cls(table, metrics.fillna(metrics.mean()).fillna(0))

    @cached_property
    def _coded(self) -> tuple[Array, pd.Index]:
        codes, names = pd.factorize(self.table.cells["item_id"])
        return codes, names

    @property
    def item_of(self) -> Array:
        """For each row, its item's number."""
        return self._coded[0]

    @property
    def items(self) -> pd.Index:
        return self._coded[1]

    def by_item(self, values: Array) -> Array:
        """Means, which order the items as sums do and allow for a system that lacks one."""
        return np.round(np.bincount(self.item_of, values) / np.bincount(self.item_of), 12)

    @cached_property
    def _bigrams(self) -> Any:
        from sklearn.feature_extraction.text import HashingVectorizer  # Slow to import.

        settings = {
            "token_pattern": _WORD,
            "binary": True,
            "norm": None,
            "alternate_sign": False,
        }
        hashing = HashingVectorizer(ngram_range=(2, 2), n_features=2**24, **settings)
        matrix = hashing.transform(self.table.texts("output")).tocsc()
        return matrix[:, np.flatnonzero(np.diff(matrix.indptr))].tocsr()

    @cached_property
    def _by_bigram(self) -> Any:
        return self._bigrams.T.tocsr()

    def likeness(self, item: int) -> Array:
        """For each item, the highest Dice overlap of bigrams between its outputs and this one's."""
        rows, sizes = np.flatnonzero(self.item_of == item), np.diff(self._bigrams.indptr)
        shared = (self._bigrams[rows] @ self._by_bigram).tocoo()
        dice = 2 * shared.data / (sizes[rows][shared.row] + sizes[shared.col])
        highest = np.zeros(len(self.items))
        np.maximum.at(highest, self.item_of[shared.col], dice)
        return highest


def preliminary(pool: Pool, metric: str, count: int) -> list[int]:
    order = np.argsort(pool.by_item(pool.metrics[metric].to_numpy()), kind="stable")
    return [int(bucket[0]) for bucket in _buckets(order, count)]


def next_round(pool: Pool, chosen: Sequence[int], ratings: pd.DataFrame, count: int) -> list[int]:
    """``ratings`` has a column a criterion. Only those of the ``chosen`` items are looked at."""
    predicted = predictions(pool, chosen, ratings)
    return _least_redundant(pool, chosen, open_buckets(pool, chosen, predicted, count))


def open_buckets(pool: Pool, chosen: Sequence[int], predicted: Array, count: int) -> list[Array]:
    """The items that are left, from the worst to the best, cut evenly."""
    order = np.argsort(pool.by_item(predicted), kind="stable")
    return _buckets(order[~np.isin(order, chosen)], count)


def _buckets(order: Array, count: int) -> list[Array]:
    return np.split(order, np.arange(1, count) * len(order) // count)


def predictions(pool: Pool, chosen: Sequence[int], ratings: pd.DataFrame) -> Array:
    """The learner is fitted anew on all that is rated so far."""
    from sklearn.ensemble import GradientBoostingRegressor  # Slow to import.

    rated = ratings[np.isin(pool.item_of, chosen)].dropna(how="all")
    if len(rated) < 2:
        return np.zeros(len(ratings))
    target = ((rated - rated.mean()) / rated.std(ddof=0)).sum(axis=1)
    learner = GradientBoostingRegressor(n_estimators=200, max_depth=4, random_state=2)
    learner.fit(pool.metrics.loc[rated.index].to_numpy(), target)
    return np.asarray(learner.predict(pool.metrics.to_numpy()))


def _least_redundant(pool: Pool, chosen: Sequence[int], buckets: list[Array]) -> list[int]:
    """Of each bucket, the most central item that repeats nothing chosen, else the least repetitive.

    The first of each would make a sample worse than the whole, and the more so the smaller it is.
    """
    likeness = np.zeros(len(pool.items))
    for item in chosen:
        likeness = np.maximum(likeness, pool.likeness(item))
    picks = []
    for ranked in buckets:
        bucket = ranked[
            np.argsort(abs(np.arange(len(ranked)) - (len(ranked) - 1) / 2), kind="stable")
        ]
        picks.append(
            int(bucket[np.where(likeness[bucket] < REDUNDANT, 0, likeness[bucket]).argmin()])
        )
        likeness = np.maximum(likeness, pool.likeness(picks[-1]))
    return picks
