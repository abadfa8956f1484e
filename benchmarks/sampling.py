"""How well each way of choosing half the items keeps the ranking of systems.

Run as ``python -m benchmarks.sampling [test|development]``. The score is Kendall's tau-b between
the systems' mean ratings on the chosen items and on all, averaged over starting metrics and then
over criteria. Choices of design were made on the development sets alone: random parts of three
MQM sets that are not among the seven test sets.
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from backend.analysis.statistics import tau_b
from backend.workbench import sampling
from backend.workbench import table as tables
from backend.workbench.sampling import Array, Pool
from backend.workbench.table import read_input
from benchmarks import samplers
from training.reference import SHARED

_RANDOM_SUBSETS = 1000
_PARTS = 20
_ITEMS_A_PART = 100


def _tables(split: str) -> Iterator[tuple[str, tables.Table]]:
    for path in sorted((SHARED / "methods" / ("casf" if split == "test" else "mqm")).glob("*.gz")):
        name, table = path.name.partition(".")[0], read_input(path).without_human_outputs([])
        if split == "test":
            yield name, table
        else:
            rows = _ITEMS_A_PART * table.cells["system"].nunique()
            yield from ((name, table.sample(rows, seed)) for seed in range(_PARTS))


def _replay(table: tables.Table) -> dict[str, Array]:
    """By method, a row for each start or random subset, and a column for each criterion."""
    pool = Pool.of(table, [])
    ratings = pd.DataFrame({name: pool.table.numbers(name) for name in table.chosen(tables.HUMAN)})
    is_done = pd.Series(True, ratings.index)

    def means(items: Array) -> pd.DataFrame:
        rows = np.isin(pool.item_of, items)
        return ratings[rows].groupby(pool.table.cells["system"][rows]).mean().round(12)

    def taus(items: Array) -> list[float]:
        part = means(items)
        return [tau_b(part[name], whole[name]) for name in ratings]

    whole, chance = means(np.arange(len(pool.items))), np.random.default_rng(0)
    counts, starts = sampling.Design().counts(len(pool.items)), list(pool.metrics)
    size = sum(counts)
    found: dict[str, list[Any]] = {
        "random": [chance.permutation(len(pool.items))[:size] for _ in range(_RANDOM_SUBSETS)],
        "casf": [
            np.concatenate(sampling.choose(pool, sampling.Design(start=start), ratings, is_done))
            for start in starts
        ],
        "balanced": [samplers.balanced(pool, start, ratings, counts) for start in starts],
        "contrast": [samplers.contrast(pool, size)],
    }
    return {name: np.nan_to_num([*map(taus, subsets)]) for name, subsets in found.items()}


def main(split: str = "test") -> None:
    names, sets = zip(*_tables(split), strict=True)
    with ProcessPoolExecutor() as workers:
        results = list(workers.map(_replay, sets))
    table = pd.concat(
        pd.DataFrame({method: taus.mean(axis=0) for method, taus in result.items()}).assign(
            set=name
        )
        for name, result in zip(names, results, strict=True)
    )
    means = table.groupby("set").mean()
    means.loc[f"all {len(table)} criteria"] = table.drop(columns="set").mean()
    print(means.round(3).to_string())
    # What the last line would be if each start were a random subset instead.
    chance = np.random.default_rng(0)
    luck = sum(
        r["random"]
        .sum(axis=1)[chance.integers(_RANDOM_SUBSETS, size=(10_000, len(r["casf"])))]
        .mean(axis=1)
        for r in results
    ) / len(table)
    print(
        "95% of as many random subsets average {:.3f} to {:.3f}".format(
            *np.quantile(luck, [0.025, 0.975])
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
