"""Correlations and agreement between two columns, and resampling them by item."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

Array = NDArray[Any]
Figures = dict[str, float]
# From the positions of some rows, repeats included, to each statistic's value.
Measure = Callable[[Array], Figures]
PEARSON = "Pearson r"
SPEARMAN = "Spearman ρ"
KENDALL = "Kendall τ"
CORRELATIONS = (PEARSON, SPEARMAN, KENDALL)
KAPPA = "Cohen's κ"
WEIGHTED_KAPPA = "Weighted κ"
ALPHA = "Krippendorff's α"
AGREEMENT = "Agreement"
BALANCED = "Balanced accuracy"
LEAST = 3


def _varies(*columns: Array) -> bool:
    return all(len(column) > 1 and column.min() != column.max() for column in columns)


def tau_b(x: Any, y: Any) -> float:
    """Kendall's τ-b over the pairs that have both values."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    both = ~np.isnan(x + y)
    return float(stats.kendalltau(x[both], y[both])[0]) if _varies(x[both], y[both]) else np.nan


def correlations(x: Array, y: Array, names: Sequence[str] = CORRELATIONS) -> Measure:
    # Sorted once, so that a resample needs only to count.
    codes = [np.unique(column, return_inverse=True)[1] for column in (x, y)]

    def measure(rows: Array) -> Figures:
        a, b = (column[rows] for column in codes)
        if len(rows) < LEAST or not _varies(a, b):
            return dict.fromkeys(names, np.nan)
        formulas: dict[str, Callable[[], float]] = {
            PEARSON: lambda: np.corrcoef(x[rows], y[rows])[0, 1],
            SPEARMAN: lambda: np.corrcoef(_ranks(a), _ranks(b))[0, 1],
            KENDALL: lambda: stats.kendalltau(a, b, method="asymptotic")[0],
        }
        return {name: formulas[name]() for name in names}

    return measure


def _ranks(codes: Array) -> Array:
    counts = np.bincount(codes)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[codes])


def by_system(x: Array, y: Array, systems: Array) -> Measure:
    """Correlations of the systems' means."""

    def measure(rows: Array) -> Figures:
        counts = np.bincount(systems[rows])
        sums = (np.bincount(systems[rows], column[rows]) for column in (x, y))
        # Rounded, so that the order of adding cannot break a tie.
        a, b = (np.round(total[counts > 0] / counts[counts > 0], 12) for total in sums)
        return correlations(a, b)(np.arange(len(a)))

    return measure


def agreement(x: Array, y: Array, is_ordered: bool) -> Measure:
    """Raw agreement, kappa, alpha, and the balanced accuracy of ``x`` if ``y`` is the truth.

    Both hold labels as small whole numbers from 0.
    """
    from sklearn.metrics import cohen_kappa_score  # Slow to import.

    size = max(x.max(), y.max()) + 1
    cells = np.divmod(np.arange(size**2), size)
    weights = {KAPPA: None, **({WEIGHTED_KAPPA: "quadratic"} if is_ordered and size > 2 else {})}

    def measure(rows: Array) -> Figures:
        pair = np.array([x[rows], y[rows]])
        figures = {AGREEMENT: float(np.mean(pair[0] == pair[1]))}
        if not _varies(pair.ravel()):
            return figures | dict.fromkeys([*weights, ALPHA, BALANCED], np.nan)
        counts = np.bincount(pair[0] * size + pair[1], minlength=size**2)
        for name, kind in weights.items():
            figures[name] = cohen_kappa_score(*cells, weights=kind, sample_weight=counts)
        table = counts.reshape(size, size)
        is_given = (totals := table.sum(axis=0)) > 0
        recalls = table.diagonal()[is_given] / totals[is_given]
        return figures | {ALPHA: krippendorff_alpha(pair, is_ordered), BALANCED: recalls.mean()}

    return measure


def krippendorff_alpha(ratings: Array, is_ordered: bool = False) -> float:
    """Krippendorff's alpha, nominal or ordinal. A row is a rater, and NaN a missing rating.

    SciPy, statsmodels and scikit-learn lack it, and the krippendorff package is GPL.
    """
    values = np.unique(ratings[~np.isnan(ratings)])
    counts = (ratings[..., np.newaxis] == values).sum(axis=0)  # By item and value.
    counts = counts[counts.sum(axis=1) > 1]
    totals = counts.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return np.nan
    ranks = np.cumsum(totals) - totals / 2
    distances = np.subtract.outer(ranks, ranks) ** 2 if is_ordered else 1 - np.eye(len(values))
    observed = (counts / (counts.sum(axis=1, keepdims=True) - 1)).T @ counts
    expected = np.outer(totals, totals) / (totals.sum() - 1)
    return float(1 - (observed * distances).sum() / (expected * distances).sum())


def interval_alpha(ratings: pd.Series, items: pd.Series) -> float:
    """Krippendorff's alpha for numbers on an interval scale. ``items`` says what each rates."""
    sizes = ratings.groupby(items).transform("size")
    ratings, items, sizes = (column[sizes > 1] for column in (ratings, items, sizes))
    if not _varies(ratings.to_numpy()):
        return np.nan
    within = (ratings - ratings.groupby(items).transform("mean")) ** 2 * sizes / (sizes - 1)
    return float(1 - within.mean() / ratings.var())


def resamples(items: pd.Series, count: int, seed: int) -> Iterator[Array]:
    """Bootstrap samples of row indices.

    An item's rows are not independent, so they are drawn together.
    """
    codes, names = pd.factorize(items, sort=True)
    chance = np.random.default_rng(seed)
    for _ in range(count):
        drawn = np.bincount(chance.integers(len(names), size=len(names)), minlength=len(names))
        yield np.repeat(np.arange(len(codes)), drawn[codes])


def pair_bootstrap(measure: Measure, pairs: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """A measure's bootstrap draws, for pairs that share members. ``pairs`` names each row's two.

    Resampling the members counts each pair's own noise three times (Owen 2007). So the draws are
    scaled to their variance less twice that from resampling the pairs, and to no less than that.
    There must be at least ``LEAST`` rows.
    """
    codes, names = pd.factorize(pairs.to_numpy().ravel(), sort=True)
    (a, b), values = codes.reshape(-1, 2).T, pd.Series(measure(np.arange(len(pairs))))
    by_member, by_pair = (
        pd.DataFrame(map(measure, samples), columns=values.index, dtype=float)
        for samples in (
            islice(_member_resamples(a, b, len(names), seed), count),
            resamples(pd.Series(a * len(names) + b), count, seed),
        )
    )
    variance = np.maximum(by_member.var() - 2 * by_pair.var(), by_pair.var())
    scale = np.sqrt(variance / by_member.var()).fillna(1).clip(upper=1)
    return values + (by_member - values) * scale


def _member_resamples(a: Array, b: Array, members: int, seed: int) -> Iterator[Array]:
    """Endless samples in which a row stands once for each way to make it from the drawn members."""
    chance = np.random.default_rng(seed)
    while True:
        drawn = np.bincount(chance.integers(members, size=members), minlength=members)
        if len(rows := np.repeat(np.arange(len(a)), drawn[a] * drawn[b])) >= LEAST:
            yield rows
