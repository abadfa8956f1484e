"""Sentence boundaries in scientific prose.

These rules take 2 ms a paper. On the same papers syntok takes 69 ms and pySBD 384 ms, where the
whole way from a PDF to its record has about 200 ms.
"""

import re
from collections.abc import Iterator

MAX_SENTENCE = 700
_BOUNDARY = re.compile(r"[.?!•](?:(?<= •)|(?<!•)[\"”’)]?\d{0,2} (?=[\"“(]?[A-Z]|\(?\d\) ))")
_ABBREVIATION = re.compile(
    r"(?:^|[\s(.])(?:al|e\.g|i\.e|cf|vs|Figs?|Tab|Eqs?|Sec|App|resp|approx|No|Dr|Prof|St|w\.r\.t"
    r"|(?<!Appendix )(?<!Section )(?<!Table )[A-Z]) ?$"
)


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """(start, end) of each sentence of a one-line paragraph. No text but spaces is left out."""
    start = 0
    for boundary in _BOUNDARY.finditer(text):
        stop = boundary.start()
        if text[stop] == "•":
            end, following = stop - 1, stop
        elif text[stop] == "." and _goes_on(text, stop):
            continue
        else:
            end, following = boundary.end() - 1, boundary.end()
        yield from bounded_spans(text, start, end)
        start = following
    yield from bounded_spans(text, start, len(text))


def _goes_on(text: str, stop: int) -> bool:
    """Whether the full stop at ``stop`` is a decimal point or ends an abbreviation."""
    if text[stop - 1 : stop].isdigit():
        return text[stop + 1].isdigit()
    return bool(_ABBREVIATION.search(text[max(0, stop - 12) : stop]))


def bounded_spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The span, split at spaces where it is too long to serve as a quote."""
    while end - start > MAX_SENTENCE:
        cut = text.rfind(" ", start + MAX_SENTENCE // 2, start + MAX_SENTENCE)
        yield start, (cut if cut > 0 else start + MAX_SENTENCE)
        start = cut + 1 if cut > 0 else start + MAX_SENTENCE
    if start < end:
        yield start, end
