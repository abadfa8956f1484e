"""Running headers, footers, page numbers and the line numbers of review copies."""

import re
from collections import Counter

_EDGE = 2
_LEAST_NUMBERED = 15
_PAGE_NUMBER = re.compile(r"(?:page )?\d{1,5}(?: (?:of|/) \d+)?", re.IGNORECASE)
_IMPRINT = re.compile(
    r"^Proceedings of the\b|^(?:Findings|Transactions) of the Association"
    r"|(?:©|\bc ?.?) ?(?:19|20)\d\d Association for Computational Linguistics"
    r"|^Volume \d.*pages \d|pages \d+ ?[–-] ?\d+,?$|^arXiv:\d{4}\.\d+"
)
_LINE_NUMBER = re.compile(r"^\d{3,4}(?!\S)|(?<!\S)\d{3,4}$")
_CAPTION = re.compile(r"(?:Table|Figure) ")


def strip_furniture(pages: list[list[str]]) -> list[list[str]]:
    """Remove page numbers, the first page's imprint, and lines that recur at page edges."""
    pages = [_without_line_numbers(lines) for lines in pages]
    seen = Counter(shape for lines in pages for shape in {_shape(lines[i]) for i in _edges(lines)})
    enough = max(2, round(0.35 * len(pages)))
    stripped = []
    for number, lines in enumerate(pages):
        drop = {
            i
            for i in _edges(lines)
            if _PAGE_NUMBER.fullmatch(lines[i]) or _is_running(lines[i], seen, enough)
        }
        if number == 0:
            drop |= {i for i in _edges(lines, 4) if _IMPRINT.search(lines[i])}
        stripped.append([line for i, line in enumerate(lines) if i not in drop])
    return stripped


def _without_line_numbers(lines: list[str]) -> list[str]:
    if sum(line[:3].isdecimal() or line[-3:].isdecimal() for line in lines) < _LEAST_NUMBERED:
        return lines
    found = [_LINE_NUMBER.findall(line) if line else [] for line in lines]
    numbers = {int(number) for numbers in found for number in numbers}
    counting = {n for n in numbers if n - 1 in numbers or n + 1 in numbers}
    if len(counting) < max(_LEAST_NUMBERED, len(lines) // 4):
        return lines
    return [
        _LINE_NUMBER.sub(lambda match: "" if int(match[0]) in counting else match[0], line).strip()
        for line in lines
    ]


def _is_running(line: str, seen: Counter[str], enough: int) -> bool:
    shape = _shape(line)
    return len(shape) > 5 and seen[shape] >= enough and not _CAPTION.match(line)


def _edges(lines: list[str], depth: int = _EDGE) -> set[int]:
    filled = [i for i, line in enumerate(lines) if line]
    return {*filled[:depth], *filled[-depth:]}


def _shape(line: str) -> str:
    """The line without a page number at either end."""
    return line.strip("0123456789 ")
