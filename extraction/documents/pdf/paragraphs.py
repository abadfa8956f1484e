"""Lines grouped into paragraphs, which carry on past the footnotes and floats in their way."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from extraction.documents.blocks import BULLETS, LIST_MARKER, Block, Run, text_block
from extraction.documents.document import Kind
from extraction.documents.headings import ABSTRACT
from extraction.documents.hyphenation import Hyphenation
from extraction.documents.pdf.typography import UNKNOWN, Body, Line, mend_ligatures
from extraction.documents.text_tables import is_numeric_row

_ENDS = (".", "?", "!", ":", ".”", '."', ".)", "?”", ".’")
# A page of floats may stand between a paragraph's two parts.
_MAX_PAGES_APART = 3


@dataclass(frozen=True)
class Typesetter:
    """Makes blocks of lines, with the paper's own words to settle hyphens and ligatures."""

    hyphenation: Hyphenation

    def block(self, kind: Kind, lines: list[Line]) -> Block:
        return text_block(kind, self._runs(lines))

    def text(self, text: str) -> str:
        return mend_ligatures(text, self.hyphenation.words) if UNKNOWN in text else text

    def _runs(self, lines: list[Line]) -> Iterator[Run]:
        """The lines as runs of one style: as few as possible, since each costs time."""
        parts: list[str] = []
        style = (False, False, 0)
        for line, following in zip(lines, [*lines[1:], None], strict=True):
            for span in line.spans:
                own = (span.font.bold, span.font.italic, line.page)
                if own != style and not (span.font.is_math and own[2] == style[2]):
                    yield Run(self.text("".join(parts)), *style)
                    parts, style = [], own
                parts.append(f" {span.text}" if span.is_spaced else span.text)
            if following:
                longer = len(self.hyphenation.mend(line.text, following.text)) - len(line.text)
                parts[-1] = parts[-1][:-1] if longer < 0 else parts[-1] + " " * longer
        yield Run(self.text("".join(parts)), *style)


def paragraphs(
    items: list[Line | Block], body: Body, in_figures: set[Line]
) -> list[list[Line] | Block]:
    """Groups lines into paragraphs, keeping blocks in their order.

    A block that interrupts a paragraph comes after the whole of it.
    """
    found: list[list[Line] | Block] = []
    current: list[Line] = []
    unfinished: list[Line] = []
    for item in items:
        if isinstance(item, Block):
            unfinished = [] if item.kind == "heading" else _if_unfinished(current, unfinished, body)
            found.append(item)
            current = []
        elif current and _continues(current, item, body):
            current.append(item)
        else:
            if current and current[-1] not in in_figures:
                unfinished = _if_unfinished(current, unfinished, body)
            if unfinished and item not in in_figures and _resumes(unfinished[-1], item):
                current, unfinished = unfinished, []
                current.append(item)
            else:
                current = [item]
                found.append(current)
    return found


def _if_unfinished(paragraph: list[Line], earlier: list[Line], body: Body) -> list[Line]:
    """The paragraph that later text may carry on. Labels and boxes leave the earlier one open."""
    if not paragraph:
        return earlier
    last = paragraph[-1]
    is_open = not last.text.endswith(_ENDS) and last.width > 0.6 * body.width
    is_column_text = abs(last.size - body.size) < 0.35 and any(
        abs(line.width - body.width) < body.size for line in paragraph[-3:]
    )
    if earlier and not is_column_text and last.page - earlier[-1].page < _MAX_PAGES_APART:
        return earlier
    return paragraph if is_open else []


def _resumes(last: Line, line: Line) -> bool:
    if abs(line.size - last.size) > 0.35 or LIST_MARKER.match(line.text) or line.angle:
        return False
    is_below = line.page == last.page and 0 < line.y - last.y < 4 * line.size
    is_full = abs(line.width - last.width) < 0.8 * line.size
    if line.text[0].islower():
        return is_full or line.width > 0.6 * last.width or line.text.endswith(_ENDS)
    is_plain = not line.spans[0].font.bold and line.font == last.font
    return is_plain and not is_below and (is_full or _ends_a_paragraph(line, last))


def _ends_a_paragraph(line: Line, last: Line) -> bool:
    return line.text.endswith(".") and line.width < last.width and last.text[-1].isalpha()


def _continues(paragraph: list[Line], line: Line, body: Body) -> bool:
    last, text = paragraph[-1], line.text
    if line.page != last.page or line.angle != last.angle:
        return False
    is_aligned = line.size == last.size and 0.9 < (line.y - last.y) / (line.size or 1) < 1.4
    if is_aligned and line.left == last.left and text[:2].isalpha() and text[0].islower():
        return True  # Most lines are settled here.
    step = line.y - last.y
    if abs(step) < 0.8 * line.size and line.left > last.left:
        return line.left - last.right < 2 * line.size  # The rest of a line that a formula broke.
    if not line.is_under(last, max(1.9, 1.4 * body.leading)):
        return False
    is_finished = last.text.endswith(_ENDS)
    if last.text[-1] == "-" and last.text[-2:-1].isalnum():
        return True
    if LIST_MARKER.match(text) and _starts_item(paragraph, line, body):
        return False
    if text[0].islower() and not is_finished:
        return abs(line.size - last.size) < 0.2 * last.size or last.font.is_math
    if abs(line.size - last.size) > 0.5 and not (line.font.is_math or last.font.is_math):
        return False
    if ABSTRACT.match(text) or (is_numeric_row(text) and is_numeric_row(last.text)):
        return False
    if _is_short(paragraph, line):
        return False
    if not is_finished:
        return True
    is_indented = line.left - last.left > 0.6 * line.size and not LIST_MARKER.match(last.text)
    is_outdented = len(paragraph) > 1 and last.left - line.left > 0.6 * line.size
    is_spaced = step > 1.15 * body.leading * line.size
    opens_bold = line.spans[0].font.bold and not last.spans[-1].font.bold and text[0].isupper()
    at_margin = abs(line.left - last.left) < 1
    return not (
        is_indented or is_outdented or is_spaced or (opens_bold and at_margin and _is_run_in(line))
    )


def _starts_item(paragraph: list[Line], line: Line, body: Body) -> bool:
    """Whether a line that opens with a list marker really starts an item.

    A sentence that counts "1) ... and 2) ..." may wrap onto a number too.
    """
    last = paragraph[-1]
    if line.text[0] in BULLETS or _is_short(paragraph, line):
        return True
    is_moved = abs(line.left - last.left) > 1 and len(paragraph) > 1
    is_spaced = line.y - last.y > 1.15 * body.leading * line.size
    in_list = LIST_MARKER.match(paragraph[0].text) and last.text.endswith((*_ENDS, ";"))
    return bool(is_moved or is_spaced or in_list)


def _is_run_in(line: Line) -> bool:
    return line.spans[0].text.endswith((".", ":"))


def _is_short(paragraph: list[Line], following: Line) -> bool:
    """Whether the last line had room for the next word, and so was ended on purpose."""
    last = paragraph[-1]
    edge = max(following.right, paragraph[-2].right if len(paragraph) > 1 else 0)
    room = edge - last.right
    if room < 2 * last.size:
        return last.width < 8 * last.size and len(paragraph) == 1 and not last.text.endswith("-")
    return room > last.size * (1.5 + 0.55 * len(following.text.partition(" ")[0]))


def column_margins(lines: list[Line], body: Body) -> set[int]:
    """The left edges of the running text, to within a point."""
    lefts = Counter(round(line.left) for line in lines if body.sets(line))
    least = 0.08 * lefts.total()
    return {left + step for left, count in lefts.items() if count >= least for step in (-1, 0, 1)}
