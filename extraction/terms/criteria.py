"""Criteria's places in the QCET taxonomy."""

from functools import cache

from extraction.terms.normalise import normalise
from extraction.terms.vocabulary import vocabulary


@cache
def qcet_ids(criterion: str) -> tuple[str, ...]:
    """One id, several where papers use the name for different things, or none if QCET has none."""
    entry = vocabulary("criterion").entries.get(normalise("criterion", criterion))
    return entry.qcet if entry else ()
