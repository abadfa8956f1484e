"""Blinded sheets to rate, and reading them back. They are all the state that a sample has."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from backend.workbench import table as tables
from backend.workbench.sampling.pool import Pool
from backend.workbench.table import HUMAN, Table
from extraction.readers.signature import digest

KEY, ROUND, SKIP = "row_id", "round", "skip"
_REMARKS = re.compile(r"_(?:note|comment|remark|explanation)s?$")


class Returned(NamedTuple):
    """Both frames have the pool's rows. ``rounds`` has each item's round, by its number."""

    ratings: pd.DataFrame
    skipped: pd.DataFrame
    rounds: dict[int, int]


def row_ids(pool: Pool) -> pd.Series:
    """The letter keeps a spreadsheet from reading one as a number."""
    rows = zip(*map(pool.table.texts, ("item_id", "system", "output")), strict=True)
    ids = [f"r{digest(item, system, output.split())[:12]}" for item, system, output in rows]
    return pd.Series(ids, pool.table.cells.index, dtype="string")


def blinded(
    pool: Pool, rows: pd.Index, ratings: pd.DataFrame, number: int, seed: int
) -> pd.DataFrame:
    """Items in random order, each with its outputs together and in an order of its own."""
    shown = [column for column in ("source", "reference", "output") if column in pool.table]
    texts = pd.DataFrame({column: pool.table.texts(column) for column in ("item_id", *shown)})
    sheet = pd.concat([row_ids(pool).rename(KEY), texts.astype("string"), ratings], axis=1).loc[
        rows
    ]
    sheet.insert(1, ROUND, number)
    order = sheet[["item_id", KEY]].map(lambda name: digest(seed, name))
    return sheet.loc[order.sort_values(["item_id", KEY]).index].reset_index(drop=True)


def read_sheet(path: Path, content: bytes | None = None) -> Table:
    return tables.read(path, content, KEY)


def collect(pool: Pool, sheets: Sequence[Table]) -> Returned:
    """Several people's ratings of one output are averaged."""
    places = pd.Series(np.arange(len(pool.table)), row_ids(pool))
    index, rounds = pool.table.cells.index, dict[int, int]()
    ratings, skips = [pd.DataFrame(index=index)], [pd.DataFrame(index=index)]
    for sheet in sheets:
        sheet.require_filled(ROUND)
        found, numbers = sheet.cells[KEY].str.lower().map(places), sheet.numbers(ROUND)
        for row, place in found.items():
            if pd.isna(place):
                raise sheet.error(
                    row, KEY, f"no row of {pool.table.name} has it; was that changed?"
                )
            if not (numbers[row] >= 1 and numbers[row] % 1 == 0):
                raise sheet.error(row, ROUND, "it takes a whole number from 1")
            if rounds.setdefault(int(pool.item_of[int(place)]), int(numbers[row])) != numbers[row]:
                raise sheet.error(row, ROUND, "another row has this item in another round")
        cells = sheet.cells[[name for name in sheet.starting(HUMAN) if not _REMARKS.search(name)]]
        skipped = cells.map(str.lower) == SKIP
        rated = Table(sheet.name, cells.mask(skipped, ""))
        values = pd.DataFrame({column: rated.numbers(column) for column in cells}, cells.index)
        ratings.append(values.set_axis(index[found.to_numpy(int)]))
        skips.append(skipped.astype(float).set_axis(index[found.to_numpy(int)]))
    merged, marks = (pd.concat(p).groupby(level=0).mean().loc[index] for p in (ratings, skips))
    return Returned(merged, marks > 0, rounds)
