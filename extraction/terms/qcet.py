"""Criteria's places in the QCET taxonomy."""

import tomllib
from functools import cache
from pathlib import Path

from extraction.terms.normalise import identity, normalise
from extraction.terms.vocabulary import vocabulary


@cache
def qcet_labels() -> dict[str, str]:
    """A short name for each id."""
    return tomllib.loads(Path(__file__).with_name("qcet.toml").read_text(encoding="utf-8"))


@cache
def qcet_ids(criterion: str) -> tuple[str, ...]:
    """One id, several where papers use the name for different things, or none if QCET has none."""
    criteria = vocabulary("criterion")
    own = tuple(node for node, label in qcet_labels().items() if label.lower() == criterion.lower())
    if own and not criteria.exact(criterion):
        return own
    entry = criteria.entries.get(normalise("criterion", criterion))
    return entry.qcet if entry else ()


def qcet_name(criterion: str) -> str:
    """Its id. A criterion without a single one is marked, and never guessed or dropped."""
    ids = qcet_ids(criterion)
    return ids[0] if len(ids) == 1 else f"{criterion} ({'ambiguous' if ids else 'no QCET id'})"


def meaning(criterion: str) -> str:
    """Equal for an everyday name and its name in QCET, which the study uses."""
    ids = qcet_ids(criterion)
    return ids[0] if len(ids) == 1 else identity("criterion", criterion)
