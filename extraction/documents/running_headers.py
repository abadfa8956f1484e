"""Running headers, footers, page numbers and line numbers, known by their wording."""

import re
from collections import Counter
from typing import NamedTuple

_LEAST_NUMBERED = 15
_LONG = re.compile(r"^\d{3,4}(?!\S)|(?<!\S)\d{3,4}$")
_ANY = re.compile(r"^[0-9]{1,4}(?!\S)|(?<!\S)[0-9]{1,4}$")
# Captions, tables and the title have no numbers, and extraction may lose a few.
_LEAST_SHARE = 0.4
_LONGEST_GAP = 3

_EDGE = 2
PAGE_NUMBER = re.compile(r"(?:page )?\d{1,5}(?: (?:of|/) \d+)?", re.IGNORECASE)
PUBLISHERS_LINE = re.compile(
    r"^Proceedings of the\b|^(?:Findings|Transactions) of the Association"
    r"|(?:©|\bc ?.?) ?(?:19|20)\d\d Association for Computational Linguistics"
    r"|^Volume \d.*pages \d|pages \d+ ?[–-] ?\d+,?$|^arXiv:\d{4}\.\d+"
)
_CAPTION = re.compile(r"(?:Table|Figure) ")


class _Link(NamedTuple):
    length: int
    page: int
    line: int
    span: tuple[int, int]
    before: "_Link | None"


def without_line_numbers(pages: list[list[str]]) -> list[list[str]]:
    pages = [list(lines) for lines in pages]
    for end in _counts(pages):
        link: _Link | None = end
        while link:
            text, (start, stop) = pages[link.page][link.line], link.span
            pages[link.page][link.line] = (text[:start] + text[stop:]).strip()
            link = link.before
    return [_by_page(lines) for lines in pages]


def _counts(pages: list[list[str]]) -> list[_Link]:
    """The paper's sequences of line numbers, each given by its last link.

    They run through the paper or start on each page, and are on every line or every fifth.
    """
    edged = [
        [(page, n, x) for n, x in enumerate(lines) if x[:1].isdecimal() or x[-1:].isdecimal()]
        for page, lines in enumerate(pages)
    ]
    total = sum(bool(line) for lines in pages for line in lines)
    for step, fewest in ((1, _LEAST_NUMBERED), (5, 5)):
        least = max(fewest, _LEAST_SHARE * total / step)
        if sum(map(len, edged)) < least:
            continue
        through = [_longest_count([line for lines in edged for line in lines], step)]
        each = [_longest_count(lines, step) for lines in edged]
        best = max(
            ([x for x in ends if x and x.length > 3] for ends in (through, each)), key=_total
        )
        if _total(best) >= least:
            return best
    return []


def _longest_count(lines: list[tuple[int, int, str]], step: int) -> _Link | None:
    """The end of the longest run of rising numbers, each at the start or end of a later line."""
    ending_at: dict[int, _Link] = {}
    for page, place, line in lines:
        found = []
        for match in _ANY.finditer(line):
            if (number := int(match[0])) % step:
                continue
            earlier = filter(
                None, map(ending_at.get, range(number - max(step, _LONGEST_GAP), number))
            )
            spaced = (x for x in earlier if x.page < page or place - x.line >= step)
            before = max(spaced, key=_length, default=None)
            found.append((number, _Link(_length(before) + 1, page, place, match.span(), before)))
        for number, link in found:
            if link.length > _length(ending_at.get(number)):
                ending_at[number] = link
    return max(ending_at.values(), key=_length, default=None)


def _total(links: list[_Link]) -> int:
    return sum(link.length for link in links)


def _length(link: _Link | None) -> int:
    return link.length if link else 0


def _by_page(lines: list[str]) -> list[str]:
    """A page's lines without line numbers of three or four digits.

    These need not come in order, since little else looks like them.
    """
    if sum(line[:3].isdecimal() or line[-3:].isdecimal() for line in lines) < _LEAST_NUMBERED:
        return lines
    found = [_LONG.findall(line) if line else [] for line in lines]
    numbers = {int(number) for numbers in found for number in numbers}
    counting = {n for n in numbers if n - 1 in numbers or n + 1 in numbers}
    if len(counting) < max(_LEAST_NUMBERED, len(lines) // 4):
        return lines
    return [
        _LONG.sub(lambda match: "" if int(match[0]) in counting else match[0], line).strip()
        for line in lines
    ]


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
