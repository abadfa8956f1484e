"""A sample's rounds, and their blinded sheets. The sheets are all the state that it has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from backend.sources.tables import column_name
from backend.sources.upload import File
from backend.workbench import casf, table
from backend.workbench.casf import Pool
from backend.workbench.table import HUMAN, METRIC, Outcome, Part, Table, format_number
from extraction.errors import UsageError
from extraction.readers.signature import digest

KEY, ROUND, SKIP = "row_id", "round", "skip"
_REMARKS = re.compile(r"_(?:note|comment|remark|explanation)s?$")

_STARTS = ("metric_moverscore", "metric_rouge1")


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


def read_sheet(source: Path | File) -> Table:
    return table.read_input(source, KEY)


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


@dataclass(frozen=True)
class Design:
    """``size`` counts items, and is about half of them by default."""

    size: int | None = None
    rounds: int = 5
    start: str | None = None
    criteria: Sequence[str] = ()
    seed: int = 0

    def counts(self, items: int) -> list[int]:
        """The items of each round."""
        size = self.size or (self.rounds * (items // (2 * self.rounds))) or max(items // 2, 1)
        if size > items:
            raise UsageError(f"the table has {items:,} items, fewer than the {size:,} asked for")
        return [len(part) for part in np.array_split(range(size), min(self.rounds, size))]

    def first_metric(self, pool: Pool) -> str:
        names = sorted(pool.metrics)
        if not self.start:
            return next((name for name in _STARTS if name in names), str(names[0]))
        if (name := METRIC + column_name(self.start).removeprefix(METRIC)) not in names:
            raise UsageError(f"there is no metric {self.start}, only {', '.join(names)}")
        return name


def choose(
    pool: Pool,
    design: Design,
    ratings: pd.DataFrame,
    is_done: pd.Series,
    fixed: dict[int, int] | None = None,
) -> list[list[int]]:
    """Each round's items, up to the first round with a row that is not done.

    Items that a sheet has ``fixed`` in a round stay there, even if earlier ratings have changed.
    """
    rounds: list[list[int]] = []
    for number, count in enumerate(design.counts(len(pool.items)), 1):
        chosen = [item for items in rounds for item in items]
        if not (count := min(count, len(pool.items) - len(chosen))):
            break
        items = [i for i, own in (fixed or {}).items() if own == number and i not in chosen]
        if len(items) < count:
            if rounds:
                proposed = casf.next_round(pool, chosen, ratings, count)
            else:
                proposed = casf.preliminary(pool, design.first_metric(pool), count)
            items += [item for item in proposed if item not in items][: count - len(items)]
        rounds.append(items)
        if not is_done[np.isin(pool.item_of, items)].all():
            break
    return rounds


def advance(pool: Pool, design: Design, returned: Sequence[Table], notes: list[str]) -> Outcome:
    """The sheet that is still to rate, with its round, or else the rated items."""
    design.first_metric(pool)
    back = collect(pool, returned)
    ratings = _ratings(pool, design, back.ratings)
    is_skipped = back.skipped.reindex(columns=ratings.columns, fill_value=False)
    is_done = (ratings.notna() | is_skipped).all(axis=1)
    rounds = choose(pool, design, ratings, is_done, back.rounds)
    round_of = {item: number for number, items in enumerate(rounds, 1) for item in items}
    numbers = pd.Series(pool.item_of, ratings.index).map(round_of)
    if unused := sorted({n for item, n in back.rounds.items() if item not in round_of}):
        notes.append(
            f"The sheet of round {unused[0]} is not used. Give every earlier round's sheet, and the"
            " same options each time."
        )
    counts, last = design.counts(len(pool.items)), len(rounds)
    waiting = ratings.index[numbers.notna() & ~is_done]
    if not len(waiting):
        return _finished(pool, ratings, numbers, notes)
    text = (
        f"Items: {len(rounds[-1]):,} of the {sum(counts):,} to rate, from {len(pool.items):,}."
        f" Outputs still to rate: {len(waiting):,}. Fill in {', '.join(ratings)} with numbers,"
        f" higher for better, or write {SKIP}."
    )
    sheet = blinded(pool, waiting, ratings.convert_dtypes(), last, design.seed)
    return Outcome(sheet, [Part(f"Round {last} of {len(counts)}", text)], notes, round=last)


def _ratings(pool: Pool, design: Design, returned: pd.DataFrame) -> pd.DataFrame:
    """The sheets' ratings, and where they have none the table's own."""
    table = pool.table
    own = [name for name in table.starting(HUMAN) if not table.has_words(name)]
    asked = [HUMAN + column_name(name).removeprefix(HUMAN) for name in design.criteria]
    names = list(dict.fromkeys(asked or list(returned) or own or [f"{HUMAN}overall"]))
    given = pd.DataFrame({n: table.numbers(n) for n in names if n in own}, table.cells.index)
    return (
        returned.reindex(columns=names).combine_first(given).loc[given.index, names].astype(float)
    )


def _finished(pool: Pool, ratings: pd.DataFrame, numbers: pd.Series, notes: list[str]) -> Outcome:
    table = pool.table.making_room([ROUND], notes).typed()
    table = table.assign(**ratings.convert_dtypes(), **{ROUND: numbers})
    table = table.assign(
        **{n: pool.metrics[n].round(6) for n in pool.metrics if n not in pool.table}
    )
    table = table[numbers.notna()].astype({ROUND: int}).sort_values(ROUND, kind="stable")
    means = ratings.loc[table.index].groupby(table["system"]).mean()
    means = means.sort_values(means.columns[0], ascending=False).map(format_number)
    words = means.rename(columns=lambda name: name.removeprefix(HUMAN)).reset_index()
    text = f"Each system's mean on the {table['item_id'].nunique():,} chosen items."
    return Outcome(table.reset_index(drop=True), [Part("Every round is rated", text, words)], notes)
