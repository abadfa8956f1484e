"""Every table that can be exported, and its file formats.

Text stays text: no cell becomes a formula, and no title a LaTeX command.
"""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from bibtexparser.entrypoint import write_string
from bibtexparser.library import Library
from bibtexparser.model import Entry, Field
from bibtexparser.writer import BibtexFormat

from backend.analysis.agreement import judge_agreement
from backend.analysis.associations import associations, stated_pairs
from backend.analysis.shares import is_criteria
from backend.annotation.corrected_shares import basis_for, corrected_adoption
from backend.exchange.markup import bibtex_text, without_controls
from backend.records.answers import CONFIDENCE_COLUMNS
from backend.records.corrections import term_fields
from backend.records.current import term_confidences
from backend.records.filters import Filters
from backend.records.quotes import current_quotes
from backend.records.selection import QCET_FIELDS, Papers
from backend.records.view import View
from backend.sources.anthology import page_url
from backend.sources.tables import LIKE_A_FORMULA
from backend.store.log import Correction
from extraction.errors import UsageError
from extraction.schema import CUSTOM, INFERRED, STATED_PAIRS
from extraction.terms.qcet import qcet_ids

# Programs rely on these and their order. New columns go after them.
_FIRST_COLUMNS = [
    *("paper_id", "title", "venue", "year", "status", "reader"),
    *("is_nlg", "uses_metrics", "uses_llm_judge", "uses_human_eval", "validates_judge"),
    *("tasks", "datasets", "languages", "models", "outputs", "metrics"),
    *("judge_models", "judge_methods", "judge_criteria"),
    *("human_guideline", "human_methods", "human_criteria"),
]
_LAST_COLUMNS = (STATED_PAIRS, INFERRED, *CONFIDENCE_COLUMNS.values())
_SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767

# The control characters and line breaks that JSON lets stand.
_UNESCAPED = re.compile(r"[\x7f-\x9f\u2028\u2029]")
_JOURNALS = {
    "TACL": "Transactions of the Association for Computational Linguistics",
    "CL": "Computational Linguistics",
    "NEJLT": "Northern European Journal of Language Technology",
    "LILT": "Linguistic Issues in Language Technology",
    "TAL": "Traitement Automatique des Langues",
    "DND": "Dialogue & Discourse",
}


def papers_table(papers: pd.DataFrame) -> pd.DataFrame:
    """A criterion has a QCET id here only if its name is not ambiguous; ``terms`` has the rest."""
    others = [name for name in papers.columns if name not in (*_FIRST_COLUMNS, "text_hash")]
    table = papers[[*_FIRST_COLUMNS, *others]].reset_index(drop=True)
    for name in (name for name, kind in table.dtypes.items() if isinstance(kind, pd.ArrowDtype)):
        table[name] = pd.Series(table[name].tolist(), dtype=object)
    for column, name in QCET_FIELDS.items():
        ids = [sorted({i[0] for i in map(qcet_ids, terms) if len(i) == 1}) for terms in table[name]]
        table[column] = pd.Series(ids, dtype=object)
    return table[sorted(table, key=lambda name: (name.startswith(CUSTOM), name in _LAST_COLUMNS))]


def _evidence(view: View, filters: Filters) -> pd.DataFrame:
    return current_quotes(view.snapshot, view.records(filters), view.papers(filters).frame())


def _judge_agreement(view: View, filters: Filters) -> pd.DataFrame:
    confidences = term_confidences(view.snapshot, view.records(filters), "judge_agreement")
    return judge_agreement(view.papers(filters), confidences)


def _corrections(view: View, filters: Filters) -> pd.DataFrame:
    """A list value is a JSON array. Edits of terms pass every filter."""
    shown = None if filters == Filters() else set(view.papers(filters).column("paper_id"))
    rows = [
        entry._replace(value=_as_text(entry.value))
        for entry in view.log
        if shown is None or entry.paper_id in shown or not entry.paper_id
    ]
    return pd.DataFrame(rows, columns=Correction._fields).astype("string")


def _as_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value)


def _terms(view: View, filters: Filters) -> pd.DataFrame:
    papers, tables = view.papers(filters), []
    for field in sorted(term_fields(view.questionnaire)):
        table = view.spellings(filters, field).counts(papers)
        ids = [list(qcet_ids(term)) if is_criteria(field) else [] for term in table["term"]]
        qcet = pd.Series(ids, table.index, object)
        tables.append(table.assign(field=field, qcet=qcet, ambiguous=[len(i) > 1 for i in ids]))
    types = {
        "field": "string",
        "spelling": "string",
        "term": "string",
        "n": "Int64",
        "qcet": object,
        "ambiguous": bool,
    }
    return pd.concat(tables, ignore_index=True)[list(types)].astype(types)


def _adoption(view: View, filters: Filters) -> pd.DataFrame:
    papers = view.papers(filters)
    return corrected_adoption(papers, basis_for(view, filters))


TABLES: dict[str, Callable[..., pd.DataFrame]] = {
    "papers": lambda view, filters: papers_table(view.papers(filters).frame()),
    "evidence": _evidence,
    "associations": lambda view, filters, **options: associations(view.papers(filters), **options),
    "adoption": _adoption,
    "judge-agreement": _judge_agreement,
    "stated-pairs": lambda view, filters: stated_pairs(view.papers(filters)),
    "corrections": _corrections,
    "terms": _terms,
}


def export_table(view: View, name: str, filters: Filters, **options: Any) -> pd.DataFrame:
    if name not in TABLES:
        raise UsageError(f"there is no table {name!r}; the tables are {', '.join(TABLES)}")
    if options and name != "associations":
        raise UsageError(f"{next(iter(options))} applies to the associations table only")
    return TABLES[name](view, filters, **options)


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

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, without_controls(value))
        text.data_type = "s"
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
}


def bibtex(papers: Papers) -> bytes:
    """A BibTeX entry for each paper, under its id. What the store does not know is left out."""
    table = papers.frame("paper_id", "title", "authors", "venue", "year", "anthology_id")
    rows = table.astype(object).where(pd.notna(table), None).itertuples(index=False)
    layout = BibtexFormat()
    layout.indent = "  "
    layout.block_separator = "\n"
    layout.trailing_comma = True
    library = Library([_bibtex_entry(row) for row in rows])
    return write_string(library, bibtex_format=layout).encode()


def _bibtex_entry(paper: Any) -> Entry:
    journal = _JOURNALS.get((paper.venue or "").upper())
    kind = "article" if journal else "inproceedings" if paper.venue else "misc"
    texts = {
        "author": paper.authors and re.sub(r",? et al\.?$", " and others", paper.authors),
        "journal": journal,
        "booktitle": kind == "inproceedings" and f"Proceedings of {paper.venue} {paper.year or ''}",
        "year": paper.year,
        "key": None if paper.authors else paper.paper_id,  # BibTeX sorts by it instead.
    }
    values = {
        "title": paper.title and f"{{{bibtex_text(paper.title)}}}",  # Braces keep its capitals.
        **{name: bibtex_text(str(text)) for name, text in texts.items() if text},
        "url": paper.anthology_id and page_url(paper.anthology_id),
    }
    return Entry(kind, paper.paper_id, [Field(name, text) for name, text in values.items() if text])
