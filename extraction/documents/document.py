"""A parsed paper, and the blocks that each format's parser hands over to make one."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from extraction.schema import Evidence

Kind = Literal["title", "heading", "prose", "caption", "table"]


@dataclass(slots=True)
class Block:
    """A heading, paragraph, caption or table row.

    ``pages`` holds (offset in ``text``, page) for each page that the block touches.
    """

    kind: Kind
    text: str
    pages: list[tuple[int, int]] = field(default_factory=list)
    level: int = 1


class Section(NamedTuple):
    title: str
    level: int


class Sentence(NamedTuple):
    """A sentence, heading or table row, as offsets into the document's text."""

    start: int
    end: int
    section: int
    page: int | None
    kind: Kind


@dataclass(frozen=True)
class Document:
    """A sentence's number is its index in ``sentences``."""

    title: str | None
    text: str
    sections: list[Section]
    sentences: list[Sentence]

    @cached_property
    def hash(self) -> str:
        """Covers the structure too, since evidence records section and page."""
        structure = json.dumps([self.title, self.sections, self.sentences])
        return hashlib.sha256((structure + self.text).encode()).hexdigest()

    def quote(self, number: int) -> str:
        sentence = self.sentences[number]
        return self.text[sentence.start : sentence.end]

    def evidence(self, number: int) -> Evidence:
        sentence = self.sentences[number]
        return Evidence(
            quote=self.quote(number),
            start=sentence.start,
            end=sentence.end,
            section=self.sections[sentence.section].title,
            page=sentence.page,
        )
