"""Removing the bibliography and submission checklists, which do not say what a paper did.

Text is cut only where it looks like one of them: a heading alone is not enough, and neither of them
need be the last thing in a paper.
"""

import re
from collections.abc import Collection

from extraction.documents.blocks import CAPTION, Block
from extraction.documents.headings import REFERENCES, is_singular

_CHECKLIST = re.compile(
    r"(?:[A-Z\d]{1,2}\.? )?(?:(?:[A-Z]+ 20\d\d )?Responsible NLP (?:Research )?Checklist"
    r"|NeurIPS Paper Checklist|A\.? For every submission ?:?)(?:$| A\.? For| .{0,12}A1)",
    re.IGNORECASE,
)
# These may also head a paper's own work, so they count only with questions about the paper.
_ANY_CHECKLIST = re.compile(
    r"(?:[A-Z\d]{1,2}\.? )?(?:(?:AAAI|ICML|ICLR|COLM|ACL|ARR|NeurIPS) )?"
    r"(?:Paper |Reproducibility |Ethics )?Checklist",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"(?i)\bdid you\b|for every submission|for (?:all|most) authors|^question: (?:do|for|if|is)"
    r"|^answer: ?\[|\[(?:yes|no|n/?a)\]|\(yes/|does (?:this|the) paper|responsible nlp"
    r"|^(?:justification:|guidelines:|left blank|not applicable|no response)"
)
_SUBMISSION = re.compile(
    r"(?i)for (?:all|most) authors|(?:does|did) (?:this|the) paper|this paper:|main claims"
)
_YEAR = re.compile(r"(?<![\d.])(?:19|20)\d\d(?!\d)")
_IMPRINT = re.compile(
    r"Proceedings|Proc\.|arXiv|CoRR|pages \d|pp\. ?\d|Association for|Linguistics ?\.|Conference"
    r"|Journal|Transactions|Workshop|Press\b|doi\.org|Advances in|[Pp]reprint|vol\. ?\d|URL http"
)
# A year as entries give it, unlike "(Smith, 2020)." in prose, or a volume and its pages.
_NUMBERS = re.compile(
    r"[12:](?:(?<=:) ?\d+ ?[–-] ?\d|(?<=\(.)[09]\d\d[a-z]?\)(?: ?[.,:]|$)"
    r"|(?:(?<=^.)|(?<=[.,] .))[09]\d\d[a-z]? ?[.,:](?! ?\)))"
)
_NAMES = re.compile(
    r"(?:[A-Z][^\s,]*(?: [A-Z][^\s,]*){1,3} ?, ){2}|(?:, (?:[A-Z]\.[ -]?)+[,;] \S+){2}"
)
_NUMBERED_ENTRY = re.compile(
    r"(?:\[(\d{1,3})\]|(\d{1,3})\.) ?(?:(?:[A-Z][A-Z-]?\.? ?){1,3} [A-Z]\w"
    r"|[A-Z][\w'’-]+,? [A-Z][A-Z.,]|(?<=\] )[A-Z][\w'’-]+ [A-Z])"
)
_DATED_AUTHORS = re.compile(
    r"(?:\d+ )?(?:(?:[A-Z][^\s\d]*|and|&|et al\.|van|von|de) ){2,}\(?(?:19|20)\d\d[a-z]?\)?\. "
)
_PROSE = re.compile(r"\b(?:[Ww]e|[Oo]ur|were|was)\b.*\b(?:the|to|of|in|and|for)\b")
_APPENDIX = re.compile(r"(?i:append|supplement)|[AS]\.?\d* [A-Z]")
_APPENDIX_TITLE = re.compile(r"(?i:appendi(?:x|ces)|supplementary materials?)\b.{0,80}(?<!\.)")
# So many lines with no sign of a citation are a table or an appendix, not a long title.
_FLOAT_LINES = 9
_LOOK_AHEAD = 7
_PARAGRAPH = 200


def is_checklist_start(text: str) -> bool:
    return not text[:1].islower() and bool(_CHECKLIST.match(text))


def checklist_lines(texts: list[str], headings: Collection[int]) -> set[int]:
    """Indices of the lines or blocks from a checklist's title to the next heading of the paper."""
    dropped: set[int] = set()
    for start, text in enumerate(texts):
        if start in dropped or not (
            "hecklist" in text or "HECKLIST" in text or "every sub" in text
        ):
            continue
        if is_checklist_start(text) or (
            _ANY_CHECKLIST.fullmatch(text)
            and _SUBMISSION.search(" ".join(texts[start : start + 25]))
        ):
            later = (n for n in range(start + 1, len(texts)) if n in headings)
            end = next((n for n in later if not _asks(texts, n, 3)), len(texts))
            dropped.update(range(start, end))
    return dropped


def _asks(texts: list[str], index: int, reach: int) -> bool:
    return any(map(_QUESTION.search, texts[index : index + reach]))


def bibliography_lines(lines: list[str], headings: Collection[int], sure: bool) -> set[int]:
    """Indices of the lines that make up reference lists, without the floats set among them.

    ``sure`` says that the headings are known by their type, so that each one ends a list.
    """
    dropped: set[int] = set()
    for start, line in enumerate(lines):
        if start in dropped or len(line) < 8:
            continue
        if len(line) < 40 and REFERENCES.fullmatch(line):
            following = [text for text in lines[start + 1 : start + 25] if text]
            cited = sum(map(_cites, following[:_LOOK_AHEAD]))
            is_heading = start in headings and not is_singular(line)
            is_empty = not following or start + 1 in headings
            if (is_heading and (is_empty or any(map(_cites, following)))) or cited >= 3:
                dropped |= {start, *_entries(lines, start + 1, headings, sure)}
        elif line[0] in "[1" and _starts_numbered_list(lines, start):
            dropped |= _entries(lines, start, headings, sure)
    return dropped or _unheaded_list(lines, headings, sure)


def _starts_numbered_list(lines: list[str], start: int) -> bool:
    """Whether entries 1 and 2 begin here, in a list that has no heading."""
    entries = [m for line in lines[start : start + 8] if (m := _NUMBERED_ENTRY.match(line))]
    numbers = [int(match[1] or match[2]) for match in entries]
    return (
        numbers[:2] == [1, 2]
        and entries[0].string is lines[start]
        and sum(map(_cites, lines[start : start + 8])) >= 2
    )


def _unheaded_list(lines: list[str], headings: Collection[int], sure: bool) -> set[int]:
    """Indices of the lines of an author-year reference list that has no heading or numbers."""
    for start in range(len(lines) // 3, len(lines)):
        if not lines[start][:1].isupper() or not _cites(lines[start]):
            continue
        window = lines[start : start + 12]
        is_prose = sum(bool(_PROSE.search(line)) for line in window) > 1
        imprints = sum(bool(_IMPRINT.search(line)) for line in window)
        dated = sum(bool(_NUMBERS.search(line)) for line in window)
        least = min(3, len(window) - 1)
        if min(imprints, dated) >= max(least, 2) and not is_prose and not _PROSE.search(window[0]):
            return _entries(lines, start, headings, sure)
    return set()


def _entries(lines: list[str], start: int, headings: Collection[int], sure: bool) -> set[int]:
    dropped: set[int] = set()
    pending: list[int] = []
    for index in range(start, len(lines)):
        if index in headings and (sure or not _citations_follow(lines, index)):
            break
        # After other text, one citation is not enough to take up the list again.
        if _cites(lines[index]) and (not _is_other_text(pending, lines) or _is_dense(lines, index)):
            dropped.update([*_entry_remains(pending, lines), index])
            pending = []
        elif lines[index]:
            pending.append(index)
    is_prose = any(_PROSE.search(lines[index]) for index in pending)
    return dropped.union(
        _last_lines(pending, lines) if is_prose else _entry_remains(pending, lines)
    )


def _cites(line: str) -> bool:
    return bool(
        _NUMBERS.search(line)
        or _IMPRINT.search(line)
        or (line.count(",") > 1 and _NAMES.search(line))
        or _NUMBERED_ENTRY.match(line)
    )


def _is_dense(lines: list[str], index: int) -> bool:
    window = lines[index : index + _LOOK_AHEAD]
    cited = sum(_cites(line) and not _PROSE.search(line) for line in window)
    return cited >= 3 and any(map(_IMPRINT.search, window))


def _citations_follow(lines: list[str], index: int) -> bool:
    """Whether the references go on after this apparent heading.

    A cited title such as "A Neural Model" can pass for an appendix heading.
    """
    following = lines[index + 1 : index + 1 + _LOOK_AHEAD]
    return not lines[index].lower().startswith("append") and (
        sum(map(_cites, following)) >= 3 or bool(_NAMES.match(lines[index]))
    )


def _is_other_text(run: list[int], lines: list[str]) -> bool:
    if len(run) >= _FLOAT_LINES:
        return True
    return any(
        len(line) > _PARAGRAPH or CAPTION.match(line) or (line[:3] == "We " and _PROSE.match(line))
        for line in map(lines.__getitem__, run)
    )


def _entry_remains(run: list[int], lines: list[str]) -> list[int]:
    """Of a run of lines with no sign of a citation, those that still belong to an entry."""
    return _last_lines(run, lines) if _is_other_text(run, lines) else run


def _last_lines(run: list[int], lines: list[str]) -> list[int]:
    """The first lines of the run, if they finish a reference entry before other text begins."""
    if not run or (lines[run[0] - 1].endswith(".") and _PROSE.search(lines[run[0]])):
        return []
    ends = (n for n, index in enumerate(run[:2], 1) if lines[index].endswith("."))
    return [index for index in run[: next(ends, 0)] if not _is_other_text([index], lines)]


def strip_back_matter(blocks: list[Block]) -> list[Block]:
    """The blocks without bibliography and checklists, for formats with marked headings.

    Appendices, and tables among the references, stay.
    """
    headings = {index for index, block in enumerate(blocks) if block.kind == "heading"}
    checklist = checklist_lines([block.text for block in blocks], headings)
    blocks = [block for index, block in enumerate(blocks) if index not in checklist]
    kept: list[Block] = []
    in_references = False
    for index, block in enumerate(blocks):
        if block.kind == "heading":
            # Converters sometimes set an entry, or a float's label, as a heading.
            is_doubtful = is_singular(block.text) or (
                in_references and not _APPENDIX.match(block.text)
            )
            following = blocks[index + 1 : index + 4]
            in_references = (is_doubtful and _entries_follow(following)) or (
                bool(REFERENCES.fullmatch(block.text))
                and not is_singular(block.text)
                and _may_be_entries(blocks[index + 1 : index + 12])
            )
            if in_references:
                continue
        elif block.kind == "prose" and in_references and _APPENDIX_TITLE.fullmatch(block.text):
            block.kind, in_references = "heading", False
        elif block.kind == "prose":
            in_references = in_references or _starts_unheaded_blocks(blocks, index)
            if in_references and _is_entry(block.text):
                continue
        kept.append(block)
    return kept


def _starts_unheaded_blocks(blocks: list[Block], index: int) -> bool:
    if blocks[index].text.startswith(("[1]", "1.")):
        return _starts_numbered_list([b.text[:_PARAGRAPH] for b in blocks[index : index + 8]], 0)
    return 3 * index > len(blocks) > index + 1 and all(
        map(_is_whole_entry, blocks[index : index + 2])
    )


def _is_whole_entry(block: Block) -> bool:
    """Whether the block is a whole reference entry, with authors, year and publisher or venue."""
    text = block.text
    is_short = block.kind == "prose" and len(text) < 3 * _PARAGRAPH and not block.is_item
    return is_short and bool(_DATED_AUTHORS.match(text) and _IMPRINT.search(text))


def _may_be_entries(blocks: list[Block]) -> bool:
    """Whether the blocks after a References heading may be its entries.

    Nothing at all follows the heading where a converter left the entries out.
    """
    is_empty = not blocks or blocks[0].kind == "heading"
    return is_empty or any(_cites(block.text) or _YEAR.search(block.text) for block in blocks)


def _entries_follow(blocks: list[Block]) -> bool:
    signs = (len(_IMPRINT.findall(block.text) + _NUMBERS.findall(block.text)) for block in blocks)
    return sum(count >= 2 for count in signs) >= 2


def _is_entry(text: str) -> bool:
    if _PROSE.search(text) and (
        text.startswith(("We ", "Our ", "In this ", "To ")) or not _cites(text)
    ):
        return False
    return len(text) < _PARAGRAPH or _cites(text) or bool(_YEAR.search(text[:_PARAGRAPH]))
