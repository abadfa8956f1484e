"""Two attempts to beat CASF. Both led on the development sets, and neither on the test sets."""

from collections import Counter

import numpy as np
import pandas as pd

from backend.workbench import sampling
from backend.workbench.sampling import Array, Pool


def balanced(pool: Pool, start: str, ratings: pd.DataFrame, counts: list[int]) -> list[int]:
    """CASF, but each bucket gives the item that keeps the systems' gaps nearest to those on all."""
    chosen = sampling.preliminary(pool, start, counts[0])
    for count in counts[1:]:
        predicted = sampling.predictions(pool, chosen, ratings)
        buckets, gaps = (
            sampling.open_buckets(pool, chosen, predicted, count),
            _gaps(pool, predicted),
        )
        picks = [int(bucket[len(bucket) // 2]) for bucket in buckets]
        drift = gaps[[*chosen, *picks]].sum(axis=0)
        for place, bucket in 3 * list(enumerate(buckets)):
            drift -= gaps[picks[place]]
            picks[place] = int(bucket[((drift + gaps[bucket]) ** 2).sum(axis=1).argmin()])
            drift += gaps[picks[place]]
        chosen += picks
    return chosen


def _gaps(pool: Pool, predicted: Array) -> Array:
    """For each item and system: how much better than usual it does there, against the others."""
    places = pd.MultiIndex.from_arrays([pool.item_of, pool.table.cells["system"]])
    scores = pd.Series(predicted, places).unstack()
    scores = scores.sub(scores.mean(axis=1), axis=0)
    return np.asarray((scores - scores.mean()).fillna(0))


def contrast(pool: Pool, size: int) -> Array:
    """The items with the most words that only one of two outputs has."""

    def mean_difference(outputs: pd.Series) -> float:
        words = Counter(word for text in outputs for word in set(text.lower().split()))
        return sum(2 * n * (len(outputs) - n) for n in words.values()) / len(outputs) ** 2

    differences = pool.table.texts("output").groupby(pool.item_of).apply(mean_difference)
    return np.argsort(-differences.to_numpy(), kind="stable")[:size]
