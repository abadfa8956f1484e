"""A table's cells, and which headers and row labels each of them stands under."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from extraction.documents.limits import check_cells

Span = tuple[int, int]

# A number as tables print it, perhaps with a unit, a significance mark or its uncertainty.
_NUMERIC = re.compile(
    r"[-+−–~∼≈<>≤≥$↑↓(*∗†‡ ]{0,3}(?:\d[\d,]*(?:\.\d+)?|\.\d+)"
    r"(?:[eE][-−]?\d+| ?[%kKMBx×s])?(?:[^\w]|[\d_]|(?<=\d)[a-d]$|[kKMB]\b)*"
)
_PLACEHOLDER = re.compile(r"(?i)[-–—−/_\\.*]*|n/?a\.?")
_MAX_HEADER_ROWS = 4
_MAX_SPAN = 50


class Cell(NamedTuple):
    """A table's cell: its text and position.

    ``rows`` and ``columns`` are how many it spans. ``start`` is an offset into the text.
    """

    text: str
    row: int = 0
    column: int = 0
    rows: int = 1
    columns: int = 1
    is_bold: bool = False
    start: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def is_numeric(text: str) -> bool:
    return bool(_NUMERIC.fullmatch(text))


def is_placeholder(text: str) -> bool:
    """Whether a cell is empty, or only says so."""
    return bool(_PLACEHOLDER.fullmatch(text))


@dataclass(frozen=True)
class Table:
    """The cells that hold text, row by row. ``caption`` and ``notes`` are spans of the text."""

    cells: tuple[Cell, ...]
    header_rows: int
    caption: Span | None = None
    notes: tuple[Span, ...] = ()

    def __hash__(self) -> int:
        return hash(self.cells[:1])

    @cached_property
    def width(self) -> int:
        return max((cell.column + cell.columns for cell in self.cells), default=0)

    @cached_property
    def rows(self) -> list[list[Cell]]:
        """The cells that begin in each row."""
        rows: list[list[Cell]] = [[] for _ in range(self.cells[-1].row + 1 if self.cells else 0)]
        for cell in self.cells:
            rows[cell.row].append(cell)
        return rows

    @cached_property
    def _covering(self) -> dict[tuple[int, int], Cell]:
        return {
            (cell.row + down, cell.column + across): cell
            for cell in self.cells
            for down in range(cell.rows)
            for across in range(cell.columns)
        }

    def at(self, row: int, column: int) -> Cell | None:
        return self._covering.get((row, column))

    def cell_at(self, start: int, end: int) -> Cell | None:
        """The cell that is exactly this span of the text."""
        return next((cell for cell in self.cells if (cell.start, cell.end) == (start, end)), None)

    @cached_property
    def _numeric_columns(self) -> list[bool]:
        balance = [0] * self.width
        for cell in self.cells:
            if cell.row >= self.header_rows and not is_placeholder(cell.text):
                balance[cell.column] += 2 if is_numeric(cell.text) else -1
        return [votes > 0 for votes in balance]

    @cached_property
    def label_columns(self) -> int:
        """The number of columns at the left that name the rows.

        The first one does, even if it holds numbers.
        """
        if self.width < 2:
            return 0
        numeric = self._numeric_columns
        first = next((column for column in range(1, self.width) if numeric[column]), 1)
        # Rows may be numbered, or have their year, ahead of their names.
        return first if not numeric[0] or first > 1 else 1

    @cached_property
    def _header_of_row(self) -> list[range]:
        """The header rows in force at each row: a table may start anew, under other headers."""
        current, found = range(self.header_rows), []
        for number in range(len(self.rows)):
            if number >= self.header_rows and self._restarts(number):
                is_next = current.stop == number and current.start > 0
                current = range(current.start if is_next else number, number + 1)
            found.append(current)
        return found

    def _restarts(self, row: int) -> bool:
        over_numbers = [
            cell
            for cell in self.rows[row]
            if cell.column >= self.label_columns
            and self._numeric_columns[cell.column]
            and not is_placeholder(cell.text)
        ]
        is_worded = all(cell.text[0].isalpha() for cell in over_numbers)
        covered = sum(cell.columns for cell in over_numbers)
        is_full = len(over_numbers) > 1 and 2 * covered >= sum(self._numeric_columns)
        return is_worded and is_full and row + 1 < len(self.rows)

    def is_header(self, cell: Cell) -> bool:
        return cell.row in self._header_of_row[cell.row]

    def values(self) -> Iterator[Cell]:
        """The cells that are neither headers nor row labels."""
        for cell in self.cells:
            if cell.column >= self.label_columns and not self.is_header(cell):
                yield cell

    def column_headers(self, cell: Cell) -> list[Cell]:
        """The headers above a cell, from the widest spanning one down to the column's own."""
        return _distinct(self.at(row, cell.column) for row in self._header_of_row[cell.row])

    def row_labels(self, cell: Cell) -> list[Cell]:
        """The labels of a cell's row, from left to right.

        An outer label that is printed once holds until the next one.
        """
        if repeated := self._repeated_label(cell):
            return [repeated]
        labels = [self.at(cell.row, column) for column in range(self.label_columns)]
        innermost = max((column for column, label in enumerate(labels) if label), default=0)
        for column in range(innermost):
            labels[column] = labels[column] or self._label_above(cell.row, column)
        return _distinct(labels)

    def _repeated_label(self, cell: Cell) -> Cell | None:
        """The cell's label in a repeated column of labels, if there is one.

        A long list may be set in two halves, side by side, each with its column of labels.
        """
        last = self.header_rows - 1
        first = self.at(last, 0)
        for column in range(cell.column - 1, self.label_columns, -1):
            header = self.at(last, column)
            if first and header and header is not first and header.text == first.text:
                return self.at(cell.row, column)
        return None

    def _label_above(self, row: int, column: int) -> Cell | None:
        for above in range(row - 1, self._header_of_row[row].stop - 1, -1):
            if label := self.at(above, column):
                return label if label.columns == 1 and label.rows == 1 else None
        return None

    def group_of(self, cell: Cell) -> Cell | None:
        """The nearest title above that has a row to itself, such as "Open models"."""
        for row in reversed(self.rows[self._header_of_row[cell.row].stop : cell.row]):
            if len(row) == 1 and self.width > 2 and not is_numeric(row[0].text):
                return row[0]
        return None


def _distinct(cells: Iterable[Cell | None]) -> list[Cell]:
    return list(dict.fromkeys(cell for cell in cells if cell))


def table_from_rows(rows: Iterable[Sequence[Cell]], header_rows: int = 0) -> Table:
    """Places cells as HTML does: each takes the next position that no cell above covers.

    ``header_rows`` are those that the source marks. Sources mark too few, so more may be found.
    """
    cells: list[Cell] = []
    covered_until: dict[int, int] = {}
    count = width = 0
    for number, row in enumerate(rows):
        column, count = 0, number + 1
        for cell in row:
            while covered_until.get(column, 0) > number:
                column += 1
            down, across = (min(max(size, 1), _MAX_SPAN) for size in (cell.rows, cell.columns))
            if down > 1:
                covered_until |= dict.fromkeys(range(column, column + across), number + down)
            if cell.text:
                cells.append(Cell(cell.text, number, column, down, across, cell.is_bold))
            column += across
        width = max(width, column)
        check_cells(count * width)
    cells = [c._replace(rows=count - c.row) if c.row + c.rows > count else c for c in cells]
    found = max(header_rows, count_header_rows(Table(tuple(cells), 0).rows))
    return Table(tuple(cells), found)


def count_header_rows(rows: list[list[Cell]]) -> int:
    """The number of header rows: those above the first with numbers, less any group titles."""
    if len(rows) < 2:
        return 0
    first = next((n for n, row in enumerate(rows) if _has_values(row)), None)
    if first == 0 and all("." in cell.text for cell in rows[0][1:]) and _fills(rows[0], rows[1]):
        return 0
    count = first if first and first <= _MAX_HEADER_ROWS else 1
    while count > 1 and len(rows[count - 1]) <= 1 and (rows[count - 1] or rows[count - 2]):
        count -= 1
    # A header that spans columns has their own headers beneath it, which may be numbers.
    while count < min(len(rows) - 1, _MAX_HEADER_ROWS) and _leads_to_more(rows, count):
        count += 1
    return count


def _has_values(row: list[Cell]) -> bool:
    beyond_first = [cell.text for cell in row if cell.column and not is_placeholder(cell.text)]
    return 3 * sum(map(is_numeric, beyond_first)) >= max(len(beyond_first), 1)


def _fills(row: list[Cell], other: list[Cell]) -> bool:
    return len(row) == len(other) and not is_numeric(row[0].text)


def _leads_to_more(rows: list[list[Cell]], count: int) -> bool:
    if any(cell.row + cell.rows > count for row in rows[:count] for cell in row):
        return not any(is_numeric(cell.text) and "." in cell.text for cell in rows[count])
    has_spans = any(cell.columns > 1 and cell.column for cell in rows[count - 1])
    return has_spans and len(rows[count]) > 1 and not any("." in c.text for c in rows[count])
