"""Tables read from PDFs, against the HTML tables of the same papers' Markdown conversions.

Run as ``python -m benchmarks.pdf_tables``, with ``--misses`` to list what differs.

Every numeric cell of a Markdown table with a numbered caption counts. It is right if the PDF's
table of that number has a cell with the same digits, row label and column header. Labels and
headers are compared whole, with all that spans them, by their letters and digits. They may differ
by a tenth, since the Markdown comes from OCR.

The converter often runs rows or columns together. So figures are also given for the sound tables
alone, which are picked without a look at the PDF: see ``is_sound``.
"""

import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz import fuzz

from extraction.documents import Document
from extraction.documents.blocks import CAPTION_LABEL
from extraction.documents.table import Cell, Table, is_numeric
from training.reference import documents

TARGET = 0.85
FOLDERS = ("pdf-tables", "pdf-twins")
_LIKENESS = 90
_RUN_TOGETHER = re.compile(r"\d\.\d+(?:\.| +[-+]?\d)|^\d+ +\d+(?: |$)")


class Value(NamedTuple):
    digits: str
    row: str
    column: str


class Outcome(NamedTuple):
    paper: str
    table: str
    wanted: Value
    verdict: str
    nearest: Value | None
    is_sound: bool


def _letters(cells: list[Cell]) -> str:
    text = unicodedata.normalize("NFKD", "".join(cell.text for cell in cells)).lower()
    # OCR confuses these.
    return "".join(filter(str.isalnum, text)).translate(str.maketrans("ilo", "110"))


def is_sound(table: Table) -> bool:
    """Whether each number has a cell, an innermost header and an innermost label to itself."""
    for cell in table.values():
        if _RUN_TOGETHER.search(cell.text):
            return False
        if is_numeric(cell.text):
            header, label = table.column_headers(cell)[-1:], table.row_labels(cell)[-1:]
            if not (header and label) or max(cell.rows, cell.columns) > 1:
                return False
            if header[0].columns > 1 or label[0].rows > 1:
                return False
    return True


def _tables(document: Document) -> dict[str, list[Table]]:
    found = defaultdict(list)
    for table in document.tables:
        if table.caption and (label := CAPTION_LABEL.match(document.text[slice(*table.caption)])):
            found[label[0]].append(table)
    return found


def _values(tables: list[Table]) -> Iterator[Value]:
    for table in tables:
        for cell in table.values():
            if is_numeric(cell.text):
                names = _letters(table.row_labels(cell)), _letters(table.column_headers(cell))
                yield Value(re.sub(r"[^0-9]", "", cell.text), *names)


def _judged(wanted: Value, found: Value) -> str:
    has_row = fuzz.ratio(wanted.row, found.row) >= _LIKENESS
    has_column = fuzz.ratio(wanted.column, found.column) >= _LIKENESS
    return _VERDICTS[2 * (not has_row) + (not has_column)]


_VERDICTS = ("right", "other header", "other row label", "both differ", "no such cell", "no table")


def outcomes(folder: str) -> Iterator[Outcome]:
    pdfs = documents(None, folder)
    for paper, twin in documents(pdfs, "markdown").items():
        tables = _tables(pdfs[paper])
        for label, key in _tables(twin).items():
            by_digits, sound = defaultdict(list), all(map(is_sound, key))
            for value in _values(tables.get(label, [])):
                by_digits[value.digits].append(value)
            for wanted in _values(key):
                options = [(_judged(wanted, value), value) for value in by_digits[wanted.digits]]
                missing = ("no such cell" if label in tables else "no table", None)
                verdict, nearest = min(
                    options, key=lambda pair: _VERDICTS.index(pair[0]), default=missing
                )
                yield Outcome(paper, label, wanted, verdict, nearest, sound)


def _summary(rows: list[Outcome]) -> str:
    counts = Counter(row.verdict for row in rows)
    shares = ", ".join(f"{verdict} {counts[verdict] / len(rows):.3f}" for verdict in _VERDICTS)
    tables = len({(row.paper, row.table) for row in rows})
    return f"{len(rows):,} cells in {tables} tables: {shares}"


def main() -> None:
    found = {folder: list(outcomes(folder)) for folder in FOLDERS}
    found["both"] = [outcome for folder in FOLDERS for outcome in found[folder]]
    for name, rows in found.items():
        print(f"{name}, all tables: {_summary(rows)}")
        print(f"{name}, sound tables: {_summary([row for row in rows if row.is_sound])}")
    print(f"Target: right {TARGET}")
    if "--misses" in sys.argv:
        misses = defaultdict(list)
        for row in found["both"]:
            if row.verdict != "right":
                misses[row.paper, row.table].append(row)
        for rows in sorted(misses.values(), key=len, reverse=True):
            print(len(rows), *rows[len(rows) // 2])


if __name__ == "__main__":
    main()
