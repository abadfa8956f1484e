"""Which opening lines of unmarked text are the title."""

import re

_CONNECTIVES = "a|an|by|for|from|in|of|on|the|to|via|with|using|through|their"
_UNFINISHED = re.compile(rf"(?:[:,-]|\b(?:and|{_CONNECTIVES}))$", re.IGNORECASE)
_TITLE_WORDS = re.compile(
    rf"[:?]|(?i:\b(?:{_CONNECTIVES}) )|\b[a-z]{{4,}}\b|\b(?:Models?|Systems?|Texts?|Data|LLMs?"
    r"|NLG)\b"
    r"|[a-z]{3}(?:[st]ions?|ments?|ness|ity|[^n]ing|ives?|ics|ages?|sis|ial|ors|edge)\b"
)
_AFFILIATION = re.compile(r"@|Universit|Institute|Department|School of|Laborator")
_BYLINE = re.compile(r"^Anonymous|[∗*†‡♠♢♡♣]|[a-z]\d(?![A-Za-z])|,.*,|\b[A-Z]\. ")
_MAX_LINES = 3


def title_lines(lines: list[str], headings: set[int]) -> list[int]:
    """The first line, unless it names authors, with the lines that carry it on."""
    first = next((i for i, line in enumerate(lines) if line and not line.isdecimal()), None)
    if first is None or first in headings or not _may_be_title(lines[first]):
        return []
    following = lines[first + 1 : first + _MAX_LINES]
    if following and following[0] and not _TITLE_WORDS.search(lines[first]):
        return []
    title = [first]
    for index, line in enumerate(following, first + 1):
        if index in headings or not _may_be_title(line):
            break
        reads_on = _TITLE_WORDS.search(line) and not _BYLINE.search(line)
        if not (reads_on or _UNFINISHED.search(lines[index - 1])):
            break
        title.append(index)
    return title


def _may_be_title(line: str) -> bool:
    return 0 < len(line) < 200 and not line.endswith(".") and not _AFFILIATION.search(line)
