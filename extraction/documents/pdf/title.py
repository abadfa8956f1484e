"""A PDF's title: the largest type that opens the paper, with its metadata as a hint."""

import re

from extraction.documents.headings import NAMED
from extraction.documents.hyphenation import Hyphenation
from extraction.documents.pdf.lines import Body, Line, joined_text
from extraction.documents.pdf.pages import Page
from extraction.documents.title import title_lines

# A cover sheet or two may come first.
_OPENING_PAGES = 3
_MAX_LINES = 5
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


def find_title(pages: list[Page], body: Body, stated: str) -> list[Line]:
    """``stated`` is the metadata's title, believed only where a prominent line says the same."""
    for page in pages[:_OPENING_PAGES]:
        groups = [group for group in _groups(page) if _is_prominent(group, body)]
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
    """Without footnote marks. Small capitals become lower case."""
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
    return [group for group in groups if len(group) <= _MAX_LINES]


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


def _is_prominent(group: list[Line], body: Body) -> bool:
    first = group[0]
    is_larger = first.tallest > 1.12 * body.size or (first.is_bold and first.size > body.size - 0.4)
    return is_larger and len(_letters(_plain(group))) > 3


def _is_banner(group: list[Line], page: Page) -> bool:
    """A journal's name may be larger than the title, as may a watermark or a logo."""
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
