"""The alternative annotator test (Calderon et al. 2025): could the judge replace an annotator?

Each annotator is left out in turn, and competes with the judge at matching the other annotators.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from backend.analysis.statistics import Array
from backend.workbench.validation.ratings import Ratings

WINNING_RATE = "Alt-test winning rate"
ADVANTAGE = "Alt-test advantage"
# The strictest of the authors' allowances, which is for crowd workers.
DEFAULT_EPSILON = 0.1
LEAST_OUTPUTS = 30
PASS = 0.5
_FALSE_DISCOVERY_RATE = 0.05
# How likely a larger study must be to settle a question, and the sizes that are tried.
POWER = 0.8
GROWTHS = (1.25, 1.5, 2, 3, 5, 10, 20)
_TRIALS = 200


class AltTest(NamedTuple):
    """The test's result. ``annotators`` has a row for each one who was tested.

    A judge that fails would probably pass on ``growth`` times as many outputs, unless that is None.
    """

    annotators: pd.DataFrame
    outputs: int
    growth: float | None

    @property
    def winning_rate(self) -> float:
        return float(self.annotators["judge_wins"].mean())

    @property
    def advantage(self) -> float:
        return float(self.annotators["advantage"].mean())

    @property
    def passes(self) -> bool:
        return self.winning_rate >= PASS


def run(ratings: Ratings, epsilon: float, seed: int) -> AltTest | None:
    """The test, or None if no annotator has enough outputs in common with others."""
    leads = _leads(ratings)
    tested = leads.loc[:, leads.count() >= LEAST_OUTPUTS]
    if tested.empty:
        return None
    p = _p_values(tested.count(), tested.sum(), (tested**2).sum(), epsilon)
    annotators = pd.DataFrame(
        {
            "outputs": tested.count(),
            "advantage": (tested <= 0).sum() / tested.count(),
            "annotator_lead": tested.mean(),
            "p": p,
            "judge_wins": _rejected(p),
        }
    )
    result = AltTest(annotators.reset_index(), len(tested.dropna(how="all")), None)
    if result.passes:
        return result
    return result._replace(growth=_growth_to_pass(tested.dropna(how="all"), epsilon, seed))


def _leads(ratings: Ratings) -> pd.DataFrame:
    """By output and annotator: 1 if the annotator is nearer the others than the judge, -1 or 0."""
    named = ratings.rows["annotator"] != ""
    rows = ratings.rows[~(named & ratings.rows.duplicated(["output", "annotator"]))]
    rows = rows[rows["output"].duplicated(keep=False)]
    human, judge, by_output = rows["human"], rows["metric"], rows.groupby("output")["human"]
    if ratings.are_words:
        votes = rows.groupby(["output", "human"]).size()
        own, judges = (
            votes.reindex(pd.MultiIndex.from_arrays([rows["output"], labels]), fill_value=0)
            for labels in (human, judge)
        )
        gap = own.to_numpy() - 1 - (judges.to_numpy() - (human == judge))
    else:
        # Whoever is nearer the others' mean has the smaller root mean squared difference.
        others = (by_output.transform("sum") - human) / (by_output.transform("size") - 1)
        gap = ((judge - others).abs() - (human - others).abs()).round(9)
    leads = rows.assign(lead=np.sign(gap).astype(float))[rows["annotator"] != ""]
    return leads.pivot(index="output", columns="annotator", values="lead")


def _p_values(counts: Array, sums: Array, squares: Array, epsilon: float) -> Array:
    """One-sided t-tests of whether the mean lead is below epsilon. A constant one gives 0 or 1."""
    counts, sums, squares = (np.asarray(part, float) for part in (counts, sums, squares))
    with np.errstate(divide="ignore", invalid="ignore"):
        means = sums / counts
        errors = np.sqrt((squares - sums * means) / (counts - 1) / counts)
        p = stats.t.cdf((means - epsilon) / errors, counts - 1)
    return np.where(errors > 0, p, np.where(means < epsilon, 0.0, 1.0))


def _rejected(p: Array) -> Array:
    adjusted = stats.false_discovery_control(p, axis=-1, method="by")
    return np.reshape(adjusted, p.shape) <= _FALSE_DISCOVERY_RATE


def _growth_to_pass(leads: pd.DataFrame, epsilon: float, seed: int) -> float | None:
    """The smallest multiple of the outputs at which most resampled studies pass."""
    patterns = leads.value_counts(dropna=False, normalize=True)
    values = patterns.index.to_frame().to_numpy(float)
    parts = (~np.isnan(values), np.nan_to_num(values), np.nan_to_num(values) ** 2)
    chance = np.random.default_rng(seed)
    for growth in GROWTHS:
        drawn = chance.multinomial(round(growth * len(leads)), patterns, _TRIALS).astype(float)
        counts, sums, squares = (drawn @ part for part in parts)
        rates = _rejected(_p_values(counts, sums, squares, epsilon)).mean(axis=1)
        if (rates >= PASS).mean() >= POWER:
            return growth
    return None
