"""Tables as cells that know their row, column and caption."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from extraction.evidence.numbers import statistics_in
from extraction.evidence.scan import Line, Scan

_VALUE = re.compile(r"([-−]?(?:\d{1,3}(?:\.\d+)?|\.\d+)) ?(%)?[*∗†‡ ]*(?:\(.*\)|±.*)?")


class Cell(NamedTuple):
    line: Line
    text: str
    row_label: str
    column_label: str
    column: int
    percent: bool


@dataclass
class Table:
    caption: list[Line]
    rows: list[Line]

    @cached_property
    def cells(self) -> list[Cell]:
        return list(_cells(self.rows))

    def column_of(self, cell: Cell) -> list[float]:
        """The numbers in the cell's column, which show the scale that it is on."""
        cells = (c for c in self.cells if c.column == cell.column)
        return [float(c.text.replace("−", "-")) for c in cells]


def find_tables(scan: Scan) -> Iterator[Table]:
    runs = [(kind, list(lines)) for kind, lines in groupby(scan.lines, key=lambda line: line.kind)]
    used: set[int] = set()
    for index, (kind, rows) in enumerate(runs):
        if kind != "table":
            continue
        # A caption above belongs to this table unless the table before took it.
        above = _captions(runs[index - 1]) if index else []
        below = _captions(runs[index + 1]) if index + 1 < len(runs) else []
        free = [caption for caption in above[-1:] if caption[0].number not in used]
        if caption := next(iter(free + below), None):
            used.add(caption[0].number)
            yield Table(caption, rows)


def _captions(run: tuple[str, list[Line]]) -> list[list[Line]]:
    captions: list[list[Line]] = []
    for line in run[1] if run[0] == "caption" else ():
        if re.match(r"(?:Table|Figure) ?[A-Z]?\d+ ?[:.]", line.text) or not captions:
            captions.append([])
        captions[-1].append(line)
    return [caption for caption in captions if caption[0].text.startswith("Table")]


def _cells(rows: list[Line]) -> Iterator[Cell]:
    headers: list[list[str]] = []
    labels: list[str] = []
    in_body = False
    for line in rows:
        cells = _split(line.text)
        values = {i: match for i, text in enumerate(cells) if (match := _VALUE.fullmatch(text))}
        if not any("." in match[1] or match[2] for match in values.values()):
            if not in_body:
                headers.append(cells)
            elif sum(map(bool, cells)) > 2:  # A second table, stacked under the first.
                headers, in_body = [cells], False
            continue
        in_body, first = True, min(values)
        # An empty label cell continues the merged cell above it.
        labels = [
            text or (labels[i] if i < len(labels) else "") for i, text in enumerate(cells[:first])
        ]
        columns = _column_labels(headers, cells, first, piped="|" in line.text)
        for column, match in values.items() if columns else ():
            yield Cell(
                line, match[1], " ".join(labels), columns[column], column - first, bool(match[2])
            )


def _split(text: str) -> list[str]:
    if "|" in text:
        return [cell.strip() for cell in text.split("|")]
    # Without separators, a row is a label and then its numbers.
    words = text.split()
    start = len(words)
    while start > 1 and (_VALUE.fullmatch(words[start - 1]) or words[start - 1] in "-–"):
        start -= 1
    return [" ".join(words[:start]), *words[start:]]


def _column_labels(
    headers: list[list[str]], cells: list[str], first: int, piped: bool
) -> list[str]:
    """One label a cell, or none at all if the header cannot be lined up with the row."""
    if not headers:
        return []
    if not piped:
        words = " ".join(headers[-1]).split()
        count = len(cells) - first
        lined_up = len(words) - count in (0, 1) or all(statistics_in(w) for w in words[-count:])
        return [""] * first + words[-count:] if len(words) >= count and lined_up else []
    filled = []
    for header in headers:
        row = [*header, *[""] * (len(cells) - len(header))]
        if len(row) != len(cells):
            return []
        for column in (
            range(first + 1, len(row)) if header is not headers[-1] or len(headers) == 1 else ()
        ):
            row[column] = row[column] or row[column - 1]
        filled.append(row)
    return [" | ".join(filter(None, parts)) for parts in zip(*filled, strict=True)]
