"""Where a sample stands: the rounds that are rated, and the next sheet or the final table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from backend.sources.tabular import column_name
from backend.workbench.outcome import Outcome, Part, figure
from backend.workbench.sampling import casf, sheets
from backend.workbench.sampling.pool import Pool
from backend.workbench.table import HUMAN, METRIC, Table
from extraction.errors import UsageError

_STARTS = ("metric_moverscore", "metric_rouge1")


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


class Standing(NamedTuple):
    """``number`` is the round whose sheet is ``outcome.table``, or None when all are rated."""

    number: int | None
    outcome: Outcome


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


def advance(pool: Pool, design: Design, returned: Sequence[Table], notes: list[str]) -> Standing:
    design.first_metric(pool)
    back = sheets.collect(pool, returned)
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
        return Standing(None, _finished(pool, ratings, numbers, notes))
    text = (
        f"Items: {len(rounds[-1]):,} of the {sum(counts):,} to rate, from {len(pool.items):,}."
        f" Outputs still to rate: {len(waiting):,}. Fill in {', '.join(ratings)} with numbers,"
        f" higher for better, or write {sheets.SKIP}."
    )
    sheet = sheets.blinded(pool, waiting, ratings.convert_dtypes(), last, design.seed)
    return Standing(last, Outcome(sheet, [Part(f"Round {last} of {len(counts)}", text)], notes))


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
    table = pool.table.making_room([sheets.ROUND], notes).typed()
    table = table.assign(**ratings.convert_dtypes(), **{sheets.ROUND: numbers})
    table = table.assign(
        **{n: pool.metrics[n].round(6) for n in pool.metrics if n not in pool.table}
    )
    table = (
        table[numbers.notna()].astype({sheets.ROUND: int}).sort_values(sheets.ROUND, kind="stable")
    )
    means = ratings.loc[table.index].groupby(table["system"]).mean()
    means = means.sort_values(means.columns[0], ascending=False).map(figure)
    words = means.rename(columns=lambda name: name.removeprefix(HUMAN)).reset_index()
    text = f"Each system's mean on the {table['item_id'].nunique():,} chosen items."
    return Outcome(table.reset_index(drop=True), [Part("Every round is rated", text, words)], notes)
