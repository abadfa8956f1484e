"""A PDF's pages, read as they are set, into blocks."""

from collections import defaultdict
from collections.abc import Iterator

from extraction.documents.back_matter import bibliography_lines, checklist_lines
from extraction.documents.blocks import LIST_MARKER, Block
from extraction.documents.document import Imprint
from extraction.documents.hyphenation import Hyphenation
from extraction.documents.imprint import find_imprint
from extraction.documents.legibility import check_text_layer
from extraction.documents.pdf.columns import in_reading_order
from extraction.documents.pdf.floats import Floats
from extraction.documents.pdf.footnotes import take_footnotes
from extraction.documents.pdf.headings import find_headings
from extraction.documents.pdf.lines import Body, Line, body_type
from extraction.documents.pdf.margins import strip_line_numbers, strip_margins
from extraction.documents.pdf.pages import Page
from extraction.documents.pdf.paragraphs import Typesetter, column_margins, paragraphs
from extraction.documents.pdf.title import find_title, title_text
from extraction.documents.text_tables import is_numeric_row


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
        """The items, with headings as blocks."""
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
