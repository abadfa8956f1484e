"""Sentence boundaries in scientific prose."""

import re
from collections.abc import Iterator

MAX_SENTENCE = 700
_BOUNDARY = re.compile(r"[.?!][\"”’)]?\d{0,2} (?=[\"“(]?[A-Z]|\(?\d\) |•)| (?=• ?)")
_ABBREVIATION = re.compile(
    r"(?:^|[\s(.])(?:al|e\.g|i\.e|cf|vs|Figs?|Tab|Eqs?|Sec|App|resp|approx|No|Dr|Prof|St|w\.r\.t"
    r"|[A-Z]) ?$"
)


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """(start, end) of each sentence of a one-line paragraph. No text but spaces is left out."""
    start = 0
    for boundary in _BOUNDARY.finditer(text):
        stop = boundary.start()
        before = text[max(0, stop - 8) : stop]
        decimal = before[-1:].isdigit() and boundary[0][1:2].isdigit()
        if text[stop] == "." and (decimal or _ABBREVIATION.search(before)):
            continue
        yield from bounded_spans(text, start, boundary.end() - 1)
        start = boundary.end()
    yield from bounded_spans(text, start, len(text))


def bounded_spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The span, split at spaces where it is too long to serve as a quote."""
    while end - start > MAX_SENTENCE:
        cut = text.rfind(" ", start + MAX_SENTENCE // 2, start + MAX_SENTENCE)
        yield start, (cut if cut > 0 else start + MAX_SENTENCE)
        start = cut + 1 if cut > 0 else start + MAX_SENTENCE
    if start < end:
        yield start, end
