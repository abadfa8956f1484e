"""The items to choose from. Nothing depends on the order of the table's rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backend.workbench.sampling.overlap import overlap_metrics
from backend.workbench.table import METRIC, UNSPACED, Table
from extraction.errors import UsageError

Array = NDArray[Any]
_WORD = rf"[{UNSPACED}]|[^\s{UNSPACED}]+"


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
