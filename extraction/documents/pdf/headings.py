"""A PDF's title and section headings, known by their size and weight."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from extraction.documents import headings as wording
from extraction.documents.back_matter import is_checklist_start
from extraction.documents.headings import (
    AMBIGUOUS,
    NAMED,
    REFERENCES,
    Number,
    follows,
    roman_value,
    title_lines,
)
from extraction.documents.hyphenation import Hyphenation
from extraction.documents.pdf.pages import Page
from extraction.documents.pdf.typography import Body, Line, Span, joined_text

_LABEL = re.compile(
    r"(?:(?P<word>(?i:appendix|chapter|section|annex)) )?"
    r"(?P<top>\d{1,2}|[IVX]{2,5}(?=[. ])|S\d{1,2}|[A-Z])(?P<rest>(?:\.\d{1,2}){0,3})"
    r"(?P<stop>[.:]| \|)?(?: (?=\S)|$|(?<=[\d.])(?=[A-Z][a-z]))"
)
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){4}")
_NOT_A_HEADING = re.compile(
    r"[,;=]$|@|https?:|^\W*$| = |^Algorithm \d|^(?:Theorem|Lemma|Definition) \d"
)
_WORD = re.compile(r"[^\W\d_]{2}")
_MAX_LINES = 4
_MAX_CHARACTERS = 220

Style = tuple[str, float, bool]

# A cover sheet or two may come first.
_OPENING_PAGES = 3
_MAX_TITLE_LINES = 5
_BANNER = re.compile(
    r"(?i)^(?:(?:original|research|review|regular|short|full)[ -])+(?:article|paper|research)$"
    r"|^(?:article|open access|draft|preprint|contents|references)$|^arxiv:|^https?:|^www\.|@"
    r"|^(?:the )?(?:\w+ )?(?:journal|proceedings|transactions|annals) o[fn]\b"
    r"|^(?:published|accepted|submitted|under review|to appear) (?:as|at|to|in|for)\b"
    r"|^(?:the )?(?:\w+ )?(?:universit|faculty of|department of|school of)"
    r"|^(?:a )?(?:master|bachelor|doctoral|ph\.?d)\S* (?:thesis|dissertation)"
)
_SECTION_LABEL = re.compile(r"^(?:\d+|[IVX]+)\.? ")
_NOTE_MARKS = "∗*†‡§¶⋆ "


class Heading(NamedTuple):
    """A section heading's lines and level."""

    lines: list[Line]
    level: int


class _Candidate(NamedTuple):
    """A possible heading.

    ``number`` counts letters from 1 too. ``series`` is "1", "I", "A" or "S".
    """

    lines: list[Line]
    name: str
    series: str
    number: Number
    style: Style
    leads_text: bool

    @property
    def is_named(self) -> bool:
        return bool(NAMED.fullmatch(self.name) or REFERENCES.fullmatch(self.name))


def find_headings(
    lines: list[Line], body: Body, in_figures: set[Line]
) -> tuple[list[Heading], bool]:
    """The headings, and whether they were found by their font. If not, their wording decides."""
    candidates = list(_candidates(lines, body, in_figures))
    headings = list(_Outline(candidates, body).headings())
    if len(headings) >= 2:
        return headings, True
    found = sorted(wording.find_headings([line.text for line in lines]))
    return [Heading([lines[i]], wording.heading_level(lines[i].text)) for i in found], False


def _candidates(lines: list[Line], body: Body, in_figures: set[Line]) -> Iterator[_Candidate]:
    end = 0
    for index, line in enumerate(lines):
        if index < end or not _is_prominent(line, body) or line in in_figures:
            continue
        if index > end and not _is_set_off(line, lines[index - 1], body):
            continue
        group = _with_continuation(lines, index, body)
        text = " ".join(line.text for line in group)
        series, number, name = _split_label(text)
        if (
            len(group) > _MAX_LINES
            or len(text) > _MAX_CHARACTERS
            or _NOT_A_HEADING.search(text)
            or not _WORD.search(name)
            or _is_in_contents(group[-1])
        ):
            continue
        end = index + len(group)
        leads_text = any(
            body.sets(ln) and not ln.text[0].islower() for ln in lines[end : end + 1]
        ) or any(map(body.is_running_text, lines[end + 1 : end + 3]))
        named = group[-1] if _LABEL.fullmatch(line.text) else line
        font = named.spans[0].font if number else named.font
        style = (font.name, round(2 * max(named.tallest, named.size)) / 2, _is_in_capitals(named))
        yield _Candidate(group, name, series, number, style, leads_text)


def _is_prominent(line: Line, body: Body) -> bool:
    text = line.text
    if line.angle or text[0].islower() or not text[0].isalnum() or line.is_raised(line.spans[0]):
        return False
    if body.sets(line) and len(line.spans) == 1:
        return text.isupper()
    if line.tallest < 0.78 * body.size or line.font.is_math:
        return False
    if line.size > body.size + 0.5 or _is_in_capitals(line) or line.is_bold:
        return True
    # A name in small capitals or in code may be neither bold nor italic.
    first = line.spans[0].font
    is_styled = first.name != body.font and not first.is_math
    return (
        is_styled and bool(_LABEL.match(text)) and not any(_is_plain(s, body) for s in line.spans)
    )


def _is_plain(span: Span, body: Body) -> bool:
    return span.font.name == body.font and any(map(str.islower, span.text))


def _is_in_capitals(line: Line) -> bool:
    """Whether the line is in capitals or small capitals, apart from any formula."""
    if line.text.isupper():
        return True
    opening = "".join(span.text for span in line.spans[:4])
    is_small_capitals = len(line.spans) > 4 and line.spans[1].size < 0.9 * line.spans[0].size
    return is_small_capitals and opening.isupper() and len(opening) > 12 and opening[0].isdecimal()


def _is_set_off(line: Line, before: Line, body: Body) -> bool:
    """Whether the line stands apart from the one before, unlike emphasis within a sentence."""
    return (
        not line.is_under(before, body.leading * 1.12)
        or abs(line.size - before.size) > 0.5
        or before.text.endswith((".", "?", "!"))
    )


def _with_continuation(lines: list[Line], index: int, body: Body) -> list[Line]:
    group = [lines[index]]
    for line in lines[index + 1 : index + 1 + _MAX_LINES]:
        last, label = group[-1], _LABEL.match(line.text)
        if _LABEL.fullmatch(last.text) and len(group) == 1:  # "Chapter 2", above its name.
            goes_on = line.page == last.page and _is_prominent(line, body) and not label
            goes_on &= -1 < line.y - last.y < 3.5 * line.size and line.size >= last.size - 0.5
        else:
            is_alike = abs(line.size - last.size) < 0.3 or abs(line.tallest - last.tallest) < 0.3
            is_alike &= (
                line.font == last.font or last.size > body.size + 0.5
            ) and line.text.isupper() >= _is_capitals(last)
            is_labelled = bool(label and (label["rest"] or label["stop"] or label["top"] == "1"))
            wrapped = last.width + line.size * len(line.text.split()[0]) * 0.6 > 0.6 * body.width
            goes_on = is_alike and wrapped and not is_labelled
            goes_on &= line.is_under(last, 1.4 * max(1, last.tallest / (last.size or 1)))
            goes_on &= line.is_bold == last.is_bold or last.size > body.size + 0.5
        if not goes_on:
            break
        group.append(line)
    return group


def _is_capitals(line: Line) -> bool:
    return line.text.isupper() and not line.font.bold


def _split_label(text: str) -> tuple[str, Number, str]:
    label = _LABEL.match(text)
    if not label:
        return "", (), text
    top, rest = label["top"], tuple(map(int, label["rest"].split(".")[1:]))
    name = text[label.end() :] or text
    if top.isdecimal():
        return "1", (int(top), *rest), name
    if top[1:].isdecimal():
        return "S", (int(top[1:]), *rest), name
    if len(top) > 1:
        return "I", (roman_value(top), *rest), name
    return "A", (ord(top) - ord("A") + 1, *rest), name


def _is_in_contents(line: Line) -> bool:
    """Whether the line is in a table of contents: it ends in a page number, far to the right."""
    if not line.text[-1].isdecimal():
        return False
    words = line.text.split()
    is_spread = line.width > 0.8 * line.size * len(line.text)
    return bool(_CONTENTS_ENTRY.search(line.text)) or (words[-1].isdecimal() and is_spread)


class _Outline:
    """Picks the headings from the candidates, keeping track of the section numbers so far."""

    def __init__(self, candidates: list[_Candidate], body: Body) -> None:
        self._body = body
        named = [c for c in candidates if c.is_named and c.name.lower() != "abstract"]
        sure = [c for c in named if not AMBIGUOUS.match(c.name)] or named
        firsts = [c for c in candidates if c.series == "1" and len(c.number) == 1]
        styles = Counter(c.style for c in [c for c in sure if len(c.number) < 2] or firsts)
        numbered = Counter(c.style for c in sure if len(c.number) == 1)
        self._top = max(styles, key=lambda s: (bool(numbered[s]), styles[s], s[1]), default=None)
        self._is_top_bold = any(c.style == self._top and c.lines[0].is_bold for c in sure)
        self._styles = {c.style for c in sure if self._is_distinct(c.style) and c.leads_text}
        self._is_numbered = sum(c.style == self._top and bool(c.number) for c in candidates) >= 2
        is_roman = any(c.series == "I" and c.style == self._top for c in candidates)
        self._candidates = [self._as_roman(c) if is_roman else c for c in candidates]
        self._is_roman = is_roman
        self._series = ""
        self._number: Number = (0,)
        self._lower_styles: set[Style] = set()
        self._in_front, self._in_references = True, False

    def _as_roman(self, candidate: _Candidate) -> _Candidate:
        """The candidate with I, V or X read as a Roman numeral, if it is in top-level style."""
        letter = chr(ord("A") + candidate.number[0] - 1) if candidate.series == "A" else ""
        if letter and letter in "IVX" and candidate.style == self._top:
            return candidate._replace(series="I", number=(roman_value(letter),))
        return candidate

    def _is_distinct(self, style: Style) -> bool:
        """Whether the style is larger than the body's, which mere emphasis is not."""
        return style[1] > self._body.size + 0.5

    def headings(self) -> Iterator[Heading]:
        seen = set()  # A picture cropped from a page still holds all of that page's text.
        for candidate in self._candidates:
            place = candidate.lines[0].text, candidate.lines[0].page
            level = self._numbered_level(candidate) or self._unnumbered_level(candidate)
            if level and place not in seen:
                seen.add(place)
                self._in_front = False
                self._in_references = bool(REFERENCES.fullmatch(candidate.name))
                yield Heading(candidate.lines, level)

    def _numbered_level(self, candidate: _Candidate) -> int | None:
        series, number = candidate.series, candidate.number
        if not number:
            return None
        is_top = self._is_top(candidate)
        if self._is_roman and series == "A" and not is_top and self._series == "I":
            series, number = "I", (self._number[0], *number)
        current = self._number if series == self._series else (0,)
        if len(number) == 1:
            is_sure = self._is_distinct(candidate.style) and not self._in_front and series != "A"
            is_next = follows(current, number) or (is_sure and number > current)
            is_early = series == "A" and self._in_front
            if not (is_top or self._opens_appendix(candidate)) or not is_next or is_early:
                return None
        elif (
            not (follows(current, number) or (number[0] == current[0] and number > current))
            and (self._in_front or candidate.style not in self._lower_styles)
        ) or (candidate.name[0].islower() and not candidate.lines[0].is_bold):
            return None
        self._series, self._number = series, number
        if len(candidate.number) > 1:
            self._lower_styles.add(candidate.style)
        return len(number)

    def _is_top(self, candidate: _Candidate) -> bool:
        """Whether the candidate has the style of the top-level headings.

        A name in capitals, such as "2 BLEU", counts even if the others are not in capitals.
        """
        if not self._top:
            return False
        font, size, in_capitals = self._top
        is_same = candidate.style[1] == size and (
            candidate.style[0] == font or self._is_distinct(self._top)
        )
        return is_same and candidate.style[2] >= in_capitals

    def _opens_appendix(self, candidate: _Candidate) -> bool:
        text = candidate.lines[0].text
        is_strong = candidate.lines[0].is_bold and self._is_distinct(candidate.style)
        return text.lower().startswith("appendix") or (is_strong and candidate.series in "AS")

    def _unnumbered_level(self, candidate: _Candidate) -> int | None:
        first, is_top = candidate.lines[0], self._is_top(candidate)
        is_distinct = self._is_distinct(candidate.style)
        if candidate.is_named and not candidate.lines[-1].text.endswith((".", ":")):
            is_reference = bool(REFERENCES.fullmatch(candidate.name))
            is_sure = not AMBIGUOUS.match(candidate.name) and not wording.is_singular(first.text)
            is_placed = is_distinct or candidate.leads_text or self._in_front or is_reference
            if (is_top and not candidate.number) or (is_sure and is_placed):
                return 1 if is_top or is_reference or self._in_front or is_distinct else 2
        if is_checklist_start(first.text):
            return 1
        if self._in_front and not (is_top and candidate.leads_text and first.page > 1):
            return None
        if candidate.style[2] and not candidate.leads_text and not is_distinct:
            return None
        is_like_top = is_top and (first.is_bold or not self._is_top_bold)
        if is_distinct and (is_like_top or candidate.style in self._styles):
            return 1
        if not candidate.leads_text or candidate.lines[-1].text.endswith((".", ":")):
            return None
        if is_distinct and (first.is_bold or (self._top and candidate.style[0] == self._top[0])):
            return 1 if self._top and candidate.style[1] >= self._top[1] else 2
        if self._in_references and first.is_bold:
            return 1
        is_emphatic = first.is_bold or first.font.name != self._body.font
        is_own_type = candidate.style[2] or not self._is_numbered
        return 1 if is_top and is_emphatic and is_own_type and not candidate.number else None


def find_title(pages: list[Page], body: Body, stated: str) -> list[Line]:
    """The lines of the paper's title.

    ``stated`` is the metadata's title, believed only where a prominent line says the same.
    """
    for page in pages[:_OPENING_PAGES]:
        groups = [group for group in _groups(page) if _is_title_type(group, body)]
        if same := [group for group in groups if _letters(_plain(group)) == _letters(stated)]:
            return same[0]
        groups = [group for group in groups if not _is_banner(group, page)]
        if groups:
            largest = max(group[0].tallest for group in groups)
            rivals = [group for group in groups if group[0].tallest > 0.96 * largest]
            return next((group for group in rivals if _plain(group).count(" ") > 1), rivals[0])
        if sum(map(body.is_running_text, page.lines)) > 10:
            break
    lines = pages[0].lines
    title = [lines[index] for index in title_lines([line.text for line in lines], set())]
    return [] if title and title[-1].text.endswith("-") else title


def title_text(lines: list[Line], stated: str, hyphenation: Hyphenation) -> str:
    """The title as text, without footnote marks and with small capitals in lower case."""
    texts = [_without_marks(line) for line in lines]
    if "".join(texts).isupper():
        size = max(line.tallest for line in lines)
        texts = [_without_marks(line, lower_below=0.9 * size) for line in lines]
    text = hyphenation.join(texts).strip(_NOTE_MARKS)
    stated = " ".join(stated.split())
    return stated if text.isupper() and text == stated.upper() else text


def _groups(page: Page) -> list[list[Line]]:
    """Runs of lines in one size, above the abstract or the first section."""
    groups: list[list[Line]] = []
    level = [line for line in page.lines if not line.angle and line.y < 0.7 * page.height]
    opening = [ln.y for ln in level if NAMED.fullmatch(_SECTION_LABEL.sub("", ln.text))]
    end = min(opening, default=page.height)
    for line in level:
        if line.y >= end:
            continue
        if groups and _continues(groups[-1], line):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [group for group in groups if len(group) <= _MAX_TITLE_LINES]


def _continues(group: list[Line], line: Line) -> bool:
    last = group[-1]
    sizes = {round(span.size) for span in last.spans if len(span.text) > 1}
    is_same_size = abs(line.size - last.size) < 0.3 or (
        round(line.size) in sizes and line.text.isupper()
    )
    is_beside = abs(line.y - last.y) < 0.3 * line.size and line.left > last.left  # After a logo.
    is_near = is_beside or (0 < line.y - last.y < 2.1 * last.tallest)
    return (
        is_same_size and is_near and (line.font.bold == last.font.bold or last.text.endswith(":"))
    )


def _is_title_type(group: list[Line], body: Body) -> bool:
    first = group[0]
    is_larger = first.tallest > 1.12 * body.size or (first.is_bold and first.size > body.size - 0.4)
    return is_larger and len(_letters(_plain(group))) > 3


def _is_banner(group: list[Line], page: Page) -> bool:
    """Whether the lines are a journal's name, watermark or logo, which may outsize the title."""
    text = _plain(group)
    if _BANNER.search(text) and text.count(" ") < 9 and ":" not in text[8:]:
        return True
    if " " not in text and group[0].size > 30:
        return True
    below = (ln for ln in page.lines if 0 < ln.y - group[-1].y < 3 * group[-1].size)
    return any(line.text.lower().startswith("journal homepage") for line in below)


def _without_marks(line: Line, lower_below: float = 0) -> str:
    spans = [
        span._replace(text=span.text.lower()) if span.size < lower_below else span
        for span in line.spans
    ]
    if len(spans) > 1 and line.is_raised(spans[-1]) and line.y - spans[-1].y > 0.25 * line.size:
        spans.pop()
    return joined_text(spans)


def _plain(group: list[Line]) -> str:
    return " ".join(map(_without_marks, group))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
