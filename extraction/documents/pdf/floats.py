"""A page's captions, with the tables and figures that they belong to."""

from collections.abc import Iterator

from extraction.documents.blocks import (
    CAPTION,
    CAPTION_LABEL,
    Block,
    is_table_caption,
    table_block,
)
from extraction.documents.pdf.lines import Body, Line
from extraction.documents.pdf.pages import Page
from extraction.documents.pdf.paragraphs import Typesetter
from extraction.documents.pdf.tables import table_of
from extraction.documents.pdf.tables.region import Regions
from extraction.documents.table import Table, is_numeric
from extraction.documents.text_tables import is_numeric_row


class Floats:
    """``blocks`` are keyed by the line in whose place they stand. ``taken`` are all their lines."""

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
        """What has only one column, such as a prompt between rules, is left as text."""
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
    """The wide spaces of a few justified lines make columns that are otherwise empty."""
    first = [len(cell.text) for cell in table.cells if not cell.column]
    others = [cell.text for cell in table.cells if cell.column]
    is_sparse = sum(map(len, others)) < 0.15 * sum(first) and max(first, default=0) > 200
    return is_sparse and 2 * sum(map(is_numeric, others)) < len(others)
