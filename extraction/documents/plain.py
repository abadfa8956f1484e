"""Plain text, as typed or as dumped from a PDF."""

import re

from extraction.documents.blocks import Block
from extraction.documents.decoding import tidy
from extraction.documents.layout import blocks_from_pages
from extraction.documents.limits import check_length

_SOFT_HYPHEN = re.compile(r"\xad(?=\r?\n)")
# Some converters glue page numbers, and then the next heading, to the end of a line.
_GLUED_REFERENCES = re.compile(r"(?m)^(References)\d+")
_GLUED_CHECKLIST = re.compile(r"(?<=\S)(?=ACL 20\d\d Responsible NLP Checklist)")


def parse_plain(text: str) -> list[Block]:
    check_length(len(text))
    text = tidy(_SOFT_HYPHEN.sub("-", text))
    if text.count("   ") > 20 * (text.count("\n") + 1):
        # The whole paper on one line, with runs of spaces where its lines ended.
        text = re.sub(r" {3,}", "\n", text)
    text = _GLUED_CHECKLIST.sub("\n", _GLUED_REFERENCES.sub("\\1\n", text))
    pages = text.rstrip().split("\f")
    return blocks_from_pages(pages, paged=len(pages) > 1)
