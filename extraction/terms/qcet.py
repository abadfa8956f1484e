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
    """A criterion's QCET ids.

    There are several where papers use the name for different things, and none if QCET has none.
    """
    criteria = vocabulary("criterion")
    own = tuple(node for node, label in qcet_labels().items() if label.lower() == criterion.lower())
    if own and not criteria.exact(criterion):
        return own
    entry = criteria.entries.get(normalise("criterion", criterion))
    return entry.qcet if entry else ()


def qcet_name(criterion: str) -> str:
    """A criterion's QCET id, or its name with a remark if it has none or several."""
    ids = qcet_ids(criterion)
    return ids[0] if len(ids) == 1 else f"{criterion} ({'ambiguous' if ids else 'no QCET id'})"


def meaning(criterion: str) -> str:
    """A key that is equal for a criterion's everyday name and the QCET name that the study uses."""
    ids = qcet_ids(criterion)
    return ids[0] if len(ids) == 1 else identity("criterion", criterion)
