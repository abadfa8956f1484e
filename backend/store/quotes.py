"""The quotes behind the current records."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from backend.store.records import Records
from backend.store.rows import load_documents
from backend.store.snapshot import Snapshot
from extraction.documents.table import is_numeric
from extraction.schema import YES

COLUMNS = [
    "paper_id",
    "field",
    "value",
    "quote",
    "section",
    "page",
    "reader",
    "start",
    "end",
    "text_hash",
]
CELL_COLUMNS = ("row_label", "column_header")


def current_quotes(snapshot: Snapshot, records: Records, papers: pd.DataFrame) -> pd.DataFrame:
    """A row for each quote of each yes and each term that ``papers`` now have.

    Where the chosen reading has no quote for a value (it was imported, or a correction added the
    value), the newest other reading that has one speaks for it.
    """
    readings = snapshot.lookup("readings", "paper_id", papers["paper_id"].tolist())
    seqs = readings["seq"].to_pylist()
    quotes = snapshot.query(
        """
        SELECT r.paper_id, e.field, a.value, quote, section, page, r.reader, start, "end",
            e.text_hash, r.keep_terms, e.seq, chosen.seq IS NOT NULL AS is_chosen
        FROM evidence e JOIN answers a USING (seq, field, item) JOIN readings r USING (seq)
        LEFT JOIN chosen ON chosen.seq = e.seq AND chosen.question = a.question
        ORDER BY is_chosen DESC, e.seq DESC, item, start, quote
        """,
        evidence=snapshot.lookup("evidence", "seq", seqs),
        answers=snapshot.lookup("answers", "seq", seqs),
        readings=readings,
        chosen=records.chosen,
    )
    questionnaire = records.papers.index.questionnaire
    fields = list(questionnaire.question_of)
    current = set(_current_values(papers, fields))
    speaker: dict[tuple[str, str, str], int] = {}
    rows = {}
    for row in quotes.to_pylist():
        if row["field"] in questionnaire.details:
            row["value"] = records.naming.name(row["field"], row["value"], row["keep_terms"])
        claim = (row["paper_id"], row["field"], row["value"])
        if claim in current and speaker.setdefault(claim, row["seq"]) == row["seq"]:
            rows[*claim, row["quote"]] = row
    order = {field: position for position, field in enumerate(fields)}
    ordered = sorted(rows.values(), key=lambda r: (r["paper_id"], order[r["field"]], r["value"]))
    table = pa.Table.from_pylist(ordered, quotes.schema).select(COLUMNS)
    for name, labels in zip(CELL_COLUMNS, _cell_labels(snapshot, ordered), strict=True):
        table = table.append_column(name, pa.array(labels, pa.string()))
    return table.to_pandas(
        types_mapper={pa.int32(): pd.Int64Dtype(), pa.string(): pd.StringDtype()}.get
    )


def _cell_labels(
    snapshot: Snapshot, quotes: list[dict[str, Any]]
) -> tuple[list[str | None], list[str | None]]:
    """For each quote that is a table's cell, its row's labels and its column's headers."""
    cited = {q["text_hash"] for q in quotes if q["text_hash"] and is_numeric(q["quote"])}
    documents = load_documents(snapshot, cited)
    rows: list[str | None] = [None] * len(quotes)
    columns = rows.copy()
    for index, quote in enumerate(quotes):
        document = documents.get(quote["text_hash"])
        table = document and document.table_at(quote["start"], quote["end"])
        if table and (cell := table.cell_at(quote["start"], quote["end"])):
            rows[index] = " / ".join(label.text for label in table.row_labels(cell))
            columns[index] = " / ".join(header.text for header in table.column_headers(cell))
    return rows, columns


def _current_values(papers: pd.DataFrame, fields: list[str]) -> Iterator[tuple[str, str, str]]:
    for field in fields:
        for paper_id, value in zip(papers["paper_id"], papers[field], strict=True):
            yield from ((paper_id, field, item) for item in claims(value))


def claims(value: Any) -> list[str]:
    """The values of a record's field that call for evidence, as they are stored."""
    if isinstance(value, list):
        return value
    if pd.isna(value):
        return []
    if isinstance(value, bool | np.bool_):
        return [YES] if value else []
    return [f"{value:.12g}" if isinstance(value, float) else str(value)]
