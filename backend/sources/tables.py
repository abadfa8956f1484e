"""The one reader of tables that people bring, however their spreadsheet saved them."""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from extraction.documents.decoding import decode
from extraction.documents.limits import MAX_BYTES, check_size
from extraction.errors import DocumentError, UsageError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30
_MOST_KEYS = 1000
T = TypeVar("T")
Grid = list[tuple[int, list[str]]]

# Text that already starts with apostrophes is guarded too, so that the guard can be removed.
LIKE_A_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


@dataclass(frozen=True)
class Row:
    """``number`` is the row's place in the file, from 1, as a spreadsheet shows it."""

    path: Path
    number: int
    cells: dict[str, Any]

    def parse(self, column: str, parser: Callable[[Any], T]) -> T | None:
        """None for an empty cell. A UsageError from ``parser`` is given the cell's place."""
        try:
            cell = self.cells.get(column)
            return None if cell in (None, "") else parser(cell)
        except UsageError as error:
            raise self.error(f"column {column}: {error}") from error

    def error(self, message: str) -> UsageError:
        return UsageError(f"{self.path}, row {self.number}, {message}")


def column_name(written: str) -> str:
    """chrF++ is not chrF."""
    spelled = re.sub(r"(?<=[\w+])\+", " plus ", written.lower())
    return re.sub(r"[\W_]+", "_", spelled).strip("_")


def read_table(
    path: Path,
    keys: Sequence[str],
    synonyms: Mapping[str, str] | None = None,
    content: bytes | None = None,
    only_one: bool = False,
) -> list[Row]:
    """The rows under the first line that names one of ``keys`` and another column.

    Column names come back in lower case with underscores, and through ``synonyms``. An upload
    gives its ``content``, and ``path`` only names it. With ``only_one``, a workbook may not have a
    second sheet with the same header.
    """

    def names(cells: list[str]) -> list[str]:
        return [(synonyms or {}).get(name, name) for name in map(column_name, cells)]

    grids = _grids(path, content)
    for grid in grids:
        for index, (_, cells) in enumerate(grid[:_HEADER_WITHIN]):
            header = names(cells)
            if set(header) & set(keys) and sum(map(bool, header)) > 1:
                others = grids if only_one and path.suffix.lower() == ".xlsx" else ()
                if any(names(row) == header for g in others for _, row in g[:_HEADER_WITHIN]):
                    raise UsageError(f"{path} has this table on several sheets; put it on one")
                body = [
                    (number, row)
                    for number, row in grid[index + 1 :]
                    if names(row[:1]) != header[:1] or names(row) != header
                ]
                return list(_rows(path, header, body))
    raise UsageError(f"{path} has no header row with a column named {' or '.join(keys)}")


def _rows(path: Path, header: list[str], body: Grid) -> Iterator[Row]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise UsageError(f"{path} has two columns that both mean {twice[0]}; remove one")
    for number, cells in body:
        padded = zip(header, [*cells, *[""] * len(header)], strict=False)
        row = Row(path, number, {name: cell for name, cell in padded if name})
        if any(cells[len(header) :]):
            raise row.error(
                "has more cells than the header; put quotes around text with a separator"
            )
        yield row


def _grids(path: Path, content: bytes | None) -> Iterator[Grid]:
    """Each way to see the file as a grid without blank rows: by sheet, or by delimiter."""
    try:
        check_size(path.stat().st_size if content is None else len(content))
        content = path.read_bytes() if content is None else content
        content = _unzipped(content) if content.startswith(b"\x1f\x8b") else content
        if content.startswith(b"PK\x03\x04"):
            yield from _sheets(content)
            return
        text = decode(content)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except DocumentError as error:
        raise UsageError(f"{path}: {error}; save it as CSV or XLSX") from error
    if re.match(r'\s*\{\s*"', text):
        yield _json_lines(path, text)
        return
    csv.field_size_limit(MAX_BYTES)
    opening = text[:5000]
    for delimiter in sorted(_DELIMITERS, key=opening.count, reverse=True):
        yield _delimited(text, delimiter)


def _delimited(text: str, delimiter: str) -> Grid:
    def parsed(**dialect: Any) -> Grid:
        lines = io.StringIO(text, newline="")
        return _grid(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **dialect))

    try:
        return parsed(strict=delimiter == "\t")
    except csv.Error:  # Scripts join cells with tabs and quote nothing, so a quote is just text.
        return parsed(quoting=csv.QUOTE_NONE)


def _unzipped(content: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise DocumentError("the gzip file is corrupt") from error
    check_size(len(content))
    return content


def _json_lines(path: Path, text: str) -> Grid:
    """Its header is every key that any line has."""
    records = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        record = parse_json(line, f"{path}, line {number},") if line.strip() else {}
        if not isinstance(record, dict):
            raise UsageError(f"{path}, line {number}, is not a JSON object")
        records[number] = record
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    if len(keys) > _MOST_KEYS:
        raise UsageError(f"{path} has over {_MOST_KEYS:,} different keys")
    rows = ([_json_cell(record.get(key)) for key in keys] for record in records.values())
    return [(0, [*map(_json_cell, keys)]), *_grid(rows)]


def _json_cell(value: Any) -> str:
    text = value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
    return (text or "").encode(errors="replace").decode()  # JSON can spell half a character.


def _grid(rows: Iterator[Sequence[object]]) -> Grid:
    cleaned = ([("" if cell is None else str(cell)).strip() for cell in row] for row in rows)
    return [(number, cells) for number, cells in enumerate(cleaned, 1) if any(cells)]


def _sheets(content: bytes) -> Iterator[Grid]:
    import openpyxl  # Slow to import, and most tables are CSV.

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()) // 10)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        grids = [_grid(sheet.iter_rows(values_only=True)) for sheet in book.worksheets]
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise DocumentError("the workbook is corrupt, or not XLSX") from error
    yield from grids


def read_text(path: Path) -> str:
    try:
        check_size(path.stat().st_size)
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except DocumentError as error:
        raise UsageError(f"{path}: {error}") from error


def parse_json(text: str, origin: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{origin} is not valid JSON: {error}") from error


def unguard(cell: str) -> str:
    """Undo what the CSV writer does to text that looks like a formula."""
    return cell[1:] if cell.startswith("'") and LIKE_A_FORMULA.match(cell) else cell


def table_rows(
    path: Path, keys: Sequence[str] = ("paper_id",), content: bytes | None = None
) -> list[Row]:
    """A table in any export format. An upload gives its ``content``."""
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson"):
        lines = enumerate(read_text(path).split("\n"), 1)
        records = [(n, parse_json(line, f"{path}, line {n},")) for n, line in lines if line.strip()]
    elif suffix == ".parquet":
        try:
            records = list(enumerate(pq.read_table(path).to_pylist(), 1))
        except (pa.ArrowException, OSError) as error:
            raise UsageError(f"{path} is not a Parquet file that can be read") from error
    else:
        rows = read_table(path, keys, None, content)
        restore = str if suffix == ".xlsx" else unguard
        return [Row(path, r.number, {k: restore(v) for k, v in r.cells.items()}) for r in rows]
    for number, record in records:
        if not isinstance(record, dict) or "paper_id" not in record:
            raise UsageError(f"{path}, row {number}, has no paper_id")
    return [Row(path, number, record) for number, record in records]
