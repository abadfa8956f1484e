"""Blocks: the headings, paragraphs and tables that each format's parser hands over."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from extraction.documents.document import Kind, Mark, Style
from extraction.documents.table import Cell, Table

_LABEL = (
    r"(?:Table|TABLE|Tab\.|Figure|FIGURE|Fig\.|FIG\.) ?(?:[A-Z]?\.?\d+(?:\.\d+)*[a-z]?|[IVXL]+)"
)
CAPTION_LABEL = re.compile(rf"(?:Supplementary |Extended Data )?{_LABEL}\b")
CAPTION = re.compile(rf"{CAPTION_LABEL.pattern}(?: ?[:.|] | ?:| [–—-] )")
BULLETS = "•◦▪▫‣●○■□➢►"
LIST_MARKER = re.compile(rf"[{BULLETS}] ?|[–∗*·-] |\(?(?:\d\d?|[a-h]|[ivx]+)\) |\d\d?\. ")
# Stands for a citation whose source gives only a key.
CITATION = "[citation]"
_TABLE_NOTE = re.compile(r"(?i:notes?|source|abbreviations)[.:] |[*∗†‡]+ ?\S")


class Run(NamedTuple):
    """A stretch of text in one style, on one page."""

    text: str
    bold: bool = False
    italic: bool = False
    page: int | None = None


@dataclass(slots=True, eq=False)
class Block:
    """A heading, paragraph, caption or table, as a parser hands it over.

    Offsets are into ``text``. ``pages`` holds (offset, page) for each page that it touches. A
    table's text has a line for each row. Where the source has no cells, a block is one row. An
    aside is text within a figure or a box.
    """

    kind: Kind
    text: str
    pages: list[tuple[int, int]] = field(default_factory=list)
    level: int = 1
    marks: list[Mark] = field(default_factory=list)
    is_item: bool = False
    is_aside: bool = False
    table: Table | None = None
    caption: "Block | None" = None

    @property
    def is_bold(self) -> bool:
        return Mark(0, len(self.text), "bold") in self.marks


def text_block(kind: Kind, runs: Iterable[Run]) -> Block:
    """A block with the runs joined on one line, and single spaces between their words."""
    block = Block(kind, "")
    parts: list[str] = []
    length, wants_space = 0, False
    for text, bold, italic, page in runs:
        words = " ".join(text.split())
        if not words:
            wants_space |= bool(text)
            continue
        before = length
        if length and (wants_space or text[0].isspace()):
            parts.append(" ")
            length += 1
        if page and (not block.pages or block.pages[-1][1] != page):
            block.pages.append((length, page))
        if bold:
            _add_mark(block.marks, before, Mark(length, length + len(words), "bold"))
        if italic:
            _add_mark(block.marks, before, Mark(length, length + len(words), "italic"))
        parts.append(words)
        length += len(words)
        wants_space = text[-1].isspace()
    block.text = "".join(parts)
    return block


def _add_mark(marks: list[Mark], previous_end: int, mark: Mark) -> None:
    """Adds a mark, or extends that of the words before if they have the same style."""
    for index in range(max(0, len(marks) - 2), len(marks)):
        if marks[index].style == mark.style and marks[index].end == previous_end:
            marks[index] = marks[index]._replace(end=mark.end)
            return
    marks.append(mark)


def opening_mark(block: Block, style: Style) -> Mark | None:
    return next((m for m in block.marks[:2] if m.start == 0 and m.style == style), None)


def table_block(table: Table, page: int | None = None, caption: Block | None = None) -> Block:
    """A table as a block, in which each row reads "a | b | c".

    A merged cell leaves the others that it covers empty.
    """
    lines: list[str] = []
    cells: list[Cell] = []
    offset = 0
    for row in filter(None, table.rows):
        starting = {cell.column: cell for cell in row}
        line = ""
        for column in range(table.width):
            if column:
                line += " |" if line else "|"
            if cell := starting.get(column):
                line += " " if line else ""
                cells.append(Cell(*cell[:-1], start=offset + len(line)))
                line += cell.text
        lines.append(line)
        offset += len(line) + 1
    placed = replace(table, cells=tuple(cells))
    pages = [(0, page)] if page else []
    return Block("table", "\n".join(lines), pages, table=placed, caption=caption)


def is_table_caption(text: str) -> bool:
    label = CAPTION_LABEL.match(text)
    return bool(label) and "tab" in text[: label.end() if label else 0].lower()


def link_captions(blocks: list[Block]) -> None:
    """Gives tables the captions and notes beside them, where the source does not link them.

    A caption above belongs to the table unless the table before took it.
    """
    taken = {block.caption for block in blocks}
    for index, block in enumerate(blocks):
        if block.kind != "table" or not block.table:
            continue
        below = blocks[index + 1 : index + 3]
        if below and below[0].kind == "prose" and _TABLE_NOTE.match(below[0].text):
            below.pop(0).kind = "note"
        if block.caption is None:
            beside = [*blocks[max(0, index - 1) : index], *below[:1]]
            free = (b for b in beside if b.kind == "caption" and b not in taken)
            block.caption = next((b for b in free if is_table_caption(b.text)), None)
            taken.add(block.caption)
