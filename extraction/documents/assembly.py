"""Blocks of any format, joined into one text with sections and sentences."""

import re
from itertools import islice

from extraction.documents.document import Block, Document, Section, Sentence
from extraction.documents.limits import check_length
from extraction.documents.sentences import bounded_spans, sentence_spans
from extraction.errors import DocumentError

FRONT = "Front matter"
_WORD = re.compile(r"[^\W\d_]{2,}")
_MIN_WORDS = 5
_MAX_TITLE = 300


def assemble(blocks: list[Block]) -> Document:
    blocks = [block for block in blocks if block.text]
    text = "\n".join(block.text for block in blocks)
    check_length(len(text))
    if len(list(islice(_WORD.finditer(text), _MIN_WORDS))) < _MIN_WORDS:
        raise DocumentError("the file is empty or holds too little text to be a paper")

    sections = [Section(FRONT, 1)]
    sentences = []
    offset = 0
    for block in blocks:
        if block.kind == "heading":
            sections.append(Section(block.text[:_MAX_TITLE], block.level))
        if block.kind in ("prose", "caption"):
            spans = sentence_spans(block.text)
        else:
            spans = bounded_spans(block.text, 0, len(block.text))
        for start, end in spans:
            page = next((page for at, page in reversed(block.pages) if at <= start), None)
            sentences.append(
                Sentence(offset + start, offset + end, len(sections) - 1, page, block.kind)
            )
        offset += len(block.text) + 1
    title = next((block.text[:_MAX_TITLE] for block in blocks if block.kind == "title"), None)
    return Document(title, text, sections, sentences)
