"""Running headers, footers and page numbers, known by their wording."""

import re
from collections import Counter

from extraction.documents.line_numbers import without_line_numbers

_EDGE = 2
PAGE_NUMBER = re.compile(r"(?:page )?\d{1,5}(?: (?:of|/) \d+)?", re.IGNORECASE)
PUBLISHERS_LINE = re.compile(
    r"^Proceedings of the\b|^(?:Findings|Transactions) of the Association"
    r"|(?:©|\bc ?.?) ?(?:19|20)\d\d Association for Computational Linguistics"
    r"|^Volume \d.*pages \d|pages \d+ ?[–-] ?\d+,?$|^arXiv:\d{4}\.\d+"
)
_CAPTION = re.compile(r"(?:Table|Figure) ")


def strip_running_headers(pages: list[list[str]]) -> list[list[str]]:
    """Remove page numbers, the first page's imprint, and lines that recur at page edges."""
    pages = without_line_numbers(pages)
    seen = Counter(
        shape for lines in pages for shape in {without_page_number(lines[i]) for i in _edges(lines)}
    )
    enough = max(2, round(0.35 * len(pages)))
    stripped = []
    for number, lines in enumerate(pages):
        drop = {
            i
            for i in _edges(lines)
            if PAGE_NUMBER.fullmatch(lines[i]) or _is_running(lines[i], seen, enough)
        }
        if number == 0:
            drop |= {i for i in _edges(lines, 4) if PUBLISHERS_LINE.search(lines[i])}
        stripped.append([line for i, line in enumerate(lines) if i not in drop])
    return stripped


def _is_running(line: str, seen: Counter[str], enough: int) -> bool:
    shape = without_page_number(line)
    return len(shape) > 5 and seen[shape] >= enough and not _CAPTION.match(line)


def _edges(lines: list[str], depth: int = _EDGE) -> set[int]:
    filled = [i for i, line in enumerate(lines) if line]
    return {*filled[:depth], *filled[-depth:]}


def without_page_number(line: str) -> str:
    """The line without a page number at either end."""
    return line.strip("0123456789 ")
