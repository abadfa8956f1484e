"""The file formats of a table. Text stays text: no cell becomes a formula or a LaTeX command."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from backend.exchange.latex import latex_table
from backend.exchange.markup import without_controls
from backend.sources.tables import LIKE_A_FORMULA
from extraction.errors import UsageError

_SHEET_ROWS = 1_048_575
# A column is as wide as its first rows need, up to so many characters. Longer texts wrap.
_ROWS_MEASURED = 200
_WIDEST = 50
_CELL_CHARACTERS = 32_767

# The control characters and line breaks that JSON lets stand.
_UNESCAPED = re.compile(r"[\x7f-\x9f\u2028\u2029]")


class Format(NamedTuple):
    label: str
    mime: str
    write: Callable[[pd.DataFrame], bytes]


def _rows(table: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Plain Python values, with None for what is missing."""
    return zip(*(column.to_pylist() for column in _arrow(table).columns), strict=True)


def _arrow(table: pd.DataFrame) -> pa.Table:
    """The table in Arrow. A column of Python objects holds lists of texts, or else any values."""

    def array(column: pd.Series) -> pa.Array:
        if column.dtype != object:
            return pa.array(column)
        if all(isinstance(cell, list) for cell in column.dropna()):
            return pa.array(column, pa.list_(pa.string()))
        return pa.array(column.convert_dtypes().pipe(_as_text_if_mixed))

    return pa.table({str(name): array(table[name]) for name in table})


def _as_text_if_mixed(column: pd.Series) -> pd.Series:
    return column.astype("string") if column.dtype == object else column


def _flat(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value := _flat(value), str):
        return value
    text = without_controls(value)
    return f"'{text}" if LIKE_A_FORMULA.match(text) else text


def _csv(table: pd.DataFrame) -> bytes:
    text = io.StringIO()
    rows = [table.columns, *_rows(table)]
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue().encode()


def _jsonl(table: pd.DataFrame) -> bytes:
    rows = (dict(zip(table.columns, row, strict=True)) for row in _rows(table))
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return _UNESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def _parquet(table: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    pq.write_table(_arrow(table), file, compression="zstd")
    return file.getvalue()


def _xlsx(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook  # Slow to import, and most exports are not workbooks.
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter

    if len(table) > _SHEET_ROWS:
        raise UsageError(f"a sheet holds {_SHEET_ROWS:,} rows, not {len(table):,}; use CSV")
    rows = [[_flat(value) for value in row] for row in [table.columns, *_rows(table)]]
    if any(isinstance(v, str) and len(v) > _CELL_CHARACTERS for row in rows for v in row):
        raise UsageError(
            f"a value is longer than a cell's {_CELL_CHARACTERS:,} characters; use CSV"
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Eval Atlas")
    sheet.freeze_panes = "A2"
    for number, values in enumerate(zip(*rows[:_ROWS_MEASURED], strict=True), 1):
        longest = max(len(str(value)) for value in values)
        sheet.column_dimensions[get_column_letter(number)].width = min(longest, _WIDEST) + 2
    wrapped = Alignment(wrap_text=True)

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, without_controls(value))
        text.data_type = "s"
        if len(value) > _WIDEST:
            text.alignment = wrapped
        return text

    for row in rows:
        sheet.append(list(map(cell, row)))
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


FORMATS = {
    "csv": Format("CSV", "text/csv", _csv),
    "xlsx": Format(
        "Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _xlsx
    ),
    "jsonl": Format("JSON Lines", "application/jsonl", _jsonl),
    "parquet": Format("Parquet", "application/vnd.apache.parquet", _parquet),
    "tex": Format("LaTeX", "application/x-tex", latex_table),
}
