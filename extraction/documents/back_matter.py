"""The bibliography and the submission checklist, neither of which says what a paper did."""

import re

from extraction.documents.document import Block
from extraction.documents.headings import REFERENCES, is_singular

_CHECKLIST = re.compile(
    r"(?:(?:[A-Z]+ 20\d\d )?Responsible NLP (?:Research )?Checklist|NeurIPS Paper Checklist"
    r"|A\.? For every submission ?:?)(?:$| A\.? For| .{0,12}A1)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<![\d.])(?:19|20)\d\d(?!\d)")
_IMPRINT = re.compile(
    r"Proceedings|Proc\.|arXiv|CoRR|pages \d|pp\. ?\d|Association for|Linguistics ?\.|Conference"
    r"|Journal|Transactions|Workshop|Press\b|doi\.org"
)
# A year as entries give it, unlike "(Smith, 2020)." in prose, or a volume and its pages.
_NUMBERS = re.compile(
    r"[12:](?:(?<=:) ?\d+ ?[–-] ?\d|(?<=\(.)[09]\d\d[a-z]?\) ?[.,:]"
    r"|(?:(?<=^.)|(?<=[.,] .))[09]\d\d[a-z]? ?[.,:](?! ?\)))"
)
_NAMES = re.compile(r"(?:[A-Z][^\s,]*(?: [A-Z][^\s,]*){1,3} ?, ){2}")
_APPENDIX = re.compile(r"(?i:append)|A\.?\d* [A-Z]")
_CAPTION = re.compile(r"(?:Table|Figure) [A-Z]?\d+ ?[:.]")
# So many lines with no sign of a citation are a table or an appendix, not a long title.
_FLOAT_LINES = 9
_LOOK_AHEAD = 7
_PARAGRAPH = 200


def is_checklist_start(text: str) -> bool:
    return text[:1].isupper() and bool(_CHECKLIST.match(text))


def bibliography_lines(lines: list[str], headings: set[int]) -> set[int]:
    """Indices of the lines that make up reference lists, without the floats set among them."""
    dropped: set[int] = set()
    for start in sorted(headings):
        if start in dropped or not REFERENCES.fullmatch(lines[start]):
            continue
        dropped.add(start)
        pending: list[int] = []
        for index in range(start + 1, len(lines)):
            if index in headings and not _citations_follow(lines, index):
                break
            if _cites(lines[index]):
                dropped.update([*_entry_remains(pending, lines), index])
                pending = []
            elif lines[index]:
                pending.append(index)
        dropped.update(_entry_remains(pending, lines))
    return dropped


def _cites(line: str) -> bool:
    return bool(
        _IMPRINT.search(line)
        or _NUMBERS.search(line)
        or (line.count(",") > 1 and _NAMES.search(line))
    )


def _citations_follow(lines: list[str], index: int) -> bool:
    """A cited title such as "A Neural Model" can pass for an appendix heading."""
    following = lines[index + 1 : index + 1 + _LOOK_AHEAD]
    return not lines[index].lower().startswith("append") and (
        sum(map(_cites, following)) >= 3 or bool(_NAMES.match(lines[index]))
    )


def _entry_remains(run: list[int], lines: list[str]) -> list[int]:
    """Of a run of lines with no sign of a citation, those that still belong to an entry."""
    is_prose = any(_CAPTION.match(lines[i]) or len(lines[i]) > _PARAGRAPH for i in run)
    if len(run) < _FLOAT_LINES and not is_prose:
        return run
    ends = (n for n, index in enumerate(run[:2], 1) if lines[index].endswith("."))
    return [
        index
        for index in run[: next(ends, 0)]
        if not _CAPTION.match(lines[index]) and len(lines[index]) <= _PARAGRAPH
    ]


def strip_back_matter(blocks: list[Block]) -> list[Block]:
    """For formats with marked headings. Appendices, and tables among the references, stay."""
    kept: list[Block] = []
    in_references = False
    for index, block in enumerate(blocks):
        if is_checklist_start(block.text):
            break
        if block.kind == "heading":
            # Converters sometimes set an entry, or a float's label, as a heading.
            doubtful = (in_references and not _APPENDIX.match(block.text)) or is_singular(
                block.text
            )
            if doubtful and _entries_follow(blocks[index + 1 : index + 4]):
                in_references = True
            else:
                in_references = bool(REFERENCES.fullmatch(block.text)) and not is_singular(
                    block.text
                )
            if in_references:
                continue
        elif in_references and block.kind == "prose" and _is_entry(block.text):
            continue
        kept.append(block)
    return kept


def _entries_follow(blocks: list[Block]) -> bool:
    return (
        sum(
            len(_IMPRINT.findall(block.text) + _NUMBERS.findall(block.text)) >= 2
            for block in blocks
        )
        >= 2
    )


def _is_entry(text: str) -> bool:
    return len(text) < _PARAGRAPH or _cites(text) or bool(_YEAR.search(text[:_PARAGRAPH]))
