"""Choosing the items that people rate, by CASF (Ruan et al. 2024), in rounds of blinded sheets.

The sheets are all the state that a sample has.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path, PurePath
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backend.sources.tables import column_name
from backend.sources.upload import FRAME_NAME, File
from backend.workbench import table
from backend.workbench.outcome import Outcome, Part, format_number
from backend.workbench.table import HUMAN, METRIC, SKIP, TEXTS, UNSPACED, Table
from extraction.errors import UsageError
from extraction.readers.signature import digest

_ROUGES = ("rouge1", "rouge2", "rougeL")

Array = NDArray[Any]
_WORD = rf"[{UNSPACED}]|[^\s{UNSPACED}]+"

# An item repeats another if any two of their outputs share this much of their bigrams.
REDUNDANT = 0.5
KEY = "row_id"
ROUND = "round"
_REMARKS = re.compile(r"_(?:note|comment|remark|explanation)s?$")

_SHEET_COLUMNS = (KEY, ROUND, "item_id", *TEXTS)
# Where four in five ratings are at most this, a larger one is taken for a slip.
_SHORT_SCALE = 10
_LEAST_RATINGS = 5
# Two people hardly give this share of their ratings alike, but a sheet and its correction do.
_COPIED = 0.8
_STARTS = ("metric_moverscore", "metric_rouge1")


class _AnyScript:
    """A ROUGE tokeniser for any script.

    rouge-score's own tokeniser drops every letter beyond a to z.
    """

    def tokenize(self, text: str) -> list[str]:
        return re.findall(rf"[{UNSPACED}]|[^\s{UNSPACED}!-/:-@\[-`{{-~]+", text.lower())


def overlap_metrics(table: Table) -> pd.DataFrame:
    # These take a second to import.
    from rouge_score.rouge_scorer import RougeScorer
    from sacrebleu.metrics.bleu import BLEU
    from sacrebleu.metrics.chrf import CHRF

    outputs, references = table.texts("output"), table.texts("reference")
    letters = re.sub(r"[\W\d_]", "", "".join(references))
    is_latin = sum(map(str.isascii, letters)) >= 0.99 * len(letters)
    is_unspaced = len(re.findall(f"[{UNSPACED}]", letters)) > len(letters) / 2
    bleu, chrf = BLEU(effective_order=True, tokenize="char" if is_unspaced else None), CHRF()
    rouge = RougeScorer(_ROUGES, tokenizer=None if is_latin else _AnyScript())
    rows = [
        [
            *(metric.sentence_score(output, [reference]).score for metric in (bleu, chrf)),
            *(score.fmeasure for score in rouge.score(reference, output).values()),
        ]
        for output, reference in zip(outputs, references, strict=True)
    ]
    names = [METRIC + name.lower() for name in ("bleu", "chrf", *_ROUGES)]
    return pd.DataFrame(rows, outputs.index, names, dtype=float).where(references != "", axis=0)


@dataclass(frozen=True, eq=False)
class Pool:
    """The outputs to sample from, with their metric scores.

    ``table`` is sorted by item and system, and ``metrics`` has the same rows.
    """

    table: Table
    metrics: pd.DataFrame

    @classmethod
    def of(cls, table: Table, notes: list[str]) -> Self:
        table.require_filled("system")
        table.require("output")
        if (again := table.cells.duplicated(["item_id", "system"])).any():
            raise table.error(again.idxmax(), "system", "an earlier row has this item and system")
        table = Table(table.name, table.cells.sort_values(["item_id", "system"]))
        if names := [name for name in table.chosen(METRIC) if not table.has_words(name)]:
            metrics = pd.DataFrame({name: table.numbers(name) for name in names})
        elif "reference" in table:
            metrics = overlap_metrics(table)
            notes.append("The table has no metrics, so BLEU, chrF and ROUGE were computed.")
        else:
            raise UsageError(f"{table.name} needs a {METRIC} column of numbers, or references")
        if gaps := metrics.isna().sum().sum():
            notes.append(f"Missing metric values, each taken as its column's mean: {gaps:,}.")
        return cls(table, metrics.fillna(metrics.mean()).fillna(0))

    @cached_property
    def _coded(self) -> tuple[Array, pd.Index]:
        codes, names = pd.factorize(self.table.cells["item_id"])
        return codes, names

    @property
    def item_of(self) -> Array:
        """For each row, its item's number."""
        return self._coded[0]

    @property
    def items(self) -> pd.Index:
        return self._coded[1]

    def by_item(self, values: Array) -> Array:
        """The mean of the values for each item.

        Means order the items as sums do, and allow for a system that lacks an item.
        """
        return np.round(np.bincount(self.item_of, values) / np.bincount(self.item_of), 12)

    @cached_property
    def _bigrams(self) -> Any:
        from sklearn.feature_extraction.text import HashingVectorizer  # Slow to import.

        settings = {
            "token_pattern": _WORD,
            "binary": True,
            "norm": None,
            "alternate_sign": False,
        }
        hashing = HashingVectorizer(ngram_range=(2, 2), n_features=2**24, **settings)
        matrix = hashing.transform(self.table.texts("output")).tocsc()
        return matrix[:, np.flatnonzero(np.diff(matrix.indptr))].tocsr()

    @cached_property
    def _by_bigram(self) -> Any:
        return self._bigrams.T.tocsr()

    def likeness(self, item: int) -> Array:
        """For each item, the highest Dice overlap of bigrams between its outputs and this one's."""
        rows, sizes = np.flatnonzero(self.item_of == item), np.diff(self._bigrams.indptr)
        shared = (self._bigrams[rows] @ self._by_bigram).tocoo()
        dice = 2 * shared.data / (sizes[rows][shared.row] + sizes[shared.col])
        highest = np.zeros(len(self.items))
        np.maximum.at(highest, self.item_of[shared.col], dice)
        return highest


def preliminary(pool: Pool, metric: str, count: int) -> list[int]:
    order = np.argsort(pool.by_item(pool.metrics[metric].to_numpy()), kind="stable")
    return [int(bucket[0]) for bucket in _buckets(order, count)]


def next_round(pool: Pool, chosen: Sequence[int], ratings: pd.DataFrame, count: int) -> list[int]:
    """The items to rate in the next round.

    ``ratings`` has a column per criterion. Only the ratings of the ``chosen`` items are used.
    """
    predicted = predictions(pool, chosen, ratings)
    return _least_redundant(pool, chosen, open_buckets(pool, chosen, predicted, count))


def open_buckets(pool: Pool, chosen: Sequence[int], predicted: Array, count: int) -> list[Array]:
    """The items not yet chosen, sorted from predicted worst to best and cut into even buckets."""
    order = np.argsort(pool.by_item(predicted), kind="stable")
    return _buckets(order[~np.isin(order, chosen)], count)


def _buckets(order: Array, count: int) -> list[Array]:
    return np.split(order, np.arange(1, count) * len(order) // count)


def predictions(pool: Pool, chosen: Sequence[int], ratings: pd.DataFrame) -> Array:
    """Each row's predicted quality, from a learner fitted on all the ratings so far."""
    from sklearn.ensemble import GradientBoostingRegressor  # Slow to import.

    rated = ratings[np.isin(pool.item_of, chosen)].dropna(how="all")
    if len(rated) < 2:
        return np.zeros(len(ratings))
    target = ((rated - rated.mean()) / rated.std(ddof=0)).sum(axis=1)
    learner = GradientBoostingRegressor(n_estimators=200, max_depth=4, random_state=2)
    learner.fit(pool.metrics.loc[rated.index].to_numpy(), target)
    return np.asarray(learner.predict(pool.metrics.to_numpy()))


def _least_redundant(pool: Pool, chosen: Sequence[int], buckets: list[Array]) -> list[int]:
    """One item per bucket: the most central that repeats nothing chosen, else the least similar.

    Taking the first of each would make a sample worse than the whole, and the more so the smaller
    it is.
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


class Returned(NamedTuple):
    """The ratings and skips in the sheets that raters returned.

    Both frames have the pool's rows. ``rounds`` has each item's round, by its number.
    """

    ratings: pd.DataFrame
    skipped: pd.DataFrame
    rounds: dict[int, int]


def row_ids(pool: Pool) -> pd.Series:
    """An opaque id for each row.

    It starts with a letter, so that no spreadsheet reads it as a number.
    """
    rows = zip(*map(pool.table.texts, ("item_id", "system", "output")), strict=True)
    ids = [f"r{digest(item, system, output.split())[:12]}" for item, system, output in rows]
    return pd.Series(ids, pool.table.cells.index, dtype="string")


def blinded(
    pool: Pool, rows: pd.Index, ratings: pd.DataFrame, number: int, seed: int
) -> pd.DataFrame:
    """A rating sheet that hides the systems.

    Items are in random order, each with its outputs together and shuffled.
    """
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


def rounds_of(sheet: Table) -> pd.Series:
    """The round of each row of a returned sheet. Raises UsageError."""
    sheet.require_filled(ROUND)
    numbers = sheet.numbers(ROUND)
    if (is_wrong := ~((numbers >= 1) & (numbers % 1 == 0))).any():
        raise sheet.error(is_wrong.idxmax(), ROUND, "it takes a whole number from 1")
    return numbers.astype(int)


def check_names(sheets: Sequence[Table]) -> None:
    names = [sheet.name for sheet in sheets]
    if twice := [name for name in names if names.count(name) > 1 and name != FRAME_NAME]:
        raise _same_name(twice[0])


def note_unused(rounds: set[int], notes: list[str]) -> None:
    """Adds a note on the returned rounds that do not follow from the earlier ones."""
    if rounds:
        notes.append(
            f"The sheet of round {min(rounds)} is not used. Give every earlier round's sheet, and"
            " the same options each time."
        )


def note_sizes(rounds: list[list[int]], counts: list[int], notes: list[str]) -> None:
    """Adds a note if a returned round is larger than the options now make it."""
    if any(len(items) > count for items, count in zip(rounds, counts, strict=False)):
        notes.append(
            "The rated rounds are larger than these options make them. Give the same --size and"
            " --rounds each time."
        )


def collect(pool: Pool, sheets: Sequence[Table], design: "Design", notes: list[str]) -> Returned:
    """Reads the ratings from returned sheets. Several ratings of one output are averaged."""
    _check_sheets(sheets, design, notes)
    places = pd.Series(np.arange(len(pool.table)), row_ids(pool))
    index, rounds = pool.table.cells.index, dict[int, int]()
    ratings, skips = [pd.DataFrame(index=index)], [pd.DataFrame(index=index)]
    checked: list[tuple[Table, pd.DataFrame]] = []
    for sheet in sheets:
        found, numbers = sheet.cells[KEY].str.lower().map(places), rounds_of(sheet)
        for row, place in found.items():
            if pd.isna(place):
                raise sheet.error(
                    row, KEY, f"no row of {pool.table.name} has it; was that changed?"
                )
            if rounds.setdefault(int(pool.item_of[int(place)]), int(numbers[row])) != numbers[row]:
                raise sheet.error(row, ROUND, "another row has this item in another round")
        cells = sheet.cells[[name for name in sheet.starting(HUMAN) if not _REMARKS.search(name)]]
        skipped = cells.map(str.lower) == SKIP
        rated = Table(sheet.name, cells.mask(skipped, ""))
        values = pd.DataFrame({column: rated.numbers(column) for column in cells}, cells.index)
        checked.append((sheet, values))
        ratings.append(values.set_axis(index[found.to_numpy(int)]))
        skips.append(skipped.astype(float).set_axis(index[found.to_numpy(int)]))
    _check_copies(checked)
    _check_scale(checked, design.scale, notes)
    if twice := int((pd.concat(ratings).groupby(level=0).count() > 1).any(axis=1).sum()):
        notes.append(
            f"Outputs that are rated in several sheets: {twice:,}. Their ratings are averaged, as"
            " those of different people. If a sheet corrects another, give only the corrected one."
        )
    merged, marks = (pd.concat(p).groupby(level=0).mean().loc[index] for p in (ratings, skips))
    return Returned(merged, marks > 0, rounds)


def _check_sheets(sheets: Sequence[Table], design: "Design", notes: list[str]) -> None:
    """Raises UsageError for sheets that cannot be told apart, or whose ratings would be lost."""
    check_names(sheets)
    asked = design.columns
    for sheet in sheets:
        filled = [c for c in sheet.cells if c in sheet and c not in _SHEET_COLUMNS]
        filled = [c for c in filled if not _REMARKS.search(f"_{c}")]
        used = [c for c in filled if c.startswith(HUMAN) and (not asked or c in asked)]
        unused = [column for column in filled if column not in used]
        renamed = [c for c in unused if not c.startswith(HUMAN) and not sheet.has_words(c)]
        if (renamed := [c for c in renamed if c != "annotator"]) and not used:
            wanted = " or ".join(asked) or f"{HUMAN}CRITERION"
            raise UsageError(f"{sheet.name} has ratings only in {renamed[0]}; name it {wanted}")
        if unused:
            notes.append(f"Columns of {sheet.name} that are not used: {', '.join(unused)}.")
    rated = {tuple(sorted(c for c in s.chosen(HUMAN) if not _REMARKS.search(c))) for s in sheets}
    if len(rated - {()}) > 1:
        listed = "; ".join(", ".join(columns) for columns in sorted(rated - {()}))
        notes.append(f"The sheets rate different columns ({listed}). Was one renamed?")


def _same_name(name: str) -> UsageError:
    return UsageError(
        f"two sheets are named {name}. If one corrects the other, give only that one; if they are"
        " two people's, name them differently"
    )


def _check_copies(sheets: list[tuple[Table, pd.DataFrame]]) -> None:
    """Raises UsageError for sheets of one name in two folders that differ in only a few ratings."""
    for (first, one), (second, other) in combinations(sheets, 2):
        if (name := PurePath(first.name).name) == PurePath(second.name).name != FRAME_NAME:
            ours = one.groupby(first.cells[KEY]).first()
            gaps = (ours - other.groupby(second.cells[KEY]).first()).stack().dropna()
            if _COPIED <= (gaps == 0).mean() < 1:
                raise _same_name(name)


def _check_scale(
    sheets: list[tuple[Table, pd.DataFrame]], scale: tuple[float, float] | None, notes: list[str]
) -> None:
    """Raises UsageError for a rating off the scale. Without one, for a stray large one.

    Ratings with a zero may be counts of errors, which have a long tail, so they get only a note.
    """
    for sheet, values in sheets:
        for column in values:
            others = pd.concat([own[column] for _, own in sheets if column in own]).dropna()
            is_short = len(others) >= _LEAST_RATINGS and (others <= _SHORT_SCALE).mean() >= 0.8
            low, high = scale or (-np.inf, _SHORT_SCALE if is_short else np.inf)
            given = values[column].dropna()
            if not len(wrong := given[~given.between(low, high)]):
                continue
            reason = (
                f"is outside the scale from {low:g} to {high:g}"
                if scale
                else "is far above the other ratings; if it is right, give the scale (--scale)"
            )
            error = sheet.error(wrong.index[0], column, f"{wrong.iloc[0]:g} {reason}")
            if scale or others.min() >= 1:
                raise error
            notes.append(f"{error}.")


@dataclass(frozen=True)
class Design:
    """The settings of a sample. ``size`` counts items, and is about half of them by default."""

    size: int | None = None
    rounds: int = 5
    start: str | None = None
    criteria: Sequence[str] = ()
    seed: int = 0
    scale: tuple[float, float] | None = None

    @property
    def columns(self) -> list[str]:
        """The columns of the criteria that were asked for."""
        return [HUMAN + column_name(name).removeprefix(HUMAN) for name in self.criteria]

    def counts(self, items: int) -> list[int]:
        """The number of items in each round."""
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
                proposed = next_round(pool, chosen, ratings, count)
            else:
                proposed = preliminary(pool, design.first_metric(pool), count)
            items += [item for item in proposed if item not in items][: count - len(items)]
        rounds.append(items)
        if not is_done[np.isin(pool.item_of, items)].all():
            break
    return rounds


def advance(pool: Pool, design: Design, returned: Sequence[Table], notes: list[str]) -> Outcome:
    """The sheet that is still to rate, with its round, or else the rated items."""
    design.first_metric(pool)
    back = collect(pool, returned, design, notes)
    ratings = _ratings(pool, design, back.ratings)
    is_skipped = back.skipped.reindex(columns=ratings.columns, fill_value=False)
    is_done = (ratings.notna() | is_skipped).all(axis=1)
    rounds = choose(pool, design, ratings, is_done, back.rounds)
    round_of = {item: number for number, items in enumerate(rounds, 1) for item in items}
    numbers = pd.Series(pool.item_of, ratings.index).map(round_of)
    note_unused({n for item, n in back.rounds.items() if item not in round_of}, notes)
    counts, last = design.counts(len(pool.items)), len(rounds)
    note_sizes(rounds, counts, notes)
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
    names = list(dict.fromkeys(design.columns or list(returned) or own or [f"{HUMAN}overall"]))
    given = pd.DataFrame({n: table.numbers(n) for n in names if n in own}, table.cells.index)
    if design.scale:
        _check_scale([(table, given)], design.scale, [])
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
