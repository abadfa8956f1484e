"""One figure of a validation, which is a row of its table, and its bootstrap interval."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from backend.analysis import statistics
from backend.analysis.statistics import Measure
from backend.workbench.table import METRIC, PAIR_ITEMS

# What a figure is computed over.
OUTPUT = "output"
ITEM = "item"
SYSTEM = "system"
MAJORITY = "majority"
# The baselines: minus an output's length, and its length.
SHORTNESS = "shortness"
LENGTH = "length"
BASELINES = (SHORTNESS, LENGTH)
# With fewer, nearly every resample repeats the same few groups.
LEAST_GROUPS = 5


class Figure(NamedTuple):
    """A statistic's value on ``n`` outputs, ratings or systems from so many ``items``.

    ``against`` names the other metric of a test between two.
    """

    level: str
    statistic: str
    value: float
    low: float = np.nan
    high: float = np.nan
    n: int = 0
    items: int = 0
    vs_length: str | None = None
    against: str | None = None


@dataclass
class Estimate:
    """Statistics with their bootstrap draws, which have a row per resample.

    ``fewer`` has the ``n`` and ``items`` of a statistic that skips some.
    """

    values: dict[str, float]
    draws: pd.DataFrame
    n: int
    items: int
    fewer: dict[str, tuple[int, int]] = field(default_factory=dict)

    def figures(self, level: str) -> Iterator[Figure]:
        for name, value in self.values.items():
            low, high = self.draws[name].quantile([0.025, 0.975])
            n, items = self.fewer.get(name, (self.n, self.items))
            yield Figure(level, name, value, low, high, n, items)


@dataclass(frozen=True)
class Bootstrap:
    """Resamples whole groups of rows. It adds to ``notes`` if there are too few."""

    resamples: int
    seed: int
    notes: list[str]

    def estimate(self, measure: Measure, rows: pd.DataFrame, n: int | None = None) -> Estimate:
        """``rows`` are those that the measure counts, with their ``item_id`` and ``group``.

        Rows that name the two texts of a pair are resampled by those.
        """
        values = measure(np.arange(len(rows)))
        pairs = rows.filter(PAIR_ITEMS)
        units = rows["group"].nunique()
        units = units if pairs.empty else min(units, pairs.stack().nunique())
        count = self.resamples if units >= LEAST_GROUPS else 0
        if self.resamples and not count:
            self.notes.append(
                f"Intervals are left out where there are under {LEAST_GROUPS} items or groups."
            )
        if pairs.empty:
            draws = map(measure, statistics.resamples(rows["group"], count, self.seed))
            frame = pd.DataFrame(draws, columns=list(values), dtype=float)
        else:
            frame = statistics.pair_bootstrap(measure, pairs, count, self.seed)
        return Estimate(values, frame, len(rows) if n is None else n, rows["item_id"].nunique())


def shown_name(metric: str) -> str:
    return f"{metric} (baseline)" if metric in BASELINES else metric.removeprefix(METRIC)
