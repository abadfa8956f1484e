"""The workbench's input: a user's table of outputs, ratings and scores."""

import random
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from backend.sources.tables import column_name, path_of, read_table, read_text
from backend.sources.upload import File
from backend.sources.values import parse_decimal
from extraction.errors import UsageError

HUMAN = "human_"
METRIC = "metric_"
# Of a row that is a sentence or a pair: the item that it comes from.
PARENT = "parent_id"
# Of a row that is a pair of any two texts: the items that they come from, and their labels.
PAIR_ITEMS = ["item_a", "item_b"]
PAIR_LABELS = ["label_a", "label_b"]
# The system of a file that names none.
ANY_SYSTEM = "all"
# The rubric whose criteria a table's columns are named after.
RUBRIC = "rubric_signature"
# Stands in for the outputs in a table that may not hold them.
OUTPUT_WORDS = "output_words"
# What a rater writes in place of an answer.
SKIP = "skip"
# A pair's label where neither output is better.
TIE = "tie"
MAX_ROWS = 200_000
TEXTS = ("source", "output", "reference")
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "-")
# Thai, Lao, Japanese and Chinese, as ranges for a pattern.
UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"
TRUTH = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}
_NAMES = (
    *("item_id", PARENT, "system", "explanation", "sentence", "output_a", "output_b"),
    *(*TEXTS, *PAIR_ITEMS, *PAIR_LABELS),
)
_WORD_COUNTS = {"output": OUTPUT_WORDS, "output_a": "words_a", "output_b": "words_b"}
_VALUES_SHOWN = 8
_DECIMAL_COMMA = re.compile(r"[-+−]?(?:\d*,(?:\d{1,2}|\d{4,})|0,\d+)")


@dataclass(frozen=True, eq=False)
class Table:
    """A user's table of outputs or ratings.

    ``cells`` has text only. Its index is each row's number in the file.
    """

    name: str
    cells: pd.DataFrame

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, column: str) -> bool:
        """Whether the column is there, with anything in it."""
        return column in self.cells and bool((self.cells[column] != "").any())

    def where(self, kept: Any) -> Self:
        return replace(self, cells=self.cells[kept])

    def matching(self, conditions: Iterable[str]) -> Self:
        """The rows that meet conditions such as split=test. Of one column's, any will do."""
        wanted: dict[str, set[str]] = {}
        for condition in conditions:
            name, equals, value = condition.partition("=")
            if not equals:
                raise UsageError(f"a condition is COLUMN=VALUE, such as split=test; not {name!r}")
            self.require(column := column_name(name))
            if label_of(value) not in set(self.cells[column].drop_duplicates().map(label_of)):
                known = ", ".join(self.cells[column].unique()[:_VALUES_SHOWN])[:200]
                raise UsageError(
                    f"no row of {self.name} has {condition}; its values include {known}"
                )
            wanted.setdefault(column, set()).add(label_of(value))
        table = self
        for column, values in wanted.items():
            table = table.where(table.cells[column].map(label_of).isin(values))
        if not len(table):
            raise UsageError(f"no row of {self.name} meets all the conditions")
        return table

    def with_scores(self, other: "Table", notes: list[str]) -> Self:
        """The table with another's metric columns, matched by item and system."""
        keys = [key for key in ("item_id", "system") if key in self and key in other]
        if (self.texts("system") == ANY_SYSTEM).all():
            keys = ["item_id"]
        if not (names := other.chosen(METRIC)):
            raise UsageError(f"{other.name} has no filled column that starts with {METRIC}")
        names += [
            name for name in other.cells if name.endswith(("_ab", "_ba")) and name not in names
        ]
        scores = other.cells[[*keys, *names]].drop_duplicates()
        if (again := scores.duplicated(keys)).any():
            message = f"an earlier row has this {' and '.join(keys)}, with other scores"
            raise other.error(again.idxmax(), keys[-1], message)
        cells = self.making_room(names, notes).cells.drop(columns=names, errors="ignore")
        cells = cells.join(scores.set_index(keys), on=keys)
        if cells[names[0]].isna().all():
            raise UsageError(f"{other.name} has no {' and '.join(keys)} that {self.name} has")
        return replace(self, cells=cells.fillna(""))

    def without_human_outputs(self, notes: list[str]) -> Self:
        """The table without the rows marked ``is_human``.

        A human translation that is also the reference would flatter every metric.
        """
        if "is_human" not in self:
            return self
        is_human = self.numbers("is_human") == 1
        if is_human.any():
            notes.append(f"Left out: {is_human.sum():,} rows marked is_human.")
        return self.where(~is_human)

    def require(self, *columns: str) -> None:
        if missing := [column for column in columns if column not in self]:
            raise UsageError(
                f"{self.name} needs a filled column {missing[0]}; it has {', '.join(self.cells)}"
            )

    def require_filled(self, *columns: str) -> None:
        self.require(*columns)
        for column in columns:
            if len(blank := self.cells.index[self.cells[column] == ""]):
                raise self.error(blank[0], column, "it is empty")

    def error(self, row: int, column: str, message: str) -> UsageError:
        return UsageError(f"{self.name}, row {row}, column {column}: {message}")

    def starting(self, prefix: str) -> list[str]:
        return [column for column in self.cells if column.startswith(prefix)]

    def chosen(self, prefix: str, wanted: Iterable[str] = ()) -> list[str]:
        """The named columns, with or without their prefix. By default, all that have it."""
        found = []
        for name in map(column_name, wanted):
            found.append(prefix + name if prefix + name in self else name)
            self.require(found[-1])
        return list(dict.fromkeys(found)) or [c for c in self.starting(prefix) if c in self]

    def texts(self, column: str) -> pd.Series:
        """A column's texts without error marks, or empty ones if there is no such column.

        A source or reference that is written once for an item fills all of its rows.
        """
        if column not in self.cells:
            return pd.Series("", self.cells.index, dtype="str")
        texts = self.cells[column].map(unmarked)
        if column in ("source", "reference") and (texts == "").any():
            by_item = texts.mask(texts == "").groupby(self.cells["item_id"])
            return by_item.transform("first").where(by_item.transform("nunique") == 1, texts)
        return texts

    def lengths(self, column: str = "output") -> pd.Series:
        """Each text's length, from the text or else from a column of word counts.

        A blank text has no length, since it may only have been withheld.
        """
        texts = self.texts(column)
        if column == "output" and RUBRIC in self and "sentence" in self:
            pairs = zip(self.texts("sentence"), texts, strict=True)
            texts[:] = [part if is_part(part, whole) else whole for part, whole in pairs]
        lengths = word_counts(texts).where(texts != "")
        counts = _WORD_COUNTS[column]
        return lengths.fillna(self.numbers(counts)) if counts in self else lengths

    @property
    def parent_column(self) -> str | None:
        """The column of the items that the rows are parts of, in a table of a rubric's answers."""
        return PARENT if PARENT in self and RUBRIC in self else None

    @property
    def has_drawn_pairs(self) -> bool:
        """Whether the rows are a rubric's pairs of any two texts, and so share their texts."""
        return all(column in self for column in (RUBRIC, *PAIR_ITEMS))

    def groups(self, column: str | None) -> pd.Series:
        """Each row's group: the rows that depend on each other, and are resampled together."""
        name = column_name(column or self.parent_column or "item_id")
        self.require_filled(name)
        groups = self.cells[name]
        if (is_apart := groups != groups.groupby(self.cells["item_id"]).transform("first")).any():
            raise self.error(is_apart.idxmax(), name, "another row has this item in another group")
        return groups

    def labels(self, column: str) -> pd.Series:
        """A column's labels, normalised for letter case and the kind of space."""
        labels = self.cells[column].map(label_of)
        return labels.mask(self.cells[column].str.lower().isin(MISSING))

    def has_words(self, column: str) -> bool:
        """Whether the column holds word labels. A word among many numbers is taken for a typo."""
        cells = self.cells[column].str.lower()
        cells = cells[~cells.isin(MISSING)]
        is_word = cells.str.contains(r"[^\W\de]|^e") & ~cells.isin(TRUTH)
        return bool(is_word.any() and (is_word.mean() > 0.5 or cells.isin(TRUTH).any()))

    def numbers(self, column: str) -> pd.Series:
        """A column as numbers, with NaN for a missing value and 1 for yes.

        Raises UsageError with a bad cell's place.
        """
        cells = self.cells[column].str.lower()
        if cells.str.fullmatch(_DECIMAL_COMMA).any():  # That settles what 1,250 means here.
            cells = cells.str.replace(",", ".")
        values = dict.fromkeys(MISSING, np.nan)
        for row, cell in cells[~cells.isin(MISSING)].drop_duplicates().items():
            try:
                values[cell] = parse_decimal("it", TRUTH.get(cell) or cell.removesuffix("."))
            except UsageError as error:
                raise self.error(row, column, str(error)) from error
        return cells.map(values).astype(float)

    def scores(self, prefix: str, notes: list[str]) -> dict[str, pd.Series]:
        """The columns of numbers that have the prefix. One with a bad cell is passed over."""
        found: dict[str, pd.Series] = {}
        for name in self.chosen(prefix):
            try:
                found |= {} if self.has_words(name) else {name: self.numbers(name)}
            except UsageError as error:
                notes.append(f"Not compared: {error}.")
        return found

    def making_room(self, columns: Iterable[str], notes: list[str]) -> Self:
        """The table with any columns of these names renamed, so that a result overwrites none."""
        cells = self.cells
        for name in filter(self.__contains__, columns):
            free = f"{name}_earlier"
            while free in cells:
                free += "_earlier"
            cells = cells.rename(columns={name: free})
            notes.append(f"The table's own {name} is kept as {free}.")
        return replace(self, cells=cells)

    def sample(self, rows: int | None, seed: int) -> Self:
        """Random whole items, as many as it takes to reach ``rows``."""
        sizes = self.cells["item_id"].value_counts()
        if not rows or rows >= len(self):
            return self
        sizes = sizes[random.Random(int(seed)).sample(sorted(sizes.index), len(sizes))]
        return self.where(self.cells["item_id"].isin(sizes.index[sizes.cumsum() - sizes < rows]))

    def typed(self) -> pd.DataFrame:
        """The table for export, with numeric columns converted and the rest as written."""
        frame = self.cells.astype("string").replace("", pd.NA)
        for column in frame.columns.difference(_NAMES):
            is_score = column.startswith((HUMAN, METRIC))
            if frame[column].str.fullmatch(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?").all() or (
                is_score and not frame[column].str.lower().isin(TRUTH).any()
            ):
                with suppress(UsageError):
                    numbers = self.numbers(column).convert_dtypes()
                    # Sections 3.1 and 3.10 are names, which numbers would merge.
                    if is_score or numbers.nunique() == frame[column].nunique():
                        frame[column] = numbers
        return frame


def unmarked(text: str) -> str:
    """The text without the tags around a rater's errors, which the next rater must not see."""
    return text.replace("<v>", "").replace("</v>", "")


def is_part(part: str, whole: str) -> bool:
    """Whether a text is in another, however either is spaced."""
    return bool(part) and "".join(part.split()) in "".join(whole.split())


def label_of(written: str) -> str:
    return re.sub(r"[\s_]+", "_", written.strip().casefold())


def read_input(
    source: Path | File, key: str = "item_id", synonyms: Mapping[str, str] | None = None
) -> Table:
    """A user's table of outputs or ratings. Raises UsageError."""
    path, rows = path_of(source), read_table(source, [key], synonyms, only_one=True)
    check_rows(path, len(rows))
    cells = pd.DataFrame([row.cells for row in rows], [row.number for row in rows], dtype="str")
    for column in cells.columns.intersection(["item_id", "system", "annotator"]):
        cells[column] = cells[column].str.normalize("NFC")
    table = Table(str(path), cells)
    table.require_filled(key)
    for column in ("system", "annotator"):
        _check_spellings(table, column)
    return table


def check_rows(origin: object, count: int) -> None:
    if not 0 < count <= MAX_ROWS:
        raise UsageError(f"{origin} has {count:,} rows; a table takes 1 to {MAX_ROWS:,}")


def from_lines(source: Path | File, column: str) -> Table:
    """A text file as a table, with an item for each line."""
    lines = enumerate(re.split(r"\r\n?|\n", read_text(source)), 1)
    texts = pd.Series({number: line.strip() for number, line in lines if line.strip()}, dtype="str")
    check_rows(path_of(source), len(texts))
    return Table(
        str(path_of(source)), pd.DataFrame({"item_id": texts.index.astype("str"), column: texts})
    )


def from_frame(name: str, frame: pd.DataFrame) -> Table:
    """A tool's result as another tool's input."""
    cells = frame.astype("string").fillna("").astype("str")
    return Table(name, cells.set_axis(range(2, len(cells) + 2)))


def _check_spellings(table: Table, column: str) -> None:
    """Raises UsageError if two names in the column differ only in case or a final full stop.

    A typo in one cell would otherwise add a system to the ranking.
    """
    first: dict[str, str] = {}
    for row, name in table.texts(column).drop_duplicates().items():
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if first.setdefault(plain, name) != name:
            message = f"“{name}” looks like “{first[plain]}”; spell them alike, or more differently"
            raise table.error(row, column, message)


def word_counts(outputs: pd.Series) -> pd.Series:
    """Each output's length in words, or in characters for a script written without spaces."""
    words, characters = outputs.str.split().str.len(), outputs.str.len()
    is_unspaced = outputs.str.count(f"[{UNSPACED}]").sum() > characters.sum() / 2
    return (characters if is_unspaced else words).astype(float)
