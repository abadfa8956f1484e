"""A paper's text and tables as HTML, with passages marked. All text is escaped here."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby

from extraction.documents import Document
from extraction.documents.table import Cell, Span, Table

# A longer table is shown as its header and the rows around those that are cited.
_MAX_WHOLE_ROWS = 14
_ROWS_AROUND = 1
# A column with a longer cell is set as text: flush left, and wrapped.
_LONG_CELL = 40
# The dashboard scrolls to the element that has this attribute.
_FOCUS = "<mark data-focus>"


def marked_text(document: Document, span: Span | None = None) -> str:
    """The whole text with its headings and tables, and with one span marked."""
    parts, drawn, last_end = [], set(), 0
    start, end = span or (0, 0)
    for sentence in document.sentences:
        if sentence.kind == "table" and (table := document.table_at(sentence.start, sentence.end)):
            if id(table) not in drawn:
                drawn.add(id(table))
                grid = _grid(table, [(start, end)], is_whole=True)
                parts.append(grid.replace("<mark>", _FOCUS, 1))
            continue
        words = escape(document.text[sentence.start : sentence.end])
        if sentence.start < end and start < sentence.end:
            first, last = max(start, sentence.start), min(end, sentence.end)
            cuts = ((sentence.start, first), (first, last), (last, sentence.end))
            before, marked, after = (escape(document.text[a:b]) for a, b in cuts)
            words = f"{before}{_FOCUS}{marked}</mark>{after}"
        if sentence.kind in ("title", "heading"):
            parts.append(f"<h4>{words}</h4>")
        else:
            is_new = "\n" in document.text[last_end : sentence.start]
            parts.append(f'<p class="{sentence.kind}">{words}' if is_new else f" {words}")
        last_end = sentence.end
    return "".join(parts)


def table_html(document: Document, table: Table, cited: list[Span]) -> str:
    """A paper's table with its caption and notes, and with the cited cells marked."""
    caption = document.text[slice(*table.caption)] if table.caption else ""
    notes = " ".join(document.text[start:end] for start, end in table.notes)
    return (
        f'<div class="caption">{escape(caption)}</div>{_grid(table, cited, is_whole=False)}'
        f'<div class="note">{escape(notes)}</div>'
    )


def _grid(table: Table, cited: list[Span], is_whole: bool) -> str:
    marked = {
        c for c in table.cells if any(c.start < end and start < c.end for start, end in cited)
    }
    named = {c for cell in marked for c in (*table.column_headers(cell), *table.row_labels(cell))}
    numbers = list(range(len(table.rows))) if is_whole else _shown_rows(table, marked)
    rows = "".join(_rows(table, numbers, marked, named))
    return f'<div class="paper-table" tabindex="0"><table>{rows}</table></div>'


def _shown_rows(table: Table, marked: set[Cell]) -> list[int]:
    count = len(table.rows)
    if count <= _MAX_WHOLE_ROWS:
        return list(range(count))
    kept = set(range(table.header_rows))
    for cell in marked:
        above = [*table.column_headers(cell), *table.row_labels(cell), table.group_of(cell)]
        kept.update(other.row for other in above if other and other.rows == 1)
        kept.update(range(max(0, cell.row - _ROWS_AROUND), min(count, cell.row + _ROWS_AROUND + 1)))
    return sorted(kept)


def _rows(table: Table, numbers: list[int], marked: set[Cell], named: set[Cell]) -> Iterator[str]:
    """A cell that spans rows starts again after those that are left out."""
    visible, expected = set(numbers), 0
    long = {c.column for c in table.cells if len(c.text) > _LONG_CELL and c.columns == 1}
    for row in numbers:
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


def excerpts(document: Document, words: list[str]) -> str:
    """The sentences that have any of the words, with those marked, under their sections' titles."""
    wanted = re.compile(f"({'|'.join(map(re.escape, words))})", re.IGNORECASE)
    numbers = [n for n in range(len(document.sentences)) if wanted.search(document.quote(n))]

    def sentence(number: int) -> str:
        parts = wanted.split(document.quote(number))
        marked = (f"<mark>{escape(p)}</mark>" if n % 2 else escape(p) for n, p in enumerate(parts))
        return f"{''.join(marked)}<br>"

    sections = [
        f"<p><b>{escape(document.sections[section].title)}</b><br>"
        + "".join(sentence(n) for n in group if document.sentences[n].kind != "heading")
        + "</p>"
        for section, group in groupby(numbers, lambda n: document.sentences[n].section)
    ]
    count = f"{len(numbers):,} {'sentence' if len(numbers) == 1 else 'sentences'}"
    return f'<div class="note">{count} found.</div>{"".join(sections)}'
