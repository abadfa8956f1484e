"""Mending words that were broken at the end of a line."""

import re
from functools import cached_property

_BROKEN = re.compile(r"-\n+[^\W\d_]+")
_FIRST_WORD = re.compile(r"[^\W_]+")
_OPEN_NAME = re.compile(r"[A-Za-z][\w.]*-[\w.-]*\w$")
_PUNCTUATION = ".,;:()[]\"'“”‘’?!"
_HEADS = frozenset({"self", "non", "cross", "zero", "few", "fine", "well", "human", "high", "low"})
_TAILS = frozenset(
    {"based", "level", "free", "shot", "specific", "aware", "driven", "oriented", "scale"}
    | {"generated", "written", "tuned", "tuning", "like", "related", "grained", "resource"}
)
_ENDINGS = frozenset(
    {"ity", "ness", "less", "able", "ability", "ing", "ment", "ish", "ally"}
    | {"tion", "tions", "sion", "ted", "ed", "ly", "ers", "tive", "ments"}
)


class Hyphenation:
    """Decides from a paper's own words whether a line-end hyphen belongs to the word."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def words(self) -> set[str]:
        """The paper's words in lower case, with the parts of compounds but no line-broken words."""
        unbroken = _BROKEN.sub("\0", self._text.lower())
        words = {word.strip(_PUNCTUATION) for word in set(unbroken.split())}
        return words.union(*(_compound_parts(word) for word in words if "-" in word))

    def mend(self, before: str, after: str) -> str:
        """The line ``before``, ready for the next line, ``after``, to be appended.

        Its final hyphen is kept or dropped, or it gets a space.
        """
        if not before.endswith("-"):
            return before if _breaks_a_name(before, after) else before + " "
        last, first = _FIRST_WORD.match(before[-2:-40:-1]), _FIRST_WORD.match(after)
        if not last or not first:
            return before + " "
        head, tail = last[0][::-1], first[0]
        if tail in ("and", "or") and head + tail not in self.words:
            return before + " "
        in_compound = before[: -len(head) - 1].endswith("-") or after.startswith("-", len(tail))
        return before if self._is_compound(head, tail, in_compound) else before[:-1]

    def join(self, lines: list[str]) -> str:
        return "".join([*map(self.mend, lines, lines[1:]), *lines[-1:]])

    def _is_compound(self, head: str, tail: str, in_compound: bool) -> bool:
        left, right = head.lower(), tail.lower()
        if not (head + tail).isalpha():
            return True
        if left + right in self.words:
            return False
        # TeX breaks a word that has hyphens only at one of them.
        if f"{left}-{right}" in self.words or (in_compound and right not in _ENDINGS):
            return True
        if head.isupper() != tail.isupper() and len(head) > 1:
            return True
        if right in _ENDINGS:
            return False
        if left in _HEADS or right in _TAILS or tail.istitle():
            return True
        return min(len(left), len(right)) > 3 and left in self.words and right in self.words


def _breaks_a_name(before: str, after: str) -> bool:
    """Whether the line break is inside a word: after a slash or dash, or before a name's hyphen."""
    if before.endswith(("/", "–", "—", "_")):
        return before[-2:-1].isalnum() or before.endswith("//")
    return after.startswith("-") and after[1:2].isalnum() and bool(_OPEN_NAME.search(before[-40:]))


def _compound_parts(word: str) -> list[str]:
    parts = word.split("-")
    return [*parts, *("-".join(parts[i : i + 2]) for i in range(len(parts) - 1))]
