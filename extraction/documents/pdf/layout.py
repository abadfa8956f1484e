"""A PDF's pages as blocks in reading order, with columns and footnotes sorted out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from extraction.documents.back_matter import bibliography_lines, checklist_lines
from extraction.documents.blocks import LIST_MARKER, Block
from extraction.documents.document import Imprint
from extraction.documents.hyphenation import Hyphenation
from extraction.documents.imprint import find_imprint
from extraction.documents.limits import check_text_layer
from extraction.documents.pdf.floats import Floats
from extraction.documents.pdf.headings import find_headings, find_title, title_text
from extraction.documents.pdf.margins import strip_line_numbers, strip_margins
from extraction.documents.pdf.pages import Page
from extraction.documents.pdf.paragraphs import Typesetter, column_margins, paragraphs
from extraction.documents.pdf.typography import Body, Line, Span, body_type
from extraction.documents.text_tables import is_numeric_row

_MIN_ROWS = 5
_MIN_SHARE = 0.5
_MIN_WORDS_A_LINE = 2.5

_MARK = re.compile(r"\d{1,3}|[∗*†‡§¶⋆♠♣♢♡]{1,3}")
_MARKED = re.compile(rf"({_MARK.pattern})(?:\.? (?=[A-Zh])|(?=[A-Z][a-z ]|http))")
_HIGHEST = 0.5


def in_reading_order(page: Page) -> list[Line]:
    gutter = _gutter(page)
    if gutter is None:
        return page.lines
    ordered: list[Line] = []
    right: list[Line] = []
    for line in page.lines:
        before = [span for span in line.spans if span.left < gutter - 2]
        after = [span for span in line.spans if span.left >= gutter - 2]
        if before and before[-1].right > gutter:  # A title or a float, across both columns.
            ordered += [*right, line]
            right = []
            continue
        ordered += [Line(before, line.page)] if before else []
        right += [Line(after, line.page)] if after else []
    return ordered + right


def _gutter(page: Page) -> int | None:
    """Where the second column starts, if most rows go on to it and both sides read as prose."""
    wide = [ln for ln in page.lines if len(ln.spans) > 1 and ln.width > 0.4 * page.width]
    if len(wide) < max(_MIN_ROWS, _MIN_SHARE * len(page.lines)):
        return None
    starts = [
        (round(span.left), line, index)
        for line in wide
        for index, span in enumerate(line.spans[1:], 1)
        if 0.4 < span.left / page.width < 0.62
        and span.left - line.spans[index - 1].right > line.size
    ]
    counts = Counter(left for left, _, _ in starts)
    gutter = max(counts, key=counts.__getitem__, default=0)
    if counts[gutter] < max(_MIN_ROWS, _MIN_SHARE * len(page.lines)):
        return None
    rows = [
        (line.spans[:index], line.spans[index:]) for left, line, index in starts if left == gutter
    ]
    for side in zip(*rows, strict=True):
        words = sum(word[0].isalpha() for spans in side for s in spans for word in s.text.split())
        running_on = sum(spans[0].text[0].islower() for spans in side)
        if words < _MIN_WORDS_A_LINE * len(side) or 4 * running_on < len(side):
            return None
    return gutter


class Footnote(NamedTuple):
    """A footnote's lines. ``caller`` is the line that has its mark, if one was found."""

    lines: list[Line]
    caller: Line | None


def take_footnotes(page: Page, lines: list[Line], body: Body) -> list[Footnote]:
    """The footnotes among a page's lines.

    Also removes each footnote's mark from the line that calls it, or BLEU¹ would be BLEU-1.
    """
    notes: list[tuple[str, list[Line]]] = []
    for index, line in enumerate(lines):
        if line.y < _HIGHEST * page.height or line.size > body.size + 0.1:
            continue
        last = notes[-1][1][-1] if notes else None
        if (mark := _mark_of(line, body)) and _is_at_foot(line, lines, body):
            notes.append((mark, [line]))
        elif last is lines[index - 1] and last and _carries_on(line, last, body):
            notes[-1][1].append(line)
    own = {line for _, group in notes for line in group}
    text = [line for line in lines if len(line.spans) > 1 and line not in own] if notes else []
    return [Footnote(group, _remove_mark(text, mark)) for mark, group in notes]


def _carries_on(line: Line, last: Line, body: Body) -> bool:
    return line.is_under(last, 1.7) and line.size < max(last.size + 0.4, body.size - 0.4)


def _mark_of(line: Line, body: Body) -> str | None:
    first = line.spans[0]
    if line.is_raised(first) and _MARK.fullmatch(first.text):
        return first.text
    marked = _MARKED.match(line.text) if line.size < body.size - 0.4 else None
    # A number on the baseline more often starts an entry of a list.
    return marked[1] if marked and not marked[1].isdecimal() else None


def _is_at_foot(line: Line, lines: list[Line], body: Body) -> bool:
    """Whether the line is at the foot of its column, with no running text beneath it."""
    if line.size > body.size - 0.4:
        return not any(
            line.is_under(other, body.leading * 1.2) for other in lines if body.sets(other)
        )
    beneath = (o for o in lines if o.y > line.y + 1 and o.overlaps(line.left, line.right))
    return sum(map(body.is_running_text, beneath)) < 2


def _remove_mark(lines: list[Line], mark: str) -> Line | None:
    for line in lines:
        for index, span in enumerate(line.spans[1:], 1):
            if span.text == mark and line.is_raised(span) and not _is_power(line.spans[index - 1]):
                line.remove(span)
                return line
    return None


def _is_power(base: Span) -> bool:
    return base.font.is_math or (len(base.text.rsplit(" ", 1)[-1]) == 1 and base.text[-1].isalpha())


def blocks_of(pages: list[Page], stated_title: str) -> tuple[list[Block], Imprint]:
    strip_line_numbers(pages)
    for page in pages:
        page.lines = in_reading_order(page)
    body = body_type([page.lines for page in pages])
    title = find_title(pages, body, stated_title)
    imprint = find_imprint(_outside_text(pages[title[0].page - 1 if title else 0], body))
    strip_margins(pages, body, title)
    check_text_layer(
        sum(len(line.text) for page in pages for line in page.lines if line not in title),
        len(pages),
    )
    layout = _Layout(pages, body, title)
    blocks = list(layout.blocks())
    if title:
        text = layout.setter.text(title_text(title, stated_title, layout.setter.hyphenation))
        blocks.insert(0, Block("title", " ".join(text.split()), [(0, title[0].page)]))
    return blocks, imprint


def _outside_text(page: Page, body: Body) -> Iterator[str]:
    for line in page.lines:
        if not body.sets(line) or not 0.1 < line.y / page.height < 0.88:
            yield line.text


class _Layout:
    """Takes floats and footnotes out of the pages. The lines that remain are the text."""

    def __init__(self, pages: list[Page], body: Body, title: list[Line]) -> None:
        self._body = body
        everything = "\n".join([line.text for page in pages for line in page.lines])
        self.setter = Typesetter(Hyphenation(everything))
        self._items: list[Line | Block] = []
        self._in_figures: set[Line] = set()
        self._footnotes: dict[Line, list[Block]] = defaultdict(list)
        for page in pages:
            if title and page.number == title[0].page:
                page.lines = [line for line in page.lines if line not in title]
            self._add(page)
            page.close()

    def _add(self, page: Page) -> None:
        floats = Floats(page, self._body, self.setter)
        self._in_figures |= floats.in_figures - floats.taken
        lines = [ln for ln in page.lines if ln not in floats.taken and ln not in floats.in_figures]
        taken, placed = set(floats.taken), dict(floats.blocks)
        for note, caller in take_footnotes(page, lines, self._body):
            taken.update(note)
            block = self.setter.block("footnote", _unmarked(note))
            if caller:
                self._footnotes[caller].append(block)
            else:
                placed[note[0]] = [block]
        for line in page.lines:
            if line in taken:
                self._items += placed.get(line, ())
            else:
                self._items.append(line)

    def blocks(self) -> Iterator[Block]:
        lines = [item for item in self._items if isinstance(item, Line)]
        margins = column_margins(lines, self._body)
        for found in paragraphs(self._without_back_matter(lines), self._body, self._in_figures):
            if isinstance(found, Block):
                yield found
                continue
            first = found[0]
            is_row = (
                len(found) == 1 and is_numeric_row(first.text) and first not in self._in_figures
            )
            block = self.setter.block("table" if is_row else "prose", found)
            block.is_item = not is_row and bool(LIST_MARKER.match(block.text))
            block.is_aside = (
                first in self._in_figures
                or abs(first.size - self._body.size) > 0.6
                or margins.isdisjoint(round(line.left) for line in found[:2])
            )
            yield block
            for line in found:
                yield from self._footnotes.pop(line, ())
        # Those whose mark is in a heading.
        yield from (note for notes in self._footnotes.values() for note in notes)

    def _without_back_matter(self, lines: list[Line]) -> list[Line | Block]:
        """The items without bibliography and checklists, and with headings turned into blocks."""
        headings, by_type = find_headings(lines, self._body, self._in_figures)
        replaced: dict[Line, Block | None] = {}
        for heading in headings:
            block = self.setter.block("heading", heading.lines)
            block.level = heading.level
            replaced |= {**dict.fromkeys(heading.lines), heading.lines[0]: block}
        text = [line for line in lines if line not in self._in_figures]
        texts = [line.text for line in text]
        starts = {index for index, line in enumerate(text) if replaced.get(line)}
        for index in checklist_lines(texts, starts) | bibliography_lines(texts, starts, by_type):
            replaced[text[index]] = None
        items = (replaced.get(it, it) if isinstance(it, Line) else it for it in self._items)
        return [item for item in items if item]


def _unmarked(note: list[Line]) -> list[Line]:
    first = note[0]
    if len(first.spans) > 1 and first.is_raised(first.spans[0]):
        return [Line(first.spans[1:], first.page), *note[1:]]
    return note
