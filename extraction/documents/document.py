"""A parsed paper: its text, with the sections, sentences, emphasis and tables in it."""

import hashlib
import json
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from extraction.documents.table import Cell, Table
from extraction.schema import Evidence

# A note belongs to a table, and a footnote to the text.
Kind = Literal["title", "heading", "prose", "caption", "table", "note", "footnote"]
Style = Literal["bold", "italic", "item"]
# The level of a section whose heading is the first words of a paragraph.
RUN_IN = 9


class Section(NamedTuple):
    """A section's title and heading level."""

    title: str
    level: int


class Sentence(NamedTuple):
    """A sentence, heading or table row, as offsets into the document's text."""

    start: int
    end: int
    section: int
    page: int | None
    kind: Kind


class Mark(NamedTuple):
    """A span of text that is emphasised, or is one item of a list."""

    start: int
    end: int
    style: Style


class Imprint(NamedTuple):
    """Where and when a paper says that it was published."""

    venue: str | None = None
    year: int | None = None


@dataclass(frozen=True)
class Document:
    """A parsed paper: its text and structure.

    A sentence's number is its index in ``sentences``. ``stored_hash`` is set on a document that was
    loaded, and ``imprint`` on one that was parsed.
    """

    title: str | None
    text: str
    sections: list[Section]
    sentences: list[Sentence]
    marks: list[Mark] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    imprint: Imprint = field(default=Imprint(), compare=False)
    stored_hash: str | None = field(default=None, compare=False)

    @cached_property
    def hash(self) -> str:
        """A hash of the text and its structure, since evidence records section and page."""
        if self.stored_hash:
            return self.stored_hash
        parts: list[object] = [self.title, self.sections, self.sentences]
        if self.marks or self.tables:
            parts += [
                self.marks,
                [(t.cells, t.header_rows, t.caption, t.notes) for t in self.tables],
            ]
        return hashlib.sha256((json.dumps(parts) + self.text).encode()).hexdigest()

    def quote(self, number: int) -> str:
        sentence = self.sentences[number]
        return self.text[sentence.start : sentence.end]

    def sentence_at(self, offset: int) -> int:
        """The number of the last sentence that starts at or before this offset."""
        return bisect_right(self.sentences, offset, key=lambda sentence: sentence.start) - 1

    def evidence(self, number: int) -> Evidence:
        sentence = self.sentences[number]
        return self._evidence(sentence.start, sentence.end, sentence)

    def cell_evidence(self, cell: Cell) -> Evidence:
        return self._evidence(cell.start, cell.end, self.sentences[self.sentence_at(cell.start)])

    def table_at(self, start: int, end: int) -> Table | None:
        """The table whose cells overlap this span of the text, if any."""
        found = (t for t in self.tables if t.cells[0].start < end and start < t.cells[-1].end)
        return next(found, None)

    def _evidence(self, start: int, end: int, sentence: Sentence) -> Evidence:
        return Evidence(
            quote=self.text[start:end],
            start=start,
            end=end,
            section=self._place(sentence),
            page=sentence.page,
        )

    def _place(self, sentence: Sentence) -> str:
        """The section title to cite for a sentence.

        A run-in heading has no number to look up, so it follows its section's heading.
        """
        own = self.sections[sentence.section]
        if own.level != RUN_IN:
            return own.title
        above = next(s for s in reversed(self.sections[: sentence.section]) if s.level != RUN_IN)
        return f"{above.title} › {own.title}"
