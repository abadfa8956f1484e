"""The label or the number in a judge's reply that was recorded as free text."""

import re
from collections.abc import Iterable

_TAGGED = re.compile(r"(?is)<(score|answer|rating)>(.*?)(?:</\1>|$)")
_ANNOUNCED = re.compile(r"(?i)\b(?:score|answer|rating|verdict)(?: is| of)?\s*[:=]\s*(.*)")
_DECORATION = " \t\r\n*_`#\"'“”‘’[](){}"
# A range such as "1 to 5" restates the scale, and is no score.
_NUMBER = re.compile(r"[-−]?\d+(?:\.\d+)?(?!\.?\d|\s*(?:-|–|to)\s*\d)")


def _openings(reply: str) -> list[str]:
    """Where an answer may start: within a tag, after "Score:", or at the reply's start."""
    tagged = [found[2] for found in _TAGGED.finditer(reply)]
    return [text.lstrip(_DECORATION) for text in (*tagged, *_ANNOUNCED.findall(reply), reply)]


def label_in(reply: str, labels: Iterable[str]) -> str | None:
    """The label that the reply gives. One that it only mentions in passing does not count."""
    longest_first = sorted(labels, key=len, reverse=True)
    for opening in _openings(reply):
        for label in longest_first:
            if re.match(rf"(?i){re.escape(label)}(?!\w)", opening):
                return label
    return None


def number_in(reply: str, low: float, high: float) -> float | None:
    """The score that the reply gives, if it is on the scale."""
    for opening in _openings(reply):
        if found := _NUMBER.match(opening):
            number = float(found[0].replace("−", "-"))
            return number if low <= number <= high else None
    return None
