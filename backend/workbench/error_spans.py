"""The errors that a judge marks in an output, and the checks of them against the texts."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, Field

Severity = Literal["major", "minor"]
# An explanation that misquotes does not show that its error is unreal.
ONLY_MARKED = "phrase_absent"
PENALTIES = {"major": -5, "minor": -1}
_QUOTED = re.compile(r'"([^"]+)"|“([^“”]+)”|(?<!\w)[\'‘]([^\'‘’"]+)[\'’](?!\w)')

PROBLEMS = {
    "equals_reference": "The output equals its reference",
    "location_absent": "The location is not in the text",
    "repeated": "It repeats another error",
    ONLY_MARKED: "The explanation cites a phrase that is not in the text",
}
_OMISSION = re.compile(r"(?i)omi[st]|missing")
# What follows these words is the judge's own wording, which no text need contain.
_PROPOSAL = re.compile(
    r"(?i)\b(?:should|would|could|instead of|rather than|such as|e\.g|for example|better"
    r"|correct (?:is|word|term|phrase|form|spelling)|more (?:\w+ )?(?:word|term|phrase))\b[^.]*$"
)
_ELLIPSIS = re.compile(r"\s*(?:\.{3}|…)\s*")
_QUOTES = "'‘’\"“”"
_PLAIN = str.maketrans(dict.fromkeys(_QUOTES, "'"))
_WORD = re.compile(r"[a-zà-ɏͰ-ԯ\d]{2}")
_LONGEST_LOCATION = 160
MOST_ERRORS = 5


@dataclass(frozen=True)
class Error:
    """One error that a judge found in an output.

    ``phrases`` are the words that ``location`` quotes. ``problem`` is what a check found.
    """

    type: str
    severity: Severity
    location: str
    explanation: str
    phrases: tuple[str, ...] = ()
    span: tuple[int, int] | None = None
    problem: str | None = None

    @property
    def counts(self) -> bool:
        return self.problem in (None, ONLY_MARKED)


def score(errors: Iterable[Error], penalties: Mapping[str, float] = PENALTIES) -> float:
    return sum(penalties[error.severity] for error in errors)


def quoted(text: str) -> list[re.Match[str]]:
    return list(_QUOTED.finditer(text))


def find(phrase: str, text: str, after: int = 0) -> tuple[int, int] | None:
    """The span of a phrase in the text, or None.

    Letter case, spacing, kinds of quotation mark and closing punctuation do not matter.
    """
    for wanted in dict.fromkeys([phrase.strip(), phrase.strip(f" .,;:!?{_QUOTES}")]):
        start, end = None, after
        for part in filter(None, _ELLIPSIS.split(wanted)):
            if not (found := _search(part, text, end)):
                break
            start, end = found[0] if start is None else start, found[1]
        else:
            if start is not None:
                return start, end
    return None


@lru_cache(maxsize=8)
def _plain(text: str) -> str:
    """The text in lower case with plain quotation marks, and of the same length."""
    lowered = text.lower()
    return (lowered if len(lowered) == len(text) else text).translate(_PLAIN)


def _search(part: str, text: str, start: int) -> tuple[int, int] | None:
    """The span of the first match of ``part`` from ``start``.

    Whole words only, so that "tin" is not found in "distinct".
    """
    words, plain = _plain(part).split(), _plain(text)
    if not words or not all(word in plain for word in words):
        return None
    while (first := plain.find(words[0], start)) >= 0:
        end, start = first, first + 1
        for word in words:
            while plain[end : end + 1].isspace():
                end += 1
            if not plain.startswith(word, end):
                break
            end += len(word)
        else:
            if not any(_WORD.fullmatch(plain, edge - 1, edge + 1) for edge in (first, end) if edge):
                return first, end
    return None


def checked(errors: list[Error], output: str, reference: str, source: str) -> list[Error]:
    """The errors in their order, each with its span in the output and any problem."""
    is_perfect = bool(reference) and output.split() == reference.split()
    results: dict[int, Error] = {}
    seen: set[object] = set()
    # Of two that repeat each other, the major one counts.
    for place, error in sorted(enumerate(errors), key=lambda pair: pair[1].severity):
        is_omission = bool(_OMISSION.search(f"{error.type} {_unquoted(error.location)}"))
        phrases = error.phrases if is_omission else error.phrases[:1]
        span = next(filter(None, (find(phrase, output) for phrase in phrases)), None)
        while (
            span
            and span in seen
            and len(phrases) == 1
            and (later := find(phrases[0], output, span[1]))
        ):
            span = later  # The same words can be wrong twice.
        is_left_out = is_omission and any(find(p, t) for p in phrases for t in (reference, source))
        # An omission is often placed after some words, which two different ones may share.
        identity = span if span and len(phrases) == 1 else " ".join(_plain(error.location).split())
        problem = None
        if is_perfect:
            problem = "equals_reference"
        elif phrases and output and not span and not is_left_out:
            problem = "location_absent"
        elif (identity or error.explanation) in seen:
            problem = "repeated"
        else:
            seen.add(identity or error.explanation)
            if _cites_nothing(error.explanation, (output, reference, source)):
                problem = ONLY_MARKED
        results[place] = replace(error, span=span, problem=problem)
    return [results[place] for place in sorted(results)]


def _unquoted(text: str) -> str:
    for found in quoted(text):
        text = text.replace(found[0], " ")
    return text


def _cites_nothing(explanation: str, texts: tuple[str, ...]) -> bool:
    return any(
        not _PROPOSAL.search(_unquoted(explanation[: found.start()]))
        and not any(find(found[0][1:-1], text) for text in texts)
        for found in quoted(explanation)
    )


class Found(BaseModel):
    # Called "location", a small model fills it with the word "output".
    wrong_words: str = Field(min_length=1, max_length=_LONGEST_LOCATION)
    explanation: str = Field(min_length=1, max_length=240)
    type: Literal["meaning", "omission", "addition", "terminology", "grammar", "spelling", "style"]
    severity: Severity


def from_reply(found: dict[str, Any]) -> Error:
    """An Error from one item of the model's reply.

    The schema cuts a long location wherever it has got to, so its last word may be broken.
    """
    location = found["wrong_words"]
    phrase = location.rsplit(" ", 1)[0] if len(location) == _LONGEST_LOCATION else location
    return Error(found["type"], found["severity"], location, found["explanation"], (phrase,))


def encoded(errors: Iterable[Error]) -> str:
    """The errors as JSON.

    ``start`` and ``end`` count characters of the output, without any <v> marks.
    """
    records = []
    for error in errors:
        record = asdict(error)
        start, end = record.pop("span") or (None, None)
        del record["phrases"]
        records.append(record | {"counts": error.counts, "start": start, "end": end})
    return json.dumps(records, ensure_ascii=False)
