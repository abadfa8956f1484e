"""A term that a paper names, and the features that every kind of term shares."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from extraction.evidence.scan import Line
from extraction.evidence.usage import Found
from extraction.readers.builtin.weights import Features
from extraction.terms.spelling import words


class Candidate(NamedTuple):
    name: str
    spelling: str
    line: Line
    features: Features


def grouped(found: Iterable[Found], name: Callable[[Found], str]) -> dict[str, list[Found]]:
    groups = defaultdict(list)
    for item in found:
        groups[name(item)].append(item)
    return groups


def entry_name(found: Found) -> str:
    return found[1].entry.broader or found[1].entry.name


def log_count(flags: Iterable[object]) -> float:
    return math.log1p(sum(map(bool, flags)))


def context(found: list[Found], weight: float) -> Features:
    """The words around the mentions."""
    around: set[str] = set()
    for line, mention in found:
        before = words(line.text[max(0, mention.start - 40) : mention.start])[-4:]
        after = words(line.text[mention.end : mention.end + 40])[:3]
        around |= {f"<{w}" for w in before if w.isalpha()} | {f">{w}" for w in after if w.isalpha()}
    return dict.fromkeys(around, weight)
