"""Blocks of any format, joined into one text with sections, sentences and tables."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from extraction.documents.blocks import CAPTION_LABEL, Block, opening_mark
from extraction.documents.document import RUN_IN, Document, Imprint, Mark, Section, Sentence
from extraction.documents.headings import ABSTRACT
from extraction.documents.limits import check_length, check_text
from extraction.documents.sentences import MAX_SENTENCE, bounded_spans, sentence_spans
from extraction.documents.table import Cell, Span, Table
from extraction.documents.text_tables import tables_from_rows

FRONT = "Front matter"
_MAX_TITLE = 300
_MAX_RUN_IN_WORDS = 10
# The characters of a page or two, which is as far as a table floats.
_FLOAT_REACH = 7000
_WORD = re.compile(r"[A-Za-z]{3}")


def assemble(blocks: list[Block], imprint: Imprint) -> Document:
    """Joins blocks into a document.

    Raises DocumentError if the text is too long, too short or unreadable.
    """
    blocks = [block for block in blocks if block.text]
    text = "\n".join(block.text for block in blocks)
    check_length(len(text))
    check_text(text)

    sections = [Section(FRONT, 1)]
    sentences: list[Sentence] = []
    marks, bare_rows = [], []
    spans: dict[Block, Span] = {}
    offset, in_body = 0, False
    for block in blocks:
        if block.kind == "heading":
            sections.append(Section(block.text[:_MAX_TITLE], min(block.level, RUN_IN - 1)))
            in_body = not block.text.lower().startswith("abstract")
        elif len(sections) == 1 and block.kind == "prose" and ABSTRACT.match(block.text):
            sections.append(Section("Abstract", 1))
        elif in_body and (run_in := _run_in_heading(block)):
            sections.append(Section(run_in, RUN_IN))
        section = _section_of(block, sections)
        for start, end in _sentence_spans(block):
            page = next((page for at, page in reversed(block.pages) if at <= start), None)
            if block.kind == "table" and not block.table:
                bare_rows.append(len(sentences))
            sentences.append(Sentence(offset + start, offset + end, section, page, block.kind))
        spans[block] = (offset, offset + len(block.text))
        if block.is_item:
            marks.append(Mark(*spans[block], "item"))
        if block.kind not in ("title", "heading"):
            marks += (Mark(offset + m.start, offset + m.end, m.style) for m in block.marks)
        offset += len(block.text) + 1
    tables = [*_tables(blocks, spans), *tables_from_rows(text, sentences, bare_rows)]
    tables.sort(key=lambda table: table.cells[0].start)
    _move_floats(text, sections, sentences, tables)
    title = next((block.text[:_MAX_TITLE] for block in blocks if block.kind == "title"), None)
    return Document(title, text, sections, sentences, marks, tables, imprint)


def _section_of(block: Block, sections: list[Section]) -> int:
    """The number of a block's section.

    A float lands wherever it fits, so it does not belong to the run-in heading before it.
    """
    last = len(sections) - 1
    return _parent(sections, last) if block.kind in ("table", "caption", "note") else last


def _parent(sections: list[Section], number: int) -> int:
    """The section itself, or the one that holds it if its heading is run in."""
    while sections[number].level == RUN_IN:
        number -= 1
    return number


def _move_floats(
    text: str, sections: list[Section], sentences: list[Sentence], tables: list[Table]
) -> None:
    """Assigns each table that floated elsewhere to the section that refers to it."""

    def at(offset: int) -> int:
        return bisect_right(sentences, offset, key=attrgetter("start")) - 1

    for table in tables:
        label = CAPTION_LABEL.match(text, *table.caption) if table.caption else None
        if not label or not table.caption:
            continue
        mentions = (sentences[at(offset)] for offset in _mentions(text, label[0], label.start()))
        referring = [_parent(sections, s.section) for s in mentions if s.kind == "prose"]
        if referring and sentences[at(label.start())].section not in referring:
            cells = (table.cells[0].start, table.cells[-1].end)
            for start, end in (table.caption, cells, *table.notes):
                for number in range(at(start), at(end - 1) + 1):
                    sentences[number] = sentences[number]._replace(section=referring[0])


def _mentions(text: str, label: str, near: int) -> list[int]:
    """The offsets at which a float is named within reach of it, nearest first."""
    found, offset = [], max(0, near - _FLOAT_REACH)
    while (offset := text.find(label, offset, near + _FLOAT_REACH)) >= 0:
        offset += len(label)
        if not text[offset : offset + 1].isdecimal():
            found.append(offset - 1)
    return sorted(found, key=lambda offset: abs(offset - near))


def _run_in_heading(block: Block) -> str | None:
    """A paragraph's run-in heading, or None.

    That is the emphasised words that open it, unless they are its first sentence's subject.
    """
    if block.kind != "prose" or block.is_item or not block.marks or block.is_aside:
        return None
    bold = opening_mark(block, "bold")
    mark = bold or opening_mark(block, "italic")
    if not mark:
        return None
    words, rest = block.text[: mark.end], block.text[mark.end :].lstrip()
    if words.count(" ") >= _MAX_RUN_IN_WORDS or words[0].islower() or not _WORD.search(words):
        return None
    is_closed = words.endswith((".", ":", "?")) or rest.startswith((".", ":"))
    if bold:
        is_heading = is_closed or not rest or rest[0].isupper()
    else:  # A whole sentence in italics is an example.
        is_heading = is_closed if rest else words[-1].isalpha() and words.count(" ") < 5
    return words.rstrip(".: ") if is_heading else None


def _sentence_spans(block: Block) -> Iterator[Span]:
    if block.kind in ("title", "heading"):
        yield from bounded_spans(block.text, 0, len(block.text))
    elif block.kind != "table":
        yield from sentence_spans(block.text)
    else:
        offset = 0
        for row in block.text.split("\n"):
            spans = sentence_spans(row) if len(row) > MAX_SENTENCE else [(0, len(row))]
            yield from ((offset + start, offset + end) for start, end in spans)
            offset += len(row) + 1


def _tables(blocks: list[Block], spans: dict[Block, Span]) -> list[Table]:
    tables: list[Table] = []
    for block in blocks:
        if block.table:
            offset = spans[block][0]
            cells = tuple(Cell(*cell[:-1], offset + cell.start) for cell in block.table.cells)
            caption = spans.get(block.caption) if block.caption else None
            tables.append(Table(cells, block.table.header_rows, caption))
        elif block.kind == "note" and tables:
            tables[-1] = replace(tables[-1], notes=(*tables[-1].notes, spans[block]))
    return tables
