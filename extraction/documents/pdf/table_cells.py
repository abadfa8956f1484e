"""A PDF table's header and body cells, with the columns and rows that each spans."""

from collections import Counter, defaultdict
from itertools import groupby, pairwise
from statistics import median

from extraction.documents.pdf.paragraphs import Typesetter
from extraction.documents.pdf.table_grid import (
    HALF_ROW,
    SAME_ROW,
    Extent,
    Grid,
    Phrase,
    Range,
    Row,
    Slot,
    best_spans,
    rows_of,
)
from extraction.documents.pdf.typography import Rule, Span
from extraction.documents.table import Cell, Table, is_placeholder

_QUALIFIERS = ("(", "[", "±")


def header_cells(grid: Grid, lines: list[Row], top: int) -> list[Slot]:
    """The cells of a table's header.

    They are built from the bottom up, since a header spans only columns that have their own.
    """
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
    """Trims the column ranges of neighbouring headers so that they do not overlap.

    A long header may overhang the next column, which has a header of its own.
    """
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


def body_cells(grid: Grid, top: int) -> list[Slot]:
    body = _Values(grid) if grid.is_numeric else _Text(grid)
    body.fill(top)
    for (row, first), slot in body.slots.items():
        taken = (
            column for column in range(first + 1, slot.last + 1) if (row, column) in body.slots
        )
        slot.last = next(taken, slot.last + 1) - 1
    return list(body.slots.values())


class _Body:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.slots: dict[tuple[int, int], Slot] = {}

    def add(self, phrases: list[Phrase], row: int) -> None:
        for phrase in phrases:
            if slot := self.slots.get((row, phrase.first)):
                slot.phrases.append(phrase)
                slot.phrases.sort(key=lambda p: round(2 * p.y / self.grid.size))
            else:
                self.slots[row, phrase.first] = Slot([phrase], row, phrase.first, phrase.last)

    def wraps(self, upper: Phrase, lower: Phrase) -> bool:
        """Whether the upper line had no room left for the lower one's first word."""
        if upper.text.endswith("-") and len(upper.text) > 1:
            return True
        room = self.grid.columns[upper.last].right - upper.right
        return " " in upper.text and room < lower.words[0].right - lower.words[0].left


class _Text(_Body):
    """A table of words, whose cells run over several lines."""

    def fill(self, top: int) -> None:
        lines, row = self.grid.body, top
        steps = [lower[0].y - upper[0].y for upper, lower in pairwise(lines)]
        divided = [self.grid.is_divided(upper, lower) for upper, lower in pairwise(lines)]
        self.add(lines[0], row)
        for line, step, is_divided in zip(lines[1:], steps, divided, strict=True):
            is_spaced = step > 1.6 * self.grid.size and not any(divided)
            if (
                is_divided
                or is_spaced
                or (step > HALF_ROW * self.grid.size and self._starts(line, row))
            ):
                row += 1
            self.add(line, row)

    def _starts(self, line: Row, row: int) -> bool:
        """Whether the line starts a row: it has a new label, and continues no cell above."""
        if line[0].first or len(line) < 2 or (row, 0) not in self.slots:
            return False
        for phrase in line:
            if above := self.slots.get((row, phrase.first)):
                upper = above.phrases[-1]
                if (
                    phrase.text[0].islower()
                    and not upper.text.endswith(".")
                    and self.wraps(upper, phrase)
                ):
                    return False
        return True


class _Values(_Body):
    """A table of numbers. Each line that has some is a row, and the other lines go with those."""

    def __init__(self, grid: Grid) -> None:
        super().__init__(grid)
        votes: Counter[int] = Counter()
        for phrase in (phrase for line in grid.body for phrase in line):
            votes[phrase.first] += 2 if phrase.is_value else -(not is_placeholder(phrase.text))
        self._labels = min(
            (column for column, vote in votes.items() if vote > 0 and column), default=1
        )
        self._rows = self._lines_with_values()
        self._heights: dict[int, float] = {}

    def _lines_with_values(self) -> list[Row]:
        """The lines that have values, one per row.

        A line of deviations in brackets belongs to the values above it.
        """
        rows: list[Row] = []
        for line in self.grid.body:
            values = [
                p for p in line if p.last >= self._labels and (p.is_value or is_placeholder(p.text))
            ]
            is_unlabelled = line[0].first >= self._labels
            qualifies = (
                rows and is_unlabelled and all(p.text.startswith(_QUALIFIERS) for p in values)
            )
            if not values or qualifies:
                continue
            if not self.grid.is_beside(line, rows[-1:]):
                rows.append(line)
            elif len(line) > len(rows[-1]):
                rows[-1] = line
        return rows or self.grid.body

    def fill(self, top: int) -> None:
        loose: dict[int, list[Phrase]] = defaultdict(list)
        row, rows = top, {id(line) for line in self._rows}
        for is_header, group in groupby(
            self.grid.body, lambda ln: id(ln) not in rows and self._restarts(ln)
        ):
            if is_header:
                header = header_cells(self.grid, list(group), row)
                self.slots |= {(slot.row, slot.first): slot for slot in header}
                row = max(slot.row + slot.rows for slot in header)
                continue
            for line in group:
                if id(line) in rows:
                    self.add([phrase for phrase in line if phrase.last >= self._labels], row)
                    self._heights[row] = line[-1].y
                    line = [phrase for phrase in line if phrase.last < self._labels]
                    row += 1
                elif self._is_title(line):
                    self.slots[row, 0] = Slot(line, row, 0, len(self.grid.columns) - 1)
                    row += 1
                    continue
                for phrase in line:
                    loose[phrase.first].append(phrase)
        for column in sorted(loose, reverse=True):
            self._add_column(loose[column], column)

    def _restarts(self, line: Row) -> bool:
        """Whether the line belongs to the header of a second table, stacked under the first."""
        worded = sum(p.first >= self._labels and p.text[0].isalpha() for p in line)
        return worded > 1 and not self.grid.is_beside(line, self._rows)

    def _is_title(self, line: Row) -> bool:
        """Whether the line names a group of rows, rather than continuing a label."""
        phrase, index = line[0], self.grid.body.index(line)
        if phrase.words[0].angle or self.grid.is_beside(line, self._rows):
            return False
        if not index or self.grid.is_divided(above := self.grid.body[index - 1], line):
            return True
        if phrase.last >= self._labels:
            return len(line) == 1 and not phrase.text.startswith(_QUALIFIERS)
        upper = next((p for p in above if p.first == phrase.first), None)
        if upper is None or upper.words[0].font != phrase.words[0].font:
            return phrase.first == 0 and self._labels == 1 and not phrase.text.startswith("(")
        return not (phrase.text[0].islower() or phrase.text[0] == "(" or self.wraps(upper, phrase))

    def _add_column(self, phrases: list[Phrase], column: int) -> None:
        """Assigns one column's phrases to rows.

        Between two rules, labels that are fewer than the rows each span several.
        """
        is_outer = column < self._labels - 1 and len(phrases) < 0.8 * len(self._heights)
        middle = self.grid.columns[column].middle
        rules = [
            r.at
            for r in self.grid.rules
            if r.start < middle < r.end and self._crosses(r.end, column)
        ]

        def band(y: float) -> int:
            return sum(at < y - 0.2 * self.grid.size for at in rules)

        bands = {row: band(y) for row, y in self._heights.items()}
        for number, group in groupby(phrases, key=lambda phrase: band(phrase.y)):
            own = list(group)
            rows = [row for row in bands if bands[row] == number] or list(bands)
            stacks = self._stacks(own, rows, is_outer)
            spans = (
                self._spans(stacks, rows)
                if column < self._labels and len(stacks) < len(rows)
                else []
            )
            for index, stack in enumerate(stacks):
                first = last = self._nearest(stack, rows)
                if spans:
                    first, last = (rows[n] for n in spans[index])
                self.add(stack, first)
                self.slots[first, column].rows = last - first + 1

    def _crosses(self, end: float, column: int) -> bool:
        """Whether a rule reaches the next column. One that stops short is an underline."""
        return column + 1 >= len(self.grid.columns) or end > self.grid.columns[column + 1].left

    def _nearest(self, stack: list[Phrase], rows: list[int]) -> int:
        """The row nearest to a stack of phrases.

        A line between two rows goes with the upper one, unless the lower is much nearer.
        """
        y, bias = stack[0].y, 0.3 * self.grid.size
        return min(
            rows, key=lambda row: abs(self._heights[row] - y) + bias * (self._heights[row] > y)
        )

    def _stacks(self, phrases: list[Phrase], rows: list[int], is_outer: bool) -> list[list[Phrase]]:
        """Groups the lines of a label that is set on several."""
        size, heights = self.grid.size, [self._heights[row] for row in rows]
        off_middle = abs(phrases[0].y + phrases[-1].y - heights[0] - heights[-1]) / 2
        is_one_label = len(phrases) < len(rows) or (len(phrases) == 2 and phrases[0].first == 0)
        may_stack = (is_outer and is_one_label and off_middle < size / 2) or 2 * len(
            phrases
        ) <= len(rows)
        stacks = [phrases[:1]]
        for upper, lower in pairwise(phrases):
            is_close = lower.y - upper.y < 1.4 * size
            is_on_row = any(abs(lower.y - y) < SAME_ROW * size for y in heights)
            carries_on = not is_on_row and (lower.text[0].islower() or lower.text[0] == "(")
            if is_close and (may_stack or carries_on or (is_outer and upper.text.endswith("-"))):
                stacks[-1].append(lower)
            else:
                stacks.append([lower])
        return stacks

    def _spans(self, stacks: list[list[Phrase]], rows: list[int]) -> list[Range]:
        """The range of rows that each label spans.

        Where the labels to the right repeat, each repetition starts a group.
        """
        if len(stacks) == 1 and stacks[0][0].first < self._labels - 1:
            return [(0, len(rows) - 1)]
        inner = (self.slots.get((row, stacks[0][0].first + 1)) for row in rows)
        names = [slot.phrases[0].text if slot else None for slot in inner]
        starts = [n for n, name in enumerate(names) if name == names[0]]
        if names[0] and len(starts) == len(stacks) and stacks[0][0].first < self._labels - 1:
            return [(start, stop - 1) for start, stop in pairwise([*starts, len(rows)])]
        half = self.grid.size / 2
        labels = [Extent(stack[0].y - half, stack[-1].y + half) for stack in stacks]
        slots = [Extent(self._heights[row] - half, self._heights[row] + half) for row in rows]
        return best_spans(labels, slots, [True] * len(rows), [None] * len(labels), 2 * half, set())


def table_of(
    words: list[Span], rules: list[Rule], vertical: list[Rule], setter: Typesetter
) -> Table:
    size = median(word.size for word in words) or 1.0
    grid = Grid(rows_of(words, vertical, size), size, rules, vertical)
    header = header_cells(grid, grid.head, 0)
    header_rows = max((slot.row + slot.rows for slot in header), default=0)
    cells = []
    for slot in sorted(header + body_cells(grid, header_rows), key=lambda s: (s.row, s.first)):
        phrases = slot.phrases
        text = phrases[0].text
        if len(phrases) > 1 or not phrases[0].is_value:
            text = setter.text(setter.hyphenation.join([phrase.text for phrase in phrases]))
            text = " ".join(text.split())
        if text:
            is_bold = phrases[0].words[0].font.bold and phrases[-1].words[-1].font.bold
            columns = slot.last - slot.first + 1
            cells.append(Cell(text, slot.row, slot.first, slot.rows, columns, is_bold))
    return Table(tuple(cells), header_rows)
