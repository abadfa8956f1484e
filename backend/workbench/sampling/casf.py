"""The method: a preliminary round, then a learner, a systematic sampler and a controller."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from backend.workbench.sampling.pool import Array, Pool

Method = Literal["casf", "balanced", "contrast"]
# An item repeats another if any two of their outputs share this much of their bigrams.
REDUNDANT = 0.5


def preliminary(pool: Pool, metric: str, count: int) -> list[int]:
    order = np.argsort(pool.by_item(pool.metrics[metric].to_numpy()), kind="stable")
    return [int(bucket[0]) for bucket in _buckets(order, count)]


def most_different(pool: Pool, chosen: Sequence[int], count: int) -> list[int]:
    """No part of CASF. An item on which all systems say the same cannot tell them apart."""
    order = np.argsort(-pool.contrast, kind="stable")
    return [int(item) for item in order[~np.isin(order, chosen)][:count]]


def next_round(
    pool: Pool, chosen: Sequence[int], ratings: pd.DataFrame, count: int, method: Method = "casf"
) -> list[int]:
    """``ratings`` has a column a criterion. Only those of the ``chosen`` items are looked at."""
    predicted = _predictions(pool, chosen, ratings)
    order = np.argsort(pool.by_item(predicted), kind="stable")
    buckets = _buckets(order[~np.isin(order, chosen)], count)
    if method == "balanced":
        return _balanced(pool, chosen, buckets, predicted)
    return _least_redundant(pool, chosen, buckets)


def _buckets(order: Array, count: int) -> list[Array]:
    return np.split(order, np.arange(1, count) * len(order) // count)


def _predictions(pool: Pool, chosen: Sequence[int], ratings: pd.DataFrame) -> Array:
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
    """Of each bucket, the first item that repeats nothing chosen, else the least repetitive."""
    likeness = np.zeros(len(pool.items))
    for item in chosen:
        likeness = np.maximum(likeness, pool.likeness(item))
    picks = []
    for bucket in buckets:
        picks.append(
            int(bucket[np.where(likeness[bucket] < REDUNDANT, 0, likeness[bucket]).argmin()])
        )
        likeness = np.maximum(likeness, pool.likeness(picks[-1]))
    return picks


def _balanced(
    pool: Pool, chosen: Sequence[int], buckets: list[Array], predicted: Array
) -> list[int]:
    """Of each bucket, the item that keeps the systems' gaps nearest to those on all items."""
    gaps = _gaps(pool, predicted)
    picks = [int(bucket[len(bucket) // 2]) for bucket in buckets]
    drift = gaps[[*chosen, *picks]].sum(axis=0)
    for _ in range(3):
        for place, bucket in enumerate(buckets):
            drift -= gaps[picks[place]]
            picks[place] = int(bucket[((drift + gaps[bucket]) ** 2).sum(axis=1).argmin()])
            drift += gaps[picks[place]]
    return picks


def _gaps(pool: Pool, predicted: Array) -> Array:
    """For each item and system: how much better than usual it does there, against the others."""
    scores = pd.Series(
        predicted, pd.MultiIndex.from_arrays([pool.item_of, pool.system_of])
    ).unstack()
    scores = scores.sub(scores.mean(axis=1), axis=0)
    return np.asarray((scores - scores.mean()).fillna(0))
