"""A paper's tables of results, as numbers that know their row, column and caption."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from extraction.documents.table import Cell, Table
from extraction.evidence.scan import Line, Scan

_NUMBER = r"([-−–]?(?:\d{1,3}(?:\.\d+)?|\.\d+)) ?(%)?"
_VALUE = re.compile(rf"{_NUMBER}[*∗†‡^ ]*(?: ?/ ?{_NUMBER}[*∗†‡ ]*)?(?:[(\[±+↑↓_].*)?")
_LABEL = re.compile(r"\bTab(?:le|\.) ?(\w{1,3}\b)", re.IGNORECASE)


class Result(NamedTuple):
    """A number as written. ``part`` is 1 or 2 where the cell holds two, as in "0.52 / 0.48"."""

    cell: Cell
    number: str
    percent: bool
    part: int
    row_labels: tuple[str, ...]
    column_headers: tuple[str, ...]
    group: str


@dataclass
class ResultTable:
    """``remarks`` are the sentences that refer to it."""

    table: Table
    caption: list[Line]
    rows: list[Line]
    remarks: list[Line]

    @cached_property
    def results(self) -> list[Result]:
        table, results = self.table, []
        for cell in table.values():
            if match := _VALUE.fullmatch(cell.text):
                labels = tuple(label.text for label in table.row_labels(cell))
                headers = tuple(header.text for header in table.column_headers(cell))
                group = table.group_of(cell)
                place = (labels, headers, group.text if group else "")
                results.append(Result(cell, match[1], bool(match[2]), int(bool(match[3])), *place))
                if match[3]:
                    results.append(Result(cell, match[3], bool(match[4]), 2, *place))
        return results


def find_tables(scan: Scan) -> Iterator[ResultTable]:
    def lines(start: int, end: int) -> list[Line]:
        first, last = map(scan.document.sentence_at, (start, end - 1))
        return scan.lines[first : last + 1]

    remarks = defaultdict(list)
    for line in scan.lines:
        if line.kind == "prose" and "Tab" in line.text:
            for label in set(_LABEL.findall(line.text)):
                remarks[label].append(line)
    for table in scan.document.tables:
        caption = lines(*table.caption) if table.caption else []
        label = _LABEL.match(caption[0].text) if caption else None
        rows = lines(table.cells[0].start, table.cells[-1].end)
        yield ResultTable(table, caption, rows, remarks[label[1]] if label else [])
