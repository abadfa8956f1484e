"""A page's captions, and the regions of the tables and figures that they belong to."""

from bisect import bisect
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, islice, pairwise
from operator import attrgetter

from extraction.documents.blocks import CAPTION, CAPTION_LABEL, Block, is_table_caption, table_block
from extraction.documents.pdf.pages import Page
from extraction.documents.pdf.paragraphs import Typesetter
from extraction.documents.pdf.table_cells import table_of
from extraction.documents.pdf.typography import Body, Line, Rule, Span
from extraction.documents.table import Table, is_numeric
from extraction.documents.text_tables import is_numeric_row

# Distances are in sizes of the body type.
_MAX_GAP = 3.2
_MAX_CAPTION_GAP = 5.0
_COLUMN_GAP = 1.1
_MIN_BARE_ROWS = 2
# The share of a page's height within which a rule underlines the running header.
_TOP_MARGIN = 0.06


class Regions:
    """Finds the lines of a page that make up each table.

    ``taken`` are the lines of the captions and of the tables found so far.
    """

    def __init__(self, page: Page, body: Body, taken: set[Line]) -> None:
        self._page, self._body, self._taken = page, body, taken
        self._words: dict[Line, list[Span]] = {}

    @cached_property
    def rules(self) -> list[Rule]:
        """The page's horizontal rules, without those of fractions and accents."""
        rules = self._page.drawings.horizontal
        return [rule for rule in rules if rule.end - rule.start > 1.2 * self._body.size]

    def words(self, lines: list[Line]) -> list[Span]:
        if unread := [line for line in lines if line not in self._words]:
            self._words.update(zip(unread, self._page.words(unread), strict=True))
        return [word for line in lines for word in self._words[line]]

    def beside(self, caption: range) -> list[Line]:
        """The lines of a caption's table: before or after it, whichever are nearer and tabular."""
        lines = self._page.lines
        first, last = lines[caption.start], lines[caption.stop - 1]
        above = self._reach(first, lines[: caption.start][::-1], -1)
        below = self._reach(last, lines[caption.stop :], 1)
        if not above and not below:  # The caption was written apart from its table.
            near = self._in_column_of(first)
            above = self._reach(first, [line for line in near[::-1] if line.y < first.y], -1)
            below = self._reach(last, [line for line in near if line.y > last.y], 1)
        if above and below:
            gap_above = first.y - first.size - max(line.y for line in above)
            gap_below = min(line.y - line.size for line in below) - last.y
            return above[::-1] if gap_above < gap_below + first.size / 2 else below
        return above[::-1] or below

    def _in_column_of(self, caption: Line) -> list[Line]:
        across = [rule for rule in self.rules if caption.overlaps(rule.start, rule.end)]
        rule = min(across, key=lambda rule: abs(rule.at - caption.y), default=None)
        left, right = (rule.start, rule.end) if rule else (caption.left, caption.right)
        return [line for line in self._by_height[1] if line.overlaps(left, right)]

    def _reach(self, edge: Line, lines: list[Line], direction: int) -> list[Line]:
        """The first of ``lines``, which lead away from a caption, as far as they are its table."""
        size, farthest = self._body.size, 0.0
        frames = self._frames
        found: list[Line] = []
        for index, line in enumerate(lines):
            distance = direction * (line.y - edge.y)
            if line in self._taken or distance < 0.4 * size:
                break
            if not _is_framed(line, frames):
                # A label for several rows comes first, but stands at their middle.
                nearest = (
                    min(abs(ln.y - edge.y) for ln in lines[index : index + 3])
                    if found
                    else distance
                )
                is_far = nearest - farthest > (_MAX_GAP if found else _MAX_CAPTION_GAP) * size
                if is_far or self._is_text(line):
                    break
            found.append(line)
            farthest = max(farthest, distance)
        framed = [index for index, line in enumerate(found) if _is_framed(line, frames)]
        is_framed = bool(framed)
        if is_framed:
            found = found[: self._end_beyond_frame(found, framed[-1] + 1, direction)]
        while found and not is_framed and self._is_stray(found[-1], found[0]):
            found.pop()
        rows = (line for line in found[:12] if is_numeric_row(line.text) or self._has_columns(line))
        return found if len(found) > 1 and (is_framed or len(list(islice(rows, 2))) > 1) else []

    @cached_property
    def _frames(self) -> list[tuple[Rule, Rule]]:
        """Pairs of equal rules, one under the other, with no caption or paragraph between."""
        margin = _TOP_MARGIN * self._page.height
        long = [r for r in self.rules if r.end - r.start > 5 * self._body.size and r.at > margin]
        frames = []
        for index, upper in enumerate(long):
            alike = (
                r
                for r in long[index + 1 :]
                if abs(r.start - upper.start) + abs(r.end - upper.end) < 4
            )
            lower = next(alike, None)
            if lower and not self._is_interrupted(upper, lower):
                frames.append((upper, lower))
        return frames

    @cached_property
    def _by_height(self) -> tuple[list[float], list[Line]]:
        lines = sorted(self._page.lines, key=attrgetter("y"))
        return [line.y for line in lines], lines

    def _is_interrupted(self, upper: Rule, lower: Rule) -> bool:
        """Whether a caption, another table or running text lies between two rules.

        A running header may have a rule too, as long as that of a table further down.
        """
        heights, lines = self._by_height
        level = lines[bisect(heights, upper.at + 1) : bisect(heights, lower.at + 1)]
        between = [line for line in level if line.overlaps(upper.start, upper.end)]
        flush = (ln for ln in between if abs(ln.left - upper.start) + abs(ln.right - upper.end) < 5)
        return not self._taken.isdisjoint(between) or sum(map(self._is_text, flush)) > 1

    def _is_text(self, line: Line) -> bool:
        is_heading = line.is_bold and line.size > self._body.size + 0.5
        return (is_heading or self._body.is_running_text(line)) and not self._has_columns(line)

    def _has_columns(self, line: Line) -> bool:
        """Whether the line has gaps as wide as a table's, not counting a section number's."""
        words = self.words([line])
        if len(words) > 1 and not words[0].text.strip("0123456789.")[1:]:
            words = words[1:]
        gaps = [after.left - word.right for word, after in pairwise(words)]
        wide = [gap / line.size for gap in gaps if gap > _COLUMN_GAP * line.size]
        # A run-in heading has one wide space. Those of a loosely justified line are all alike.
        is_uneven = len(gaps) < 4 or max(gaps) > 2 * min(gaps) or is_numeric_row(line.text)
        return sum(wide) > 2 * _COLUMN_GAP and is_uneven

    def _end_beyond_frame(self, lines: list[Line], end: int, direction: int) -> int:
        """The index at which the table ends, at or after its last rule.

        Rows may go on beyond the last rule, and notes in small type may stand beneath it.
        """
        while end < len(lines):
            line, before = lines[end], lines[end - 1]
            is_small = line.tallest < self._body.size - 0.4 and not line.text.isupper()
            is_note = direction > 0 and is_small and line.is_under(before, 2.6)
            is_row = is_numeric_row(line.text) or self._has_columns(line) or line.angle
            is_header = direction < 0 and any(map(self._has_columns, lines[end + 1 : end + 2]))
            if not (
                is_note or ((is_row or is_header) and abs(line.y - before.y) < 2.6 * line.size)
            ):
                break
            end += 1
        return end

    def _is_stray(self, line: Line, row: Line) -> bool:
        """Whether the line is a heading or a paragraph's short last line, and no part of the table.

        A spanning header starts further right.
        """
        is_emphatic = line.is_bold or line.text.isupper()
        is_plain = self._body.sets(line) and line.left < row.left + 2 * line.size
        is_text = is_plain or (is_emphatic and line.tallest > self._body.size - 0.4)
        return is_text and not (is_numeric_row(line.text) or self._has_columns(line))

    def bare(self, lines: list[Line]) -> Iterator[list[Line]]:
        """Labelled rows of numbers with no caption, as on the second page of a long table."""
        index = 0
        for is_row, group in groupby(lines, key=lambda line: is_numeric_row(line.text)):
            rows = list(group)
            is_stacked = is_row and len(rows) >= _MIN_BARE_ROWS and rows[1].is_under(rows[0], 2.5)
            if is_stacked and all(row.text[0].isalpha() and self._has_columns(row) for row in rows):
                above = lines[index - 1]
                has_header = rows[0].is_under(above, 2.5) and self._has_columns(above)
                yield [above, *rows] if has_header else rows
            index += len(rows)

    def rules_of(self, lines: list[Line]) -> list[Rule]:
        size = self._body.size
        left, right = min(line.left for line in lines), max(line.right for line in lines)
        top, bottom = min(ln.y for ln in lines) - 2 * size, max(ln.y for ln in lines) + 1.3 * size
        return [r for r in self.rules if top < r.at < bottom and r.start < right and left < r.end]

    def parts(self, lines: list[Line]) -> list[list[Line]]:
        """Splits the lines into the tables that stand side by side under one caption.

        The PDF has such tables one after the other.
        """
        rules = self.rules_of(lines)
        parts = [lines[:1]]
        for line in lines[1:]:
            part = parts[-1]
            is_higher = len(part) > 2 and line.y < part[-1].y - 2 * line.size
            is_beside = is_higher and all(other.right <= line.left + 1 for other in part)
            shared = (rule for rule in rules if rule.start < part[0].right and line.left < rule.end)
            if is_beside and rules and not any(shared):
                parts.append([])
            parts[-1].append(line)
        return parts


def _is_framed(line: Line, frames: list[tuple[Rule, Rule]]) -> bool:
    return any(
        upper.at < line.y - 1 < lower.at
        and upper.start - 3 < line.left < line.right < upper.end + 8
        for upper, lower in frames
    )


class Floats:
    """A page's captions and tables, as blocks.

    ``blocks`` are keyed by the line that they replace. ``taken`` are all their lines.
    """

    def __init__(self, page: Page, body: Body, setter: Typesetter) -> None:
        self._page, self._body, self._setter = page, body, setter
        self.blocks: dict[Line, list[Block]] = {}
        self.taken: set[Line] = set()
        self._regions = Regions(page, body, self.taken)
        captions = list(self._captions())
        self.taken.update(page.lines[index] for span in captions for index in span)
        has_figure = False
        for span in captions:
            caption = setter.block("caption", page.lines[span.start : span.stop])
            self.blocks[page.lines[span.start]] = [caption]
            if is_table_caption(caption.text):
                self._add_table(self._regions.beside(span), caption)
            else:
                has_figure = True
        self.in_figures = page.lines_in_figures() - self.taken if has_figure else set()
        free = [
            line for line in page.lines if line not in self.taken and line not in self.in_figures
        ]
        for rows in self._regions.bare(free):
            self._add_table(rows, None)

    def _captions(self) -> Iterator[range]:
        lines = self._page.lines
        for start, line in enumerate(lines):
            if line.text[0] in "TFSE" and self._opens_caption(line, lines[start - 1]):
                stop = start + 1
                while stop < len(lines) and self._continues(lines[start:stop], lines[stop]):
                    stop += 1
                yield range(start, stop)

    def _opens_caption(self, line: Line, before: Line) -> bool:
        label = CAPTION_LABEL.match(line.text)
        if not label or line.angle or "...." in line.text.replace(" ", ""):
            return False
        rest = line.text[label.end() :].lstrip()
        is_styled = line.spans[0].font.bold or label[0].isupper() or not self._body.sets(line)
        if not (CAPTION.match(line.text) or not rest or (is_styled and not rest[0].islower())):
            return False
        # A sentence may wrap onto "Table 3. We then ...".
        return not (
            line.is_under(before, 1.12 * self._body.leading)
            and abs(line.size - before.size) < 0.3
            and before.width > 0.6 * self._body.width
            and not before.text.endswith(".")
            and not is_numeric_row(before.text)
            and not (rest.startswith(":") and not before.text[-1].isalpha())
        )

    def _continues(self, caption: list[Line], line: Line) -> bool:
        last = caption[-1]
        if abs(line.y - last.y) < 0.8 * last.size and -2 < line.left - last.right < 2 * last.size:
            return True
        is_label = len(caption) == 1 and bool(CAPTION_LABEL.fullmatch(last.text.rstrip(".:")))
        leading = 1.9 if is_label else max(1.38, 1.1 * self._body.leading)
        if not line.is_under(last, leading) or CAPTION.match(line.text):
            return False
        if is_table_caption(caption[0].text) and self._is_ruled_off(last, line):
            return False
        if is_label:
            return True
        difference = min(abs(line.tallest - last.tallest), abs(line.size - last.size))
        if difference > 0.6 and not (line.font.is_math or last.font.is_math):
            return False
        room = max(other.right for other in (*caption, line)) - last.right
        if not last.text.endswith("."):
            return (
                line.text[0].islower() or room < (2 + 0.6 * len(line.text.split()[0])) * last.size
            )
        is_wide = len(caption) > 1 or last.width > 0.93 * self._body.width or len(last.text) > 60
        return is_wide and room < last.size

    def _is_ruled_off(self, upper: Line, lower: Line) -> bool:
        return any(
            upper.y + upper.size / 4 < rule.at < lower.y - lower.size / 2
            and rule.end - rule.start > 0.9 * lower.width
            and lower.overlaps(rule.start, rule.end)
            for rule in self._regions.rules
        )

    def _add_table(self, lines: list[Line], caption: Block | None) -> None:
        """Adds the table in these lines. One column, such as a prompt between rules, stays text."""
        parts = self._regions.parts(lines) if lines else []
        blocks = [block for part in parts for block in self._blocks(part, caption)]
        if any(block.table for block in blocks):
            self.taken.update(lines)
            self.blocks[lines[0]] = blocks

    def _blocks(self, lines: list[Line], caption: Block | None) -> Iterator[Block]:
        """The table, and then the notes beneath its last rule."""
        rules = self._regions.rules_of(lines)
        longest = max((rule.end - rule.start for rule in rules), default=0)
        full = [rule.at for rule in rules if rule.end - rule.start > 0.9 * longest]
        notes = [line for line in lines if len(full) > 1 and line.y > full[-1]]
        if len(notes) > len(lines) / 2 or any(is_numeric_row(line.text) for line in notes):
            notes = []
        rows = [line for line in lines if line not in notes]
        words = [word for word in self._regions.words(rows) if word.text]
        if any(word.text != "|" for word in words):
            table = table_of(words, rules, self._page.drawings.vertical, self._setter)
            if table.width > 1 and not _is_running_text(table):
                yield table_block(table, self._page.number, caption)
            else:
                yield self._setter.block("prose", rows)
        if notes:
            yield self._setter.block("note", notes)


def _is_running_text(table: Table) -> bool:
    """Whether the table is really prose.

    The wide spaces of a few justified lines make columns that are otherwise empty.
    """
    first = [len(cell.text) for cell in table.cells if not cell.column]
    others = [cell.text for cell in table.cells if cell.column]
    is_sparse = sum(map(len, others)) < 0.15 * sum(first) and max(first, default=0) > 200
    return is_sparse and 2 * sum(map(is_numeric, others)) < len(others)
