"""Tables recognised from the wording of their rows, in plain text or in older stored texts."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from extraction.documents.blocks import CAPTION, is_table_caption
from extraction.documents.document import Sentence
from extraction.documents.table import (
    Cell,
    Span,
    Table,
    count_header_rows,
    is_numeric,
    is_placeholder,
)

_NUMBER = re.compile(r"(?<!\S)[-+−±(]?\d*\.?\d+[%*†∗)kKM]*(?!\S)")
_ROW_ENDS = frozenset("0123456789%*†∗) -–")
_BETWEEN_BARS = re.compile(r"(?:^|(?<=\|)) ?([^|]*?) ?(?=\||$)")
_WORD = re.compile(r"\S+")


def is_numeric_row(line: str) -> bool:
    if line[-1:] in _ROW_ENDS and (line[-1:].isdigit() or line[-2:-1] in _ROW_ENDS):
        cells = len(_NUMBER.findall(line))
        return cells >= 2 and 3 * cells > line.count(" ") + 1
    return False


def tables_from_rows(text: str, sentences: Sequence[Sentence], rows: list[int]) -> Iterator[Table]:
    """A table for each run of the sentences numbered ``rows``, with the caption beside it."""
    taken: Span | None = None
    for _, group in groupby(enumerate(rows), key=lambda pair: pair[1] - pair[0]):
        numbers = [number for _, number in group]
        cells = _cells(text, [sentences[number] for number in numbers])
        beside = (_caption(text, sentences, n) for n in (numbers[0] - 1, numbers[-1] + 1))
        taken = next((span for span in beside if span and span != taken), None)
        if cells:
            yield Table(cells, count_header_rows(Table(cells, 0).rows), taken)


def _caption(text: str, sentences: Sequence[Sentence], number: int) -> Span | None:
    """The line of the text that this sentence is in, if that is a table's caption."""
    if not 0 <= number < len(sentences) or sentences[number].kind != "caption":
        return None
    start = text.rfind("\n", 0, sentences[number].start) + 1
    end = text.find("\n", start)
    line = text[start : end if end >= 0 else None]
    return (start, start + len(line)) if CAPTION.match(line) and is_table_caption(line) else None


def _cells(text: str, rows: list[Sentence]) -> tuple[Cell, ...]:
    lines = [text[row.start : row.end] for row in rows]
    if any("|" in line for line in lines):
        split = [[match.span(1) for match in _BETWEEN_BARS.finditer(line)] for line in lines]
    else:
        width = max(map(_trailing_numbers, lines))
        split = [_label_and_values(line, width) for line in lines]
    return tuple(
        Cell(line[start:end], number, column, start=row.start + start)
        for number, (row, line, spans) in enumerate(zip(rows, lines, split, strict=True))
        for column, (start, end) in enumerate(spans)
        if start < end
    )


def _trailing_numbers(line: str) -> int:
    words = line.split()[:0:-1]
    ends = (n for n, word in enumerate(words) if not (is_numeric(word) or is_placeholder(word)))
    return next(ends, len(words))


def _label_and_values(line: str, width: int) -> list[Span]:
    """The spans of a row's cells: its label, then its values.

    The whole line is one cell unless its last words can be lined up with the columns.
    """
    words = [match.span() for match in _WORD.finditer(line)]
    numbers = _trailing_numbers(line)
    is_header = not numbers and len(words) - width in (0, 1)
    if not width or not (is_header or numbers == width):
        return [(0, len(line))]
    label, values = words[:-width], words[-width:]
    return [(0, label[-1][1] if label else 0), *values]
