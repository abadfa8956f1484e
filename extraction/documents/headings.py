"""Which lines of unmarked text are the title and the section headings."""

import re

from extraction.documents.blocks import Block

REFERENCES = re.compile(
    r"(?:\d+\.? ?|[IVX]+\. )?(?:references?(?: cited| and notes| list)?|bibliography|works cited"
    r"|(?:bibliographical|language resource|supplementary) references|literature cited):?",
    re.IGNORECASE,
)
ABSTRACT = re.compile(r"(?:Abstract|ABSTRACT)(?: ?[.:—–-]| (?=[A-Z][a-z]* ))")
NAMED = re.compile(
    r"(?:abstract|introduction|related works?|background|methods?|methodology|approach"
    r"|experiments?|experimental set-?up|(?:human |automatic )?evaluation|results|discussion"
    r"|conclusions?(?: and future work)?|limitations?|acknowledge?ments?|broader impacts?"
    r"|ethic(?:s|al) (?:statement|considerations?|impact)|appendix(?: [A-Z\d]{1,2}\.?)?|appendices"
    r"|supplementary materials?):?",
    re.IGNORECASE,
)
# These also head table columns, so in a paper with numbered sections they need their number.
AMBIGUOUS = re.compile(r"method|approach|result|experiment|background|.*evaluation", re.I)
_TOPIC = re.compile(
    r"(?i)\b(?:experiment|result|evaluat|metric|stud[yi]|analys|set-?up|data|model|method|approach"
    r"|system|detail|prompt|work|judge)"
)
_NUMBERED = re.compile(
    r"(\d{1,2}(?:\.\d{1,2}){0,3})\.? ?([A-Z][A-Za-z\d-].{0,80}|A [A-Za-z].{0,80})"
)
_LETTERED = re.compile(r"(Appendix )?([A-Z](?:\.\d{1,2}){0,3})[.:]? ([A-Z].{1,80})")
_ROMAN = re.compile(r"([IVX]{1,5})\. ([A-Z].{2,80})")
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10}
_LABEL = re.compile(r"(?:Appendix )?(?:\d{1,2}|[A-Z])((?:\.\d{1,2})*)(?![a-z\d])")
_NOT_A_TITLE = re.compile(r"[.,;=]$|\d\.\d|\. [A-Z]|https?:|@|\d+ \d+|[=|%]|\(\d{4}")
_SENTENCE_START = re.compile(r"(?:We|Our code|This|These|It|Note|See|In this|For|https?)\b")
_MAX_WORDS = 11
_MAX_STEP = 2

Number = tuple[int, ...]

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


def heading_level(title: str) -> int:
    """1 for "3 Results" or an unnumbered heading, 2 for "3.1 Data" or "A.1 Data", and so on."""
    label = _LABEL.match(title)
    return 1 + label[1].count(".") if label else 1


def is_singular(title: str) -> bool:
    """Whether the title is "Reference", in the singular.

    That more often labels an example, a row or a column than a bibliography.
    """
    return title.rstrip(":").lower() == "reference"


def find_headings(lines: list[str]) -> set[int]:
    """Indices of the heading lines.

    Footnotes and table rows also start with a number, so of the numbered candidates only the
    longest run that counts upwards is believed.
    """
    named, numbered, lettered = [], [], []
    back_matter = False
    for index, line in enumerate(lines):
        if not 2 < len(line) < 95 or line[0].islower() or line[-1] in ",;":
            continue
        if line.endswith(".") and index and _is_unfinished(lines[index - 1]):
            continue  # "... are listed in", and on the next line "Appendix B."
        if REFERENCES.fullmatch(line):
            if not is_singular(line):
                back_matter = True
                named.append(index)
        elif NAMED.fullmatch(line):
            back_matter |= line.lower().startswith("append")
            named.append(index)
        elif (match := _NUMBERED.fullmatch(line)) and not back_matter and _is_title(match[2]):
            numbered.append((index, tuple(map(int, match[1].split(".")))))
        elif (match := _ROMAN.fullmatch(line)) and not back_matter and _is_title(match[2]):
            numbered.append((index, (roman_value(match[1]),)))
        elif (match := _LETTERED.fullmatch(line)) and _is_title(match[3]):
            back_matter |= bool(match[1]) and not numbered
            if back_matter or _stands_alone(lines, index):
                letter, *rest = match[2].split(".")
                lettered.append((index, (ord(letter) - ord("A") + 1, *map(int, rest))))
    body = _longest_run(numbered, lines)
    end_of_body = max(body, default=-1)
    appendix = _longest_run([c for c in lettered if c[0] > end_of_body], lines)
    if len(body) >= 3:
        named = [index for index in named if not AMBIGUOUS.match(lines[index])]
    elif not body:
        named += [
            i
            for i, line in enumerate(lines)
            if _is_unnumbered_heading(line) and _stands_alone(lines, i)
        ][:200]
    return {*named, *body, *appendix}


def roman_value(numeral: str) -> int:
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))


def _is_unfinished(line: str) -> bool:
    return line[-1:].isalpha() or line.endswith((",", "(", "-"))


def _is_unnumbered_heading(line: str) -> bool:
    return (
        line[:1].isupper() and line.count(" ") < 5 and bool(_TOPIC.search(line)) and _is_title(line)
    )


def _is_title(title: str) -> bool:
    return not (
        title.count(" ") >= _MAX_WORDS or _NOT_A_TITLE.search(title) or _SENTENCE_START.match(title)
    )


def _stands_alone(lines: list[str], index: int) -> bool:
    """Whether the line follows a blank line or a finished paragraph, and precedes a new one."""
    if not 0 < index < len(lines) - 1:
        return False
    before, after = lines[index - 1], lines[index + 1]
    return (not before and not after[:1].islower()) or (len(before) > 150 and before.endswith("."))


def _longest_run(candidates: list[tuple[int, Number]], lines: list[str]) -> list[int]:
    best: list[tuple[float, int | None]] = []
    for position, (index, number) in enumerate(candidates):
        score, parent = (0.0 if follows((0,), number) else -2.5), None
        for earlier in range(max(0, position - 60), position):
            if best[earlier][0] > score and follows(candidates[earlier][1], number):
                score, parent = best[earlier][0], earlier
        best.append((score + _weight(lines[index]), parent))
    if not best:
        return []
    last: int | None = max(range(len(best)), key=lambda position: best[position][0])
    run: list[int] = []
    while last is not None and (run or best[last][0] > 0):
        run.append(candidates[last][0])
        last = best[last][1]
    return run


def _weight(line: str) -> float:
    """A score for choosing between headings with one number: well-known names, then Title Case."""
    title = line.partition(" ")[2]
    words = [word for word in title.split() if len(word) > 3]
    capitalised = sum(word[0].isupper() for word in words) / max(len(words), 1)
    return 0.7 + 0.3 * capitalised + bool(NAMED.match(title))


def follows(before: Number, after: Number) -> bool:
    """Whether ``after`` may come next, allowing for a heading that was missed."""
    for depth, part in enumerate(after):
        step = part - (before[depth] if depth < len(before) else 0)
        if step:
            return 0 < step <= _MAX_STEP and all(p <= _MAX_STEP for p in after[depth + 1 :])
    return False


def _is_heading_text(text: str) -> bool:
    label = _LABEL.match(text)
    return _is_title(text[label.end() :].lstrip(". ") if label else text)


def promote_bold_headings(blocks: list[Block]) -> None:
    """Makes headings of the paragraphs that an author or a converter only set in bold."""
    has_headings = sum(block.kind == "heading" for block in blocks) > 1
    in_front, in_references = True, False
    for block in blocks:
        if block.kind == "prose" and block.marks and block.is_bold and _is_heading_text(block.text):
            is_labelled = any(p.fullmatch(block.text) for p in (_NUMBERED, _LETTERED, _ROMAN))
            is_named = NAMED.fullmatch(block.text) or REFERENCES.fullmatch(block.text)
            is_sure = is_labelled or (is_named and not AMBIGUOUS.match(block.text))
            is_likely = in_references or not (has_headings or in_front or block.is_item)
            if is_sure or is_likely:
                block.kind, block.level, block.is_item = "heading", heading_level(block.text), False
        if block.kind == "heading":
            in_front, in_references = False, bool(REFERENCES.fullmatch(block.text))


def title_lines(lines: list[str], headings: set[int]) -> list[int]:
    """Indices of the title's lines: the first, unless it names authors, and those that go on."""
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
