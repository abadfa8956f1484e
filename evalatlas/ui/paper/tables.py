"""A paper's table as HTML, with the cited cells marked. Its text is escaped here."""

from collections.abc import Iterator
from html import escape

from extraction.documents import Document
from extraction.documents.table import Cell, Span, Table

# A longer table is shown as its header and the rows around those that are cited.
_MAX_WHOLE_ROWS = 14
_ROWS_AROUND = 1
# A column with a longer cell is set as text: flush left, and wrapped.
_LONG_CELL = 40


def table_html(document: Document, table: Table, cited: list[Span]) -> str:
    marked = {
        c for c in table.cells if any(c.start < end and start < c.end for start, end in cited)
    }
    named = {c for cell in marked for c in (*table.column_headers(cell), *table.row_labels(cell))}
    rows = "".join(_rows(table, _shown_rows(table, marked), marked, named))
    caption = document.text[slice(*table.caption)] if table.caption else ""
    notes = " ".join(document.text[start:end] for start, end in table.notes)
    return (
        f'<div class="caption">{escape(caption)}</div>'
        f'<div class="paper-table" tabindex="0"><table>{rows}</table></div>'
        f'<div class="note">{escape(notes)}</div>'
    )


def _shown_rows(table: Table, marked: set[Cell]) -> list[int]:
    count = len(table.rows)
    if count <= _MAX_WHOLE_ROWS:
        return list(range(count))
    shown = set(range(table.header_rows))
    for cell in marked:
        above = [*table.column_headers(cell), *table.row_labels(cell), table.group_of(cell)]
        shown.update(other.row for other in above if other and other.rows == 1)
        shown.update(
            range(max(0, cell.row - _ROWS_AROUND), min(count, cell.row + _ROWS_AROUND + 1))
        )
    return sorted(shown)


def _rows(table: Table, shown: list[int], marked: set[Cell], named: set[Cell]) -> Iterator[str]:
    """A cell that spans rows starts again after those that are left out."""
    visible, expected = set(shown), 0
    long = {c.column for c in table.cells if len(c.text) > _LONG_CELL and c.columns == 1}
    for row in shown:
        if row > expected:
            yield _left_out(table, row - expected)
        expected = row + 1
        yield "<tr>"
        for column in range(table.width):
            cell = table.at(row, column)
            if cell is None:
                yield "<td></td>"
            elif cell.column == column and (cell.row == row or row - 1 not in visible):
                end = cell.row + cell.rows
                height = next((r for r in range(row, end) if r not in visible), end) - row
                yield _cell(table, cell, height, cell in marked, cell in named, column in long)
        yield "</tr>"
    if expected < len(table.rows):
        yield _left_out(table, len(table.rows) - expected)


def _left_out(table: Table, count: int) -> str:
    words = "1 more row" if count == 1 else f"{count} more rows"
    return f'<tr><td class="left-out" colspan="{table.width}">… {words}</td></tr>'


def _cell(
    table: Table, cell: Cell, height: int, is_marked: bool, is_named: bool, is_long: bool
) -> str:
    tag = "th" if table.is_header(cell) else "td"
    text = f"<b>{escape(cell.text)}</b>" if cell.is_bold else escape(cell.text)
    classes = {
        "named": is_named,
        "label": cell.column < table.label_columns,
        "long": is_long,
    }
    style = " ".join(name for name, holds in classes.items() if holds)
    return (
        f'<{tag} class="{style}" rowspan="{height}" colspan="{cell.columns}">'
        f"{f'<mark>{text}</mark>' if is_marked else text}</{tag}>"
    )
