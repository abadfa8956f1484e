"""Which lines of a page are a table: those beside a caption, or bare rows of numbers."""

from bisect import bisect
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, islice, pairwise
from operator import attrgetter

from extraction.documents.pdf.geometry import Rule
from extraction.documents.pdf.lines import Body, Line, Span
from extraction.documents.pdf.pages import Page
from extraction.documents.text_tables import is_numeric_row

# Distances are in sizes of the body type.
_MAX_GAP = 3.2
_MAX_CAPTION_GAP = 5.0
_COLUMN_GAP = 1.1
_MIN_BARE_ROWS = 2
# The share of a page's height within which a rule underlines the running header.
_TOP_MARGIN = 0.06


class Regions:
    """``taken`` are the lines of the captions and of the tables found so far."""

    def __init__(self, page: Page, body: Body, taken: set[Line]) -> None:
        self._page, self._body, self._taken = page, body, taken
        self._words: dict[Line, list[Span]] = {}

    @cached_property
    def rules(self) -> list[Rule]:
        """Without those of fractions and accents."""
        rules = self._page.drawings.horizontal
        return [rule for rule in rules if rule.end - rule.start > 1.2 * self._body.size]

    def words(self, lines: list[Line]) -> list[Span]:
        if unread := [line for line in lines if line not in self._words]:
            self._words.update(zip(unread, self._page.words(unread), strict=True))
        return [word for line in lines for word in self._words[line]]

    def beside(self, caption: range) -> list[Line]:
        """The lines written before the caption or after it, whichever are nearer and tabular."""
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
        """As many of ``lines``, which lead away from a caption, as are its table."""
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
        """A running header may have a rule too, as long as that of a table further down."""
        heights, lines = self._by_height
        level = lines[bisect(heights, upper.at + 1) : bisect(heights, lower.at + 1)]
        between = [line for line in level if line.overlaps(upper.start, upper.end)]
        flush = (ln for ln in between if abs(ln.left - upper.start) + abs(ln.right - upper.end) < 5)
        return not self._taken.isdisjoint(between) or sum(map(self._is_text, flush)) > 1

    def _is_text(self, line: Line) -> bool:
        is_heading = line.is_bold and line.size > self._body.size + 0.5
        return (is_heading or self._body.is_running_text(line)) and not self._has_columns(line)

    def _has_columns(self, line: Line) -> bool:
        """The gap after a section's number does not count."""
        words = self.words([line])
        if len(words) > 1 and not words[0].text.strip("0123456789.")[1:]:
            words = words[1:]
        gaps = [after.left - word.right for word, after in pairwise(words)]
        wide = [gap / line.size for gap in gaps if gap > _COLUMN_GAP * line.size]
        # A run-in heading has one wide space. Those of a loosely justified line are all alike.
        is_uneven = len(gaps) < 4 or max(gaps) > 2 * min(gaps) or is_numeric_row(line.text)
        return sum(wide) > 2 * _COLUMN_GAP and is_uneven

    def _end_beyond_frame(self, lines: list[Line], end: int, direction: int) -> int:
        """Rows may go on beyond the last rule, and notes in small type may stand beneath it."""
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
        """A heading, or a paragraph's short last line. A spanning header starts further right."""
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
        """Tables that stand side by side under one caption are written one after the other."""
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
