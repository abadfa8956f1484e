"""A paper's tables of results, as numbers that know their row, column and caption."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from extraction.documents.table import Cell, Table
from extraction.evidence.scan import Line, Scan

_VALUE = re.compile(r"([-−]?(?:\d{1,3}(?:\.\d+)?|\.\d+)) ?(%)?[*∗†‡ ]*(?:\(.*\)|±.*)?")


class Result(NamedTuple):
    """``number`` is as written. The parts of ``column_label`` are joined by " | "."""

    cell: Cell
    number: str
    percent: bool
    row_label: str
    column_label: str


@dataclass
class ResultTable:
    table: Table
    caption: list[Line]
    rows: list[Line]

    @cached_property
    def results(self) -> list[Result]:
        """Numbers without a header are left out, as are rows that have only whole numbers."""
        table = self.table
        numbers = [(c, match) for c in table.values() if (match := _VALUE.fullmatch(c.text))]
        measured = {cell.row for cell, match in numbers if "." in match[1] or match[2]}
        return [
            Result(
                cell,
                match[1],
                bool(match[2]),
                " ".join(label.text for label in table.row_labels(cell)),
                " | ".join(header.text for header in headers),
            )
            for cell, match in numbers
            if cell.row in measured and (headers := table.column_headers(cell))
        ]

    def column_of(self, result: Result) -> list[float]:
        """The numbers in the same column, which show the scale that it is on."""
        column = (other for other in self.results if other.cell.column == result.cell.column)
        return [float(other.number.replace("−", "-")) for other in column]


def find_tables(scan: Scan) -> Iterator[ResultTable]:
    """Those that have a caption."""

    def lines(start: int, end: int) -> list[Line]:
        first, last = map(scan.document.sentence_at, (start, end - 1))
        return scan.lines[first : last + 1]

    for table in scan.document.tables:
        if table.caption:
            rows = lines(table.cells[0].start, table.cells[-1].end)
            yield ResultTable(table, lines(*table.caption), rows)
