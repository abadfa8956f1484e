"""Plain text, as typed or as dumped from a PDF, grouped into blocks by its wording."""

import re
from itertools import groupby

from extraction.documents.back_matter import bibliography_lines, checklist_lines
from extraction.documents.blocks import CAPTION, Block
from extraction.documents.decoding import tidy
from extraction.documents.document import Kind
from extraction.documents.headings import find_headings, heading_level, title_lines
from extraction.documents.hyphenation import Hyphenation
from extraction.documents.limits import check_length
from extraction.documents.running_headers import strip_running_headers
from extraction.documents.text_tables import is_numeric_row

_SENTENCE_END = (".", "?", "!")

_SOFT_HYPHEN = re.compile(r"\xad(?=\r?\n)")
# Some converters glue page numbers, and then the next heading, to the end of a line.
_GLUED_REFERENCES = re.compile(r"(?m)^(References)\d+")
_GLUED_CHECKLIST = re.compile(r"(?<=\S)(?=ACL 20\d\d Responsible NLP Checklist)")


def blocks_from_pages(pages: list[str], paged: bool = True) -> list[Block]:
    split = strip_running_headers(
        [[" ".join(ln.split()) for ln in page.split("\n")] for page in pages]
    )
    lines = [line for page in split for line in page]
    page_of = [number for number, page in enumerate(split, 1) for _ in page]
    headings = find_headings(lines)
    dropped = checklist_lines(lines, headings) | bibliography_lines(lines, headings, sure=False)
    hyphenation = Hyphenation("\n".join(lines))
    labels = _label(lines, headings)

    blocks = []
    kept = [i for i, line in enumerate(lines) if line and i not in dropped]
    for (_, kind), group in groupby(kept, key=labels.__getitem__):
        indices = list(group)
        block = Block(kind, "", level=heading_level(lines[indices[0]]))
        parts, length = [], 0
        for index, following in zip(indices, [*indices[1:], None], strict=True):
            if paged and (not block.pages or block.pages[-1][1] != page_of[index]):
                block.pages.append((length, page_of[index]))
            line = lines[index]
            if following is not None:
                line = hyphenation.mend(line, lines[following])
            parts.append(line)
            length += len(line)
        block.text = "".join(parts)
        blocks.append(block)
    return blocks


def _label(lines: list[str], headings: set[int]) -> list[tuple[int, Kind]]:
    """For each line, the number of its block and that block's kind."""
    title = title_lines(lines, headings)
    rows = _table_rows(lines)
    labels: list[tuple[int, Kind]] = []
    current: tuple[int, Kind] = (-1, "table")
    previous = ""
    for index, line in enumerate(lines):
        if index in title:
            current = (title[0], "title")
        elif index in headings:
            current = (index, "heading")
        elif current[1] in ("title", "heading") and previous.endswith("-"):
            pass
        elif line.startswith(("T", "F")) and CAPTION.match(line):
            current = (index, "caption")
        elif index in rows:
            current = (index, "table")
        elif current[1] == "caption" and previous and not previous.endswith(_SENTENCE_END):
            pass
        elif current[1] != "prose" or (not previous and not line[:1].islower()):
            current = (index, "prose")
        labels.append(current)
        previous = line
    return labels


def _table_rows(lines: list[str]) -> set[int]:
    """Lines that are mostly numbers, each with the header line above it."""
    rows = {index for index, line in enumerate(lines) if is_numeric_row(line)}
    headers = {
        index - 1
        for index in rows
        if index and lines[index - 1][:1].isupper() and not lines[index - 1].endswith((".", "-"))
    }
    return rows | headers


def parse_plain(text: str) -> list[Block]:
    check_length(len(text))
    text = tidy(_SOFT_HYPHEN.sub("-", text))
    if text.count("   ") > 20 * (text.count("\n") + 1):
        # The whole paper on one line, with runs of spaces where its lines ended.
        text = re.sub(r" {3,}", "\n", text)
    text = _GLUED_CHECKLIST.sub("\n", _GLUED_REFERENCES.sub("\\1\n", text))
    pages = text.rstrip().split("\f")
    return blocks_from_pages(pages, paged=len(pages) > 1)
