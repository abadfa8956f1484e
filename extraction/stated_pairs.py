"""A metric together with the criterion that a paper says it measures."""

import re
from typing import NamedTuple, Self

_ARROW = re.compile(r"\s*(?:→|->)\s*")


class StatedPair(NamedTuple):
    """One item of ``metric_criteria``, stored as "Distinct-n → Diversity"."""

    metric: str
    criterion: str

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """None unless the text is two names with an arrow between them."""
        parts = _ARROW.split(text.strip())
        return cls(*parts) if len(parts) == 2 and all(parts) else None

    def encode(self) -> str:
        return " → ".join(_ARROW.sub(" to ", part) for part in self)
