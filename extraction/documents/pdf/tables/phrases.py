"""A table's words, joined into the phrases that stand together on one baseline."""

import re
from itertools import pairwise

from extraction.documents.pdf.geometry import Rule
from extraction.documents.pdf.glyphs import UNKNOWN
from extraction.documents.pdf.lines import Span
from extraction.documents.table import is_numeric, is_placeholder

# Distances are in sizes of the table's type.
SAME_ROW = 0.3
HALF_ROW = 0.85
_WORD_GAP = 0.52
_MONOSPACED_GAP = 0.65
_WIDEST_GAP = 0.7
_ATTACHED = re.compile(r"[(\[±/↑↓%∗*†‡]|[+−-]/")


class Phrase:
    """``first`` and ``last`` are its columns, once those are known."""

    __slots__ = ("first", "is_value", "last", "left", "right", "text", "words", "y")

    def __init__(self, words: list[Span]) -> None:
        self.words = words
        self.text, self.left, self.right, self.y = words[0][:4]
        if len(words) > 1:
            self.right = max(word.right for word in words)
            self.y = max(words, key=lambda word: word.size).y
            for before, word in pairwise(words):
                is_apart = word.is_spaced or word.left - before.right > 0.2 * word.size
                is_raised = before.y - word.y > 0.2 * before.size and word.text[0].isdecimal()
                self.text += (" " if is_apart else "^" if is_raised else "") + word.text
        self.is_value = is_numeric(self.text) and UNKNOWN not in self.text
        self.first = self.last = 0

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


# The phrases on one baseline. A row of the table may take several of these.
Row = list[Phrase]


def rows_of(words: list[Span], vertical: list[Rule], size: float) -> list[Row]:
    groups: list[list[Span]] = [[]]
    for word in words:
        if word.text == "|":
            groups.append([])
        elif groups[-1] and not _joins(groups[-1], word, vertical):
            groups.append([word])
        else:
            groups[-1].append(word)
    rows: list[Row] = []
    for phrase in sorted(map(Phrase, filter(None, groups)), key=lambda phrase: phrase.y):
        if rows and phrase.y - rows[-1][0].y < SAME_ROW * size:
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda phrase: phrase.left) for row in rows]


def _joins(words: list[Span], word: Span, vertical: list[Rule]) -> bool:
    last = words[-1]
    size, gap = last.size if last.size > word.size else word.size, word.left - last.right
    if gap > _WIDEST_GAP * size or gap < -1.5 * size or word.angle != last.angle:
        return False
    if abs(word.y - last.y) > (0.2 if last.size == word.size else 0.62) * size:
        return False
    if gap < 0.12 * size:
        return True
    if any(last.right <= r.at <= word.left and r.start < word.y < r.end + 2 for r in vertical):
        return False
    if _ATTACHED.match(word.text) or last.text.endswith(("±", "/", "=", "(↓", "(↑", "(", "<")):
        return True
    if word.size == last.size and is_numeric(word.text) and is_numeric(words[0].text):
        return last.text.endswith(",")
    return gap < (_MONOSPACED_GAP if last.font.is_monospaced else _WORD_GAP) * size


def has_values(row: Row) -> bool:
    """Whether a third of what follows its label is numbers."""
    rest = [phrase for phrase in row[1:] if phrase.is_value or not is_placeholder(phrase.text)]
    return 3 * sum(phrase.is_value for phrase in rest) >= max(len(rest), 1)
