"""Documents as table rows, and back. Kept light: every worker imports it."""

from typing import Any

from extraction.documents.document import Document, Mark, Section, Sentence
from extraction.documents.table import Cell, Table
from extraction.documents.text_tables import tables_from_rows

Row = dict[str, Any]
# Rows that are written together and share one seq, by table.
Entry = dict[str, list[Row]]


def document_entry(document: Document) -> Entry:
    titles, levels = zip(*document.sections, strict=True)
    columns = zip(*document.sentences, strict=True)
    row = {
        "text_hash": document.hash,
        "title": document.title,
        "text": document.text,
        "section_titles": titles,
        "section_levels": levels,
        **dict(zip(_SENTENCE_COLUMNS, columns, strict=True)),
    }
    structure = {
        "text_hash": document.hash,
        "tables": list(map(_table_row, document.tables)),
        **{name: [m[n] for m in document.marks] for n, name in enumerate(_MARK_COLUMNS)},
    }
    return {"texts": [row], "structures": [structure]}


_SENTENCE_COLUMNS = ("starts", "ends", "sections", "pages", "kinds")
_MARK_COLUMNS = ("mark_starts", "mark_ends", "mark_styles")
_CELL_COLUMNS = ("rows", "columns", "row_spans", "column_spans", "bold", "starts")


def _table_row(table: Table) -> Row:
    texts, *others = zip(*table.cells, strict=True)
    return {
        "header_rows": table.header_rows,
        "caption": table.caption,
        "notes": table.notes,
        "lengths": list(map(len, texts)),
        **dict(zip(_CELL_COLUMNS, others, strict=True)),
    }


def _table(row: Row, text: str) -> Table:
    spans = zip(row["starts"], row["lengths"], strict=True)
    texts = (text[start : start + length] for start, length in spans)
    cells = tuple(map(Cell, texts, *(row[column] for column in _CELL_COLUMNS)))
    caption = row["caption"] and tuple(row["caption"])
    return Table(cells, row["header_rows"], caption, tuple(map(tuple, row["notes"])))


def document_from_rows(row: Row, structure: Row | None) -> Document:
    """A text that was stored without its structure gets its tables from its rows."""
    text = row["text"]
    sections = list(map(Section, row["section_titles"], row["section_levels"]))
    sentences = list(map(Sentence, *(row[column] for column in _SENTENCE_COLUMNS)))
    if structure:
        marks = list(map(Mark, *(structure[column] for column in _MARK_COLUMNS)))
        tables = [_table(table, text) for table in structure["tables"]]
    else:
        rows = [number for number, sentence in enumerate(sentences) if sentence.kind == "table"]
        marks, tables = [], list(tables_from_rows(text, sentences, rows))
    return Document(
        row["title"], text, sections, sentences, marks, tables, stored_hash=row["text_hash"]
    )
