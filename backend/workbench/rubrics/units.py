"""What a rubric asks about in a table: its outputs, their sentences, and pairs of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, Self

import pandas as pd

from backend.workbench.rubrics.rubric import Criterion, Rubric
from backend.workbench.table import MAX_ROWS, PARENT, Table, is_part
from extraction.documents.sentences import sentence_spans
from extraction.errors import UsageError

PAIR_COLUMNS = ("output_a", "output_b")
MAX_QUESTIONS = MAX_ROWS
_USUAL_TEXTS = {"source": "Source", "reference": "Reference", "output": "Output"}
# A line ends a sentence, and so does a full stop of Chinese or Japanese.
_LINE = re.compile(r"[^\n。！？]+[。！？]*[”」』]?")
# The splitter of papers does not know these titles.
_TITLE = re.compile(r"\b(?:Mr|Mrs|Ms|Mx|Mt|Capt|Col|Gen|Lt|Sgt|Rev|Sen|Gov)\.$")


class Unit(NamedTuple):
    """An output, a sentence or a pair. ``rows`` are the table's rows that it is of.

    ``context`` has the other texts to show, by column. A sentence has its ``number``, from 1.
    """

    kind: str
    rows: tuple[int, ...]
    context: dict[str, str]
    outputs: tuple[str, ...]
    sentence: str = ""
    number: int = 0


class Question(NamedTuple):
    """A criterion's name, and the place in ``Units.units`` of what it is asked about."""

    unit: int
    criterion: str


@dataclass(frozen=True, eq=False)
class Units:
    """A table's units under a rubric.

    ``same_as`` has, for each row, the first row with its output, as when each annotator has a row.
    The rows of a table that ``is_split`` are already sentences or pairs.
    """

    table: Table
    rubric: Rubric
    units: list[Unit]
    same_as: pd.Series
    is_split: bool

    @classmethod
    def of(cls, table: Table, rubric: Rubric, notes: list[str]) -> Self:
        """Raises UsageError if the table has nothing to ask a criterion about, or too much."""
        is_split = ("pair" in rubric.units and PAIR_COLUMNS[1] in table) or (
            "sentence" in rubric.units and "sentence" in table
        )
        # A pair's outputs are shown in both orders, and so must not be shown as context too.
        judged = ("output", *(PAIR_COLUMNS if "pair" in rubric.units else ()))
        shown = [column for column in headings(rubric) if column not in judged]
        if absent := [column for column in shown if column not in table and rubric.texts]:
            notes.append(f"The rubric shows these if the table has them: {', '.join(absent)}.")
        shown = [column for column in shown if column in table]
        if not (shown or rubric.texts):
            notes.append(
                "Only the outputs are shown, since there is no column source or reference."
            )
        if not is_split and ("output" in headings(rubric) or not shown):
            table.require("output")
        names = dict.fromkeys(["item_id", "system", "output", "sentence", *PAIR_COLUMNS, *shown])
        texts = pd.DataFrame({name: table.texts(name) for name in names})
        same_as = (
            texts.index.to_series().groupby([texts[name] for name in names]).transform("first")
        )
        texts = texts[same_as == texts.index]
        if is_split:
            units = list(_as_given(table, texts, shown))
        else:
            units = list(_split(texts, rubric, shown, notes))
        found = cls(table, rubric, [u for u in units if u.kind in rubric.units], same_as, is_split)
        found._check()
        notes += _remarks(rubric, is_split)
        return found

    def _check(self) -> None:
        kinds = pd.Series([unit.kind for unit in self.units]).value_counts()
        if lacking := self.rubric.units - set(kinds.index):
            needs = (
                "an item with two outputs, or output_a and output_b" if "pair" in lacking else "one"
            )
            raise UsageError(
                f"the rubric asks about each {min(lacking)}, and {self.table.name} needs {needs}"
            )
        _check_count(sum(kinds[criterion.unit] for criterion in self.rubric.criteria.values()))

    @property
    def has_parts(self) -> bool:
        """Whether some units are sentences or pairs that the table has no rows for."""
        return not self.is_split and self.rubric.units != {"output"}

    def questions(self) -> list[Question]:
        """Every question. Those on one unit come together, so that a server reads it only once."""
        return [
            Question(place, name)
            for place, unit in enumerate(self.units)
            for name, criterion in self.rubric.criteria.items()
            if criterion.unit == unit.kind
        ]

    def __getitem__(self, question: Question) -> tuple[Unit, Criterion]:
        return self.units[question.unit], self.rubric.criteria[question.criterion]

    def frame(self) -> pd.DataFrame:
        """A row per unit, which can be a table of its own. Each has a unique ``item_id``."""
        items, systems = (self.table.texts(column) for column in ("item_id", "system"))
        rows = []
        for unit in self.units:
            item, names = items[unit.rows[0]], [systems[row] or f"row {row}" for row in unit.rows]
            row: dict[str, object] = {
                "item_id": "/".join([item, *names, *filter(None, [str(unit.number or "")])]),
                PARENT: item,
                "system": " / ".join(names) if "system" in self.table else None,
                **unit.context,
            }
            if unit.kind == "pair":
                row |= dict(zip(PAIR_COLUMNS, unit.outputs, strict=True))
            else:
                row |= {"output": unit.outputs[0], "sentence": unit.sentence or None}
            rows.append(row)
        frame = pd.DataFrame(rows, dtype="string").dropna(axis=1, how="all")
        # One system may have several outputs for an item.
        turn = frame.groupby("item_id").cumcount()
        return frame.assign(
            item_id=frame["item_id"] + (" " + (turn + 1).astype(str)).where(turn > 0, "")
        )


def headings(rubric: Rubric) -> dict[str, str]:
    """The heading of each column that the rubric shows."""
    return rubric.texts or _USUAL_TEXTS


def sentences(text: str) -> list[str]:
    found: list[str] = []
    for line in _LINE.findall(text):
        line = " ".join(line.split())
        for start, end in sentence_spans(line):
            if start and _TITLE.search(found[-1]):
                found[-1] += f" {line[start:end]}"
            else:
                found.append(line[start:end])
    return [sentence for sentence in found if any(map(str.isalnum, sentence))]


def _remarks(rubric: Rubric, is_split: bool) -> Iterator[str]:
    for name, criterion in rubric.criteria.items():
        if criterion.unit == "pair" and not criterion.is_preference and rubric.pairs == "item":
            yield (
                f"{name} is taken to have one answer in both orders. To ask which output is better,"
                ' use answer = "labels".'
            )
        if not (criterion.has_scores or criterion.unit == "output" or is_split):
            yield f"{name} has no scores to add up, so only the table of --answers has it."


def _check_count(questions: int) -> None:
    if questions > MAX_QUESTIONS:
        raise UsageError(
            f"that makes {questions:,} questions or more, and the limit is {MAX_QUESTIONS:,}; use"
            " fewer rows or criteria"
        )


def _split(
    texts: pd.DataFrame, rubric: Rubric, shown: list[str], notes: list[str]
) -> Iterator[Unit]:
    if "output" in headings(rubric) or rubric.units != {"output"}:
        if blank := (texts["output"] == "").sum():
            notes.append(f"Blank outputs, which nobody is asked about: {blank:,}.")
        texts = texts[texts["output"] != ""]
    if "pair" in rubric.units:
        sizes = texts["item_id"].value_counts()
        _check_count((sizes * (sizes - 1) // 2).sum())
    items: dict[str, list[Unit]] = {}
    for row, own in texts.to_dict("index").items():
        context = {column: own[column] for column in shown}
        items.setdefault(own["item_id"], []).append(
            Unit("output", (row,), context, (own["output"],))
        )
    for outputs in items.values():
        for unit in outputs:
            yield unit
            if "sentence" in rubric.units:
                for number, sentence in enumerate(sentences(unit.outputs[0]), 1):
                    yield unit._replace(kind="sentence", sentence=sentence, number=number)
        for a, b in combinations(outputs if "pair" in rubric.units else [], 2):
            yield Unit("pair", a.rows + b.rows, a.context, a.outputs + b.outputs)


def _as_given(table: Table, texts: pd.DataFrame, shown: list[str]) -> Iterator[Unit]:
    for row, own in texts.to_dict("index").items():
        context, pair = {column: own[column] for column in shown}, [own[c] for c in PAIR_COLUMNS]
        if all(pair):
            yield Unit("pair", (row,), context, tuple(pair))
        elif any(pair):
            raise table.error(row, PAIR_COLUMNS[pair.index("")], "it is empty, and a pair has two")
        elif own["sentence"]:
            if not is_part(own["sentence"], own["output"]):
                raise table.error(row, "sentence", "it is not a part of the row's output")
            yield Unit("sentence", (row,), context, (own["output"],), own["sentence"])
        elif own["output"]:
            yield Unit("output", (row,), context, (own["output"],))
