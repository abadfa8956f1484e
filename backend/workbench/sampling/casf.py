"""The method: a preliminary round, then a learner, a systematic sampler and a controller."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from backend.workbench.sampling.pool import Array, Pool

# An item repeats another if any two of their outputs share this much of their bigrams.
REDUNDANT = 0.5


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
