"""A PDF table's grid: its phrases, its columns and its header rows."""

import re
from bisect import bisect
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from extraction.documents.pdf.typography import UNKNOWN, Rule, Span
from extraction.documents.table import is_numeric, is_placeholder

# Distances are in sizes of the table's type.
SAME_ROW = 0.3
HALF_ROW = 0.85
_WORD_GAP = 0.52
_MONOSPACED_GAP = 0.65
_WIDEST_GAP = 0.7
_ATTACHED = re.compile(r"[(\[±/↑↓%∗*†‡]|[+−-]/")

# Costs are in sizes of the table's type.
_UNCOVERED = 0.6
# Centring is more common than setting flush left, which counts as so many points off centre.
_FLUSH_POINTS = 3.0
_MAX_SPAN = 40

_MAX_HEADER_LINES = 7


class Phrase:
    """Neighbouring words on one line of a table.

    ``first`` and ``last`` are its columns, once those are known.
    """

    __slots__ = ("first", "is_value", "last", "left", "right", "text", "words", "y")

    def __init__(self, words: list[Span]) -> None:
        self.words = words
        self.text, self.left, self.right, self.y = words[0][:4]
        if len(words) > 1:
            self.right = max(word.right for word in words)
            self.y = max(words, key=lambda word: word.size).y
            for before, word in pairwise(words):
                is_apart = word.is_spaced or word.left - before.right > 0.2 * word.size
                is_raised = before.y - word.y > 0.2 * before.size and word.text[0].isdecimal()
                self.text += (" " if is_apart else "^" if is_raised else "") + word.text
        self.is_value = is_numeric(self.text) and UNKNOWN not in self.text
        self.first = self.last = 0

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


# The phrases on one baseline. A row of the table may take several of these.
Row = list[Phrase]


def rows_of(words: list[Span], vertical: list[Rule], size: float) -> list[Row]:
    groups: list[list[Span]] = [[]]
    for word in words:
        if word.text == "|":
            groups.append([])
        elif groups[-1] and not _joins(groups[-1], word, vertical):
            groups.append([word])
        else:
            groups[-1].append(word)
    rows: list[Row] = []
    for phrase in sorted(map(Phrase, filter(None, groups)), key=lambda phrase: phrase.y):
        if rows and phrase.y - rows[-1][0].y < SAME_ROW * size:
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda phrase: phrase.left) for row in rows]


def _joins(words: list[Span], word: Span, vertical: list[Rule]) -> bool:
    last = words[-1]
    size, gap = last.size if last.size > word.size else word.size, word.left - last.right
    if gap > _WIDEST_GAP * size or gap < -1.5 * size or word.angle != last.angle:
        return False
    if abs(word.y - last.y) > (0.2 if last.size == word.size else 0.62) * size:
        return False
    if gap < 0.12 * size:
        return True
    if any(last.right <= r.at <= word.left and r.start < word.y < r.end + 2 for r in vertical):
        return False
    if _ATTACHED.match(word.text) or last.text.endswith(("±", "/", "=", "(↓", "(↑", "(", "<")):
        return True
    if word.size == last.size and is_numeric(word.text) and is_numeric(words[0].text):
        return last.text.endswith(",")
    return gap < (_MONOSPACED_GAP if last.font.is_monospaced else _WORD_GAP) * size


def has_values(row: Row) -> bool:
    """Whether a third of what follows its label is numbers."""
    rest = [phrase for phrase in row[1:] if phrase.is_value or not is_placeholder(phrase.text)]
    return 3 * sum(phrase.is_value for phrase in rest) >= max(len(rest), 1)


class Extent(NamedTuple):
    """An interval along one axis of a table."""

    left: float
    right: float

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def distance(self, point: float) -> float:
        return max(self.left - point, point - self.right, 0)

    def joined(self, left: float, right: float) -> "Extent":
        return Extent(min(self.left, left), max(self.right, right))


Range = tuple[int, int]


def best_spans(
    labels: list[Extent],
    slots: list[Extent],
    is_open: list[bool],
    fixed: list[Range | None],
    size: float,
    joined: set[int],
) -> list[Range]:
    """The first and last slot of each label, such that labels are centred on theirs, or flush.

    Only open slots can be spanned, and as few as possible are left over. ``fixed`` are spans that
    rules have settled. A slot in ``joined`` goes with the one before it. Empty if nothing fits.
    """
    count = len(slots)
    # For each number of slots used up, the cheapest spans of the labels so far.
    best: dict[int, tuple[float, list[Range]]] = {0: (0.0, [])}
    for label, settled in zip(labels, fixed, strict=True):
        reached: dict[int, tuple[float, list[Range]]] = {}
        for first, last in [settled] if settled else _options(label, slots, is_open, joined, size):
            earlier = [
                (cost + _UNCOVERED * sum(is_open[used:first]), spans)
                for used, (cost, spans) in best.items()
                if used <= first
            ]
            if earlier:
                cost, spans = min(earlier)
                cost += 0 if settled else _misfit(label, slots[first], slots[last]) / size
                if last + 1 not in reached or cost < reached[last + 1][0]:
                    reached[last + 1] = cost, [*spans, (first, last)]
        best = reached
    ends = ((cost + _UNCOVERED * sum(is_open[n:count]), spans) for n, (cost, spans) in best.items())
    return min(ends, default=(0, []))[1]


def _options(
    label: Extent, slots: list[Extent], is_open: list[bool], joined: set[int], size: float
) -> list[Range]:
    nearest = min(range(len(slots)), key=lambda n: slots[n].distance(label.middle))
    options = [(nearest, nearest)]
    for first in range(max(0, nearest - _MAX_SPAN // 2), min(nearest + 1, len(slots))):
        for last in range(first + 1, min(first + _MAX_SPAN, len(slots))):
            if not (is_open[first] and is_open[last]):
                break
            is_whole = first not in joined and last + 1 not in joined
            if (
                last >= nearest
                and is_whole
                and _misfit(label, slots[first], slots[last]) < 2.5 * size
            ):
                options.append((first, last))
    return options


def _misfit(label: Extent, first: Extent, last: Extent) -> float:
    centred = abs(label.middle - (first.left + last.right) / 2)
    flush = abs(label.left - first.left)
    return min(centred, 4 * flush + _FLUSH_POINTS)


@dataclass(eq=False)
class Slot:
    """A cell in the making: its phrases, its row and its first and last column."""

    phrases: list[Phrase]
    row: int
    first: int
    last: int
    rows: int = 1


class Grid:
    """A table's phrases, split into header and body and assigned to columns."""

    def __init__(
        self, lines: list[Row], size: float, rules: list[Rule], vertical: list[Rule]
    ) -> None:
        self.size, self.rules, self.vertical = size, rules, vertical
        width = max(line[-1].right for line in lines) - min(line[0].left for line in lines)
        self._dividers = sorted(rule.at for rule in rules if rule.end - rule.start > 0.8 * width)
        count = self._header_lines(lines)
        self.head, self.body = lines[:count], lines[count:]
        valued = [line for line in self.body if has_values(line)]
        self.is_numeric = 3 * len(valued) >= len(self.body)
        self.columns: list[Extent] = []
        self._find_columns(valued if self.is_numeric else self.body)
        self._lefts = [column.left for column in self.columns]
        self._rights = [column.right for column in self.columns]
        for number, line in enumerate(lines):
            self._place(line, may_split=number >= count - 1 and len(line) > 1)

    def is_divided(self, upper: Row, lower: Row) -> bool:
        """Whether a rule across the table lies between the two rows."""
        return bisect(self._dividers, upper[0].y) != bisect(
            self._dividers, lower[0].y - self.size / 3
        )

    def is_beside(self, line: Row, others: list[Row]) -> bool:
        """Whether the line is level with one of the others, as a label for several rows is."""
        reach = HALF_ROW * self.size
        return any(abs(other[0].y - line[0].y) < reach for other in others if other is not line)

    def _header_lines(self, lines: list[Row]) -> int:
        """The number of header lines: those above the first full rule, or else the first values."""
        top = lines[: _MAX_HEADER_LINES + 1]
        ruled = [n for n in range(1, len(top)) if self.is_divided(top[n - 1], top[n])]
        valued = [n for n, line in enumerate(top) if has_values(line)]
        decimal = [n for n in valued if any("." in p.text for p in top[n][1:] if p.is_value)]
        if ruled and sum(number < ruled[0] for number in decimal) < 2:
            count = ruled[0]
            # With a rule under every row, spanning headers have their own rule too.
            while count < len(top) - 1 and count not in decimal and valued[-1:] > [count]:
                line, is_ruled = top[count], count + 1 in ruled
                is_finer = len(line) > max(1, *map(len, top[:count]))
                if count in valued:
                    is_header = is_finer and is_ruled and line[0].is_value
                else:
                    is_header = is_finer or (is_ruled and len(line) > 1)
                if not is_header and not self.is_beside(line, top[count - 1 : count]):
                    break
                count += 1
            return count
        if not valued or (valued[0] == 0 and 0 not in decimal):
            return min(1, len(lines) - 1)
        count = valued[0]
        while (
            count > 1 and len(top[count - 1]) == 1 and top[count - 1][0].left <= top[count][0].right
        ):
            count -= 1  # The title of the first group of rows.
        return count

    def _find_columns(self, full: list[Row]) -> None:
        """Finds the columns' extents.

        The fullest rows come first, since a phrase across two known columns spans them.
        """
        for line in sorted(full, key=len, reverse=True):
            for phrase in line:
                self._widen(phrase)
        values = (phrase.left for line in full for phrase in line[1:] if phrase.is_value)
        start = min(values, default=float("inf"))
        for line in self.body if len(full) < len(self.body) else ():
            if line not in full and (len(line) > 1 or self.is_beside(line, full)):
                for label in (phrase for phrase in line if phrase.right < start):
                    self._widen(label)
        for phrase in (phrase for line in self.head[-1:] for phrase in line):
            distance = min((column.distance(phrase.middle) for column in self.columns), default=1e4)
            if distance > 2.5 * self.size and len(self.head[-1]) > len(self.columns):
                self._widen(phrase)  # A column with a header and no cells.

    def _widen(self, phrase: Phrase) -> None:
        columns = self.columns
        first = bisect(columns, phrase.left, key=lambda column: column.right)
        if first == len(columns) or phrase.right <= columns[first].left:
            columns.insert(first, Extent(phrase.left, phrase.right))
        elif first + 1 == len(columns) or phrase.right <= columns[first + 1].left:
            columns[first] = columns[first].joined(phrase.left, phrase.right)

    def _place(self, line: Row, may_split: bool) -> None:
        placed: Row = []
        for phrase in line:
            self._locate(phrase)
            placed += self._split(phrase) if may_split and phrase.last > phrase.first else [phrase]
        line[:] = placed

    def _locate(self, phrase: Phrase) -> None:
        phrase.first = bisect(self._rights, phrase.left)
        phrase.last = bisect(self._lefts, phrase.right - 0.01) - 1
        if phrase.last < phrase.first:
            phrase.first = phrase.last = self._nearest(phrase.middle)

    def _nearest(self, point: float) -> int:
        return min(range(len(self.columns)), key=lambda n: self.columns[n].distance(point))

    def _split(self, phrase: Phrase) -> Row:
        """Splits a phrase into cells that almost touch, if each lines up with a column."""
        parts: Row = []
        for number, words in groupby(phrase.words, lambda w: self._nearest((w.left + w.right) / 2)):
            part, column = Phrase(list(words)), self.columns[number]
            offsets = (
                part.middle - column.middle,
                part.left - column.left,
                part.right - column.right,
            )
            is_tight = parts and part.left - parts[-1].right < 0.3 * self.size
            if is_tight or min(map(abs, offsets)) > 0.25 * self.size:
                return [phrase]
            self._locate(part)
            parts.append(part)
        return parts
