"""Mending words that were broken at the end of a line."""

import re
from functools import cached_property

_BROKEN = re.compile(r"-\n+[^\W\d_]+")
_FIRST_WORD = re.compile(r"[^\W_]+")
_PUNCTUATION = ".,;:()[]\"'“”‘’?!"
_HEADS = frozenset({"self", "non", "cross", "zero", "few", "fine", "well", "human", "high", "low"})
_TAILS = frozenset(
    {"based", "level", "free", "shot", "specific", "aware", "driven", "oriented", "scale"}
    | {"generated", "written", "tuned", "tuning", "like", "related", "grained", "resource"}
)
_ENDINGS = frozenset({"ity", "ness", "less", "able", "ability", "ing", "ment", "ish", "ally"})


class Hyphenation:
    """Decides from a paper's own words whether a line-end hyphen belongs to the word."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _words(self) -> set[str]:
        unbroken = _BROKEN.sub("\0", self._text.lower())
        words = {word.strip(_PUNCTUATION) for word in set(unbroken.split())}
        return words.union(*(_compound_parts(word) for word in words if "-" in word))

    def mend(self, before: str, after: str) -> str:
        """``before``, which ends in a hyphen, in the form that ``after`` is appended to."""
        last, first = _FIRST_WORD.match(before[-2:-40:-1]), _FIRST_WORD.match(after)
        if not last or not first:
            return before + " "
        head, tail = last[0][::-1], first[0]
        if tail in ("and", "or") and head + tail not in self._words:
            return before + " "
        return before if self._is_compound(head, tail) else before[:-1]

    def _is_compound(self, head: str, tail: str) -> bool:
        left, right = head.lower(), tail.lower()
        if left + right in self._words:
            return False
        if f"{left}-{right}" in self._words or not (head + tail).isalpha():
            return True
        if head.isupper() != tail.isupper() and len(head) > 1:
            return True
        if right in _ENDINGS:
            return False
        if left in _HEADS or right in _TAILS or tail.istitle():
            return True
        return min(len(left), len(right)) > 3 and left in self._words and right in self._words


def _compound_parts(word: str) -> list[str]:
    parts = word.split("-")
    return [*parts, *("-".join(parts[i : i + 2]) for i in range(len(parts) - 1))]
