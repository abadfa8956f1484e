"""A table's columns, and which of its rows of type are the header."""

from bisect import bisect
from dataclasses import dataclass
from itertools import groupby

from extraction.documents.pdf.geometry import Rule
from extraction.documents.pdf.tables.phrases import HALF_ROW, Phrase, Row, has_values
from extraction.documents.pdf.tables.spanning import Extent

_MAX_HEADER_LINES = 7


@dataclass(eq=False)
class Slot:
    """A cell in the making: its phrases, its row and its first and last column."""

    phrases: list[Phrase]
    row: int
    first: int
    last: int
    rows: int = 1


class Grid:
    """Gives every phrase its columns."""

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
        """Whether a rule across the table lies between them."""
        return bisect(self._dividers, upper[0].y) != bisect(
            self._dividers, lower[0].y - self.size / 3
        )

    def is_beside(self, line: Row, others: list[Row]) -> bool:
        """Whether it shares its height with one of them, as a label for several rows does."""
        reach = HALF_ROW * self.size
        return any(abs(other[0].y - line[0].y) < reach for other in others if other is not line)

    def _header_lines(self, lines: list[Row]) -> int:
        """Those above the first rule across the table, or else above the first values."""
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
        """The fullest rows come first, since a phrase across two known columns spans them."""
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
        """Cells that almost touch are parted again, if each lines up with a column."""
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
