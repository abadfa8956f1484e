"""Footnotes: small type at the foot of a column, each opened by a raised mark."""

import re
from typing import NamedTuple

from extraction.documents.pdf.lines import Body, Line, Span
from extraction.documents.pdf.pages import Page

_MARK = re.compile(r"\d{1,3}|[∗*†‡§¶⋆♠♣♢♡]{1,3}")
_MARKED = re.compile(rf"({_MARK.pattern})(?:\.? (?=[A-Zh])|(?=[A-Z][a-z ]|http))")
_HIGHEST = 0.5


class Footnote(NamedTuple):
    """``caller`` is the line that has its mark, if one was found."""

    lines: list[Line]
    caller: Line | None


def take_footnotes(page: Page, lines: list[Line], body: Body) -> list[Footnote]:
    """Also removes each footnote's mark from the line that calls it, or BLEU¹ would be BLEU-1."""
    notes: list[tuple[str, list[Line]]] = []
    for index, line in enumerate(lines):
        if line.y < _HIGHEST * page.height or line.size > body.size + 0.1:
            continue
        last = notes[-1][1][-1] if notes else None
        if (mark := _mark_of(line, body)) and _is_at_foot(line, lines, body):
            notes.append((mark, [line]))
        elif last is lines[index - 1] and last and _carries_on(line, last, body):
            notes[-1][1].append(line)
    own = {line for _, group in notes for line in group}
    text = [line for line in lines if len(line.spans) > 1 and line not in own] if notes else []
    return [Footnote(group, _remove_mark(text, mark)) for mark, group in notes]


def _carries_on(line: Line, last: Line, body: Body) -> bool:
    return line.is_under(last, 1.7) and line.size < max(last.size + 0.4, body.size - 0.4)


def _mark_of(line: Line, body: Body) -> str | None:
    first = line.spans[0]
    if line.is_raised(first) and _MARK.fullmatch(first.text):
        return first.text
    marked = _MARKED.match(line.text) if line.size < body.size - 0.4 else None
    # A number on the baseline more often starts an entry of a list.
    return marked[1] if marked and not marked[1].isdecimal() else None


def _is_at_foot(line: Line, lines: list[Line], body: Body) -> bool:
    """No running text stands beneath it."""
    if line.size > body.size - 0.4:
        return not any(
            line.is_under(other, body.leading * 1.2) for other in lines if body.sets(other)
        )
    beneath = (o for o in lines if o.y > line.y + 1 and o.overlaps(line.left, line.right))
    return sum(map(body.is_running_text, beneath)) < 2


def _remove_mark(lines: list[Line], mark: str) -> Line | None:
    for line in lines:
        for index, span in enumerate(line.spans[1:], 1):
            if span.text == mark and line.is_raised(span) and not _is_power(line.spans[index - 1]):
                line.remove(span)
                return line
    return None


def _is_power(base: Span) -> bool:
    return base.font.is_math or (len(base.text.rsplit(" ", 1)[-1]) == 1 and base.text[-1].isalpha())
