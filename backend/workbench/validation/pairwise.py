"""Whether a metric orders two outputs of one item, or two systems, as people do."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from backend.analysis.statistics import KENDALL, Array, Figures, Measure

ACCURACY = "Pairwise accuracy"
CALIBRATED = "Pairwise accuracy, calibrated"
ALL_TIES = "Pairwise accuracy of tying all"
THRESHOLD = "Tie threshold"
SOFT_ACCURACY = "Soft pairwise accuracy"
MAX_PAIRS = 5_000_000
MAX_SYSTEMS = 100
_FLIPS = 1000
_FLIPS_AT_ONCE = 100
# Differences are rounded, so that the order of adding cannot break a tie.
_DECIMALS = 9


class WithinItems(NamedTuple):
    """``items`` has a row per item with several outputs, and a column per statistic."""

    items: pd.DataFrame
    threshold: float

    def measure(self) -> Measure:
        """Each statistic's mean over items. An item where either side is constant has no tau."""
        names = [KENDALL, ACCURACY, CALIBRATED, ALL_TIES]
        values = self.items[names].to_numpy()

        def measure(rows: Array) -> Figures:
            with np.errstate(invalid="ignore"):
                means = np.nansum(values[rows], axis=0) / (~np.isnan(values[rows])).sum(axis=0)
            return dict(zip(names, means, strict=True))

        return measure


def count_pairs(outputs: pd.DataFrame) -> int:
    sizes = outputs["item_id"].value_counts()
    return int((sizes * (sizes - 1) // 2).sum())


def within_items(outputs: pd.DataFrame) -> WithinItems:
    """Kendall's tau-b and the pairwise accuracy with ties (Deutsch et al. 2023) of each item."""
    outputs = outputs[outputs["item_id"].duplicated(keep=False)].sort_values("item_id")
    item_of, _ = pd.factorize(outputs["item_id"])
    first, second = _pairs(np.bincount(item_of))
    item = item_of[first]
    metric, human = (
        np.round(values[first] - values[second], _DECIMALS)
        for values in (outputs["metric"].to_numpy(), outputs["human"].to_numpy())
    )
    sizes, order = np.bincount(item), np.sign(metric) * np.sign(human)
    threshold = _best_threshold(abs(metric), (human == 0) * 1.0 - (order > 0), 1 / sizes[item])

    def accuracy(gap: float) -> Array:
        is_right = np.where(abs(metric) <= gap, human == 0, order > 0)
        return np.bincount(item, is_right) / sizes

    with np.errstate(invalid="ignore"):
        untied = np.bincount(item, metric != 0) * np.bincount(item, human != 0)
        tau = np.bincount(item, order) / np.sqrt(untied)
    figures = {
        KENDALL: tau,
        ACCURACY: accuracy(0),
        CALIBRATED: accuracy(threshold),
        ALL_TIES: accuracy(np.inf),
    }
    items = outputs.drop_duplicates("item_id")[["item_id", "group"]]
    return WithinItems(items.assign(outputs=np.bincount(item_of), **figures), threshold)


def _pairs(sizes: Array) -> tuple[Array, Array]:
    """The positions of every two rows within consecutive runs of these sizes."""
    starts = np.cumsum(sizes) - sizes
    first, second = (
        np.concatenate(
            [
                np.add.outer(starts[sizes == size], np.triu_indices(size, 1)[side]).ravel()
                for size in np.unique(sizes)
            ]
        )
        for side in (0, 1)
    )
    return first, second


def _best_threshold(gaps: Array, gains: Array, weights: Array) -> float:
    """The gap up to which calling pairs a tie gains the most accuracy."""
    thresholds, places = np.unique(np.append(gaps, 0), return_inverse=True)
    totals = np.cumsum(np.bincount(places[:-1], gains * weights, len(thresholds)))
    return float(thresholds[totals.round(_DECIMALS).argmax()])


def soft_accuracy(outputs: pd.DataFrame, seed: int) -> float:
    """Soft pairwise accuracy (Thompson et al. 2024), on the items that each two systems share.

    It is 1 if the metric is exactly as sure as the people are of which system is better.
    """
    first, second = np.triu_indices(outputs["system"].nunique(), 1)
    p_values = []
    for side in ("metric", "human"):
        scores = outputs.pivot_table(side, "item_id", "system").to_numpy()
        gaps = scores[:, first] - scores[:, second]
        gaps = np.nan_to_num(gaps[:, ~np.isnan(gaps).all(axis=0)])
        chance, reached = np.random.default_rng(seed), []
        for _ in range(_FLIPS // _FLIPS_AT_ONCE):
            flipped = chance.integers(2, size=(_FLIPS_AT_ONCE, len(gaps))).astype(float)
            reached.append(np.round(flipped @ gaps, _DECIMALS) <= 0)
        p_values.append(np.concatenate(reached).mean(axis=0))
    return float(1 - abs(p_values[0] - p_values[1]).mean())
