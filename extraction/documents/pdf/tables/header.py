"""A table's header cells, with the columns that each spans."""

from itertools import groupby, pairwise

from extraction.documents.pdf.geometry import Rule
from extraction.documents.pdf.tables.grid import Grid, Slot
from extraction.documents.pdf.tables.phrases import HALF_ROW, Phrase, Row
from extraction.documents.pdf.tables.spanning import Extent, Range, best_spans


def header_cells(grid: Grid, lines: list[Row], top: int) -> list[Slot]:
    """Built from the bottom up, since a header spans only columns that have their own."""
    slots: list[Slot] = []
    uppermost: dict[int, Slot] = {}
    for line in reversed(lines):
        if uppermost:
            _span_columns(grid, line, uppermost)
        _part_neighbours(line)
        for (first, last), group in groupby(line, key=lambda phrase: (phrase.first, phrase.last)):
            phrases, columns = list(group), range(first, last + 1)
            below = uppermost.get(first)
            is_same_width = below and (below.first, below.last) == (first, last)
            if below and is_same_width and not _rule_under(grid, phrases[0], below.phrases[0].y):
                below.phrases[:0] = phrases  # One header, set on two lines.
                continue
            height = 1 + max((uppermost[c].row for c in columns if c in uppermost), default=-1)
            slots.append(Slot(phrases, height, first, last))
            uppermost |= dict.fromkeys(columns, slots[-1])
    highest = max((slot.row for slot in slots), default=0)
    for slot in slots:
        slot.row = top + highest - slot.row
        if all(uppermost[column] is slot for column in range(slot.first, slot.last + 1)):
            slot.rows, slot.row = slot.row - top + 1, top
    return slots


def _part_neighbours(line: Row) -> None:
    """A long header may overhang the next column, which has a header of its own."""
    for before, phrase in pairwise(line):
        if before.last >= phrase.first and before.first < phrase.last:
            before.last = max(before.first, phrase.first - 1)
            phrase.first = max(phrase.first, before.last + 1)


def _rule_under(grid: Grid, phrase: Phrase, next_y: float) -> Rule | None:
    under = (
        rule
        for rule in grid.rules
        if phrase.y + 0.2 * grid.size < rule.at < next_y - 0.3 * grid.size
        and rule.start - 2 < phrase.middle < rule.end + 2
    )
    return min(under, default=None)


def _span_columns(grid: Grid, line: Row, below: dict[int, Slot]) -> None:
    columns, is_open = list(grid.columns), [False] * len(grid.columns)
    for number, slot in below.items():
        lower = slot.phrases[0]
        is_open[number] = lower.y - line[0].y > HALF_ROW * grid.size
        if slot.first == slot.last:
            columns[number] = columns[number].joined(lower.left, lower.right)
    if grid.is_numeric and line[0].first > 0:
        is_open[0] = False
    ruled = [_ruled_span(grid, phrase, line, below) for phrase in line]
    joined = {n for slot in below.values() for n in range(slot.first + 1, slot.last + 1)}
    extents = [Extent(phrase.left, phrase.right) for phrase in line]
    spans = best_spans(extents, columns, is_open, ruled, grid.size, joined)
    for phrase, span in zip(line, spans, strict=False):
        phrase.first, phrase.last = span


def _ruled_span(grid: Grid, phrase: Phrase, line: Row, below: dict[int, Slot]) -> Range | None:
    """The columns over a rule that is this header's alone, or between two vertical rules."""
    lower = below.get(phrase.first) or next(iter(below.values()))
    extents = []
    if rule := _rule_under(grid, phrase, lower.phrases[0].y):
        extents.append(Extent(rule.start, rule.end))
    left, right = grid.columns[0].left, grid.columns[-1].right
    height = phrase.y - 0.3 * grid.size
    walls = [r.at for r in grid.vertical if r.start < height < r.end and left < r.at < right]
    if walls and lower.phrases[0].y - phrase.y > HALF_ROW * grid.size:
        extents.append(
            Extent(
                max((at for at in walls if at < phrase.middle), default=left),
                min((at for at in walls if at > phrase.middle), default=right),
            )
        )
    for start, end in extents:
        inside = [n for n, column in enumerate(grid.columns) if start < column.middle < end]
        is_alone = sum(start < other.middle < end for other in line) == 1
        is_over_it = (
            min(abs(phrase.middle - (start + end) / 2), phrase.left - start) < 2 * grid.size
        )
        if inside and is_alone and is_over_it and (inside[0] > 0 or phrase.first == 0):
            return inside[0], inside[-1]
    return None
