"""The permutation test of whether one metric agrees with people better than another."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

from backend.analysis.statistics import LEAST, Array, tau_b
from backend.workbench.validation.figures import OUTPUT, Figure
from backend.workbench.validation.ratings import Ratings

GAP = "Gap to the best"
P_VALUE = "Permutation p"


def test(best: Ratings, other: Ratings, rounds: int, seed: int) -> list[Figure]:
    """The best metric's lead on the rows that both score, and its one-sided p-value.

    The lead is in tau-b for scores, and in balanced accuracy for categories. Each round swaps the
    two metrics on a random half of the outputs, or of the groups if those are larger than items.
    """
    shared = best.rows.index.intersection(other.rows.index)
    best = best.where(best.rows.index.isin(shared))
    other = best.scored_by(other.rows["metric"])
    if len(best.outputs) < LEAST:
        return []
    statistic: Callable[[Array, Array], float]
    if best.are_categories:
        rows, statistic = best.rows, np.dot
        a, b = ((own.rows["metric"] == rows["human"]).to_numpy() for own in (best, other))
        sizes = rows.groupby("human")["human"].transform("size")
        human = 1 / (sizes * rows["human"].nunique()).to_numpy()
    else:
        rows, statistic = best.outputs.reset_index(), tau_b
        if min(own.outputs["metric"].nunique() for own in (best, other)) < 2:
            return []
        a, b = (stats.zscore(own.outputs["metric"].to_numpy()) for own in (best, other))
        human = rows["human"].to_numpy()
    has_groups = rows["group"].nunique() < rows["item_id"].nunique()
    blocks, names = pd.factorize(rows["group" if has_groups else "output"], sort=True)

    def gap(is_swapped: Array) -> float:
        first, second = np.where(is_swapped, b, a), np.where(is_swapped, a, b)
        return round(float(statistic(first, human) - statistic(second, human)), 12)

    observed, chance = gap(np.zeros(len(rows), bool)), np.random.default_rng(seed)
    reached = sum(gap(chance.random(len(names))[blocks] < 0.5) >= observed for _ in range(rounds))
    counts = {"n": len(rows), "items": rows["item_id"].nunique()}
    return [
        Figure(OUTPUT, GAP, observed, **counts),
        Figure(OUTPUT, P_VALUE, (reached + 1) / (rounds + 1), **counts),
    ]
