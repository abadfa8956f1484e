"""The current record of every paper: the chosen reader's answers plus corrections."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from backend.store import catalogue
from backend.store.columns import LIST, Names, answer_columns
from backend.store.log import Correction, in_force
from backend.store.papers import Papers
from backend.store.replay import hide_details, replay
from backend.store.snapshot import Snapshot
from extraction.schema import DETAILS, NO, QUESTION_OF, QUESTIONS, YES, ReaderKind, TermKind
from extraction.terms import normalise, unify

BEST = "best"
_STUDY_READERS = ["study", "study:verified", "study:vote"]
_NUMBERS = ("year", *(name for name, detail in DETAILS.items() if detail.kind == "number"))
_COLUMNS = (
    *("paper_id", "title", "venue", "year", "status", "reader"),
    *QUESTIONS,
    *DETAILS,
    *("collections", "anthology_id", "authors", "readers", "corrected", "text_hash"),
)


@dataclass(frozen=True)
class Records:
    """``chosen`` names the reading behind each answer of ``papers``."""

    papers: Papers
    chosen: pa.Table
    names: Names

    def name(self, field: str, spelling: str) -> str:
        return _name(self.names, field, spelling)


def _name(names: Names, field: str, spelling: str) -> str:
    kind = DETAILS[field].kind
    return names.get(kind, {}).get(spelling) or normalise(kind, spelling)


def current_records(snapshot: Snapshot, log: list[Correction], reader: str) -> Records:
    chosen, names = _choose(snapshot, reader), _name_terms(snapshot, log)
    papers = catalogue.papers(snapshot).rename_columns({"groups": "collections"})
    table = answer_columns(papers, chosen, snapshot.table("answers"), names).select(_COLUMNS)
    kinds = {
        field.name: LIST if pa.types.is_list(field.type) else pa.string() for field in table.schema
    }
    table = _corrected(table.cast(pa.schema(kinds)), log, names)
    return Records(Papers.of(_frame(table)), chosen, names)


def _choose(snapshot: Snapshot, reader: str) -> pa.Table:
    """Per paper and question, the reading that speaks. An answer goes before a failure.

    Within a rank, this store's own readings go before imported ones, a reading of the current text
    before one of an older, and the study's final results before its working files.
    """
    return snapshot.query(
        f"""
        SELECT paper_id, question, seq, reader, keep_terms, status, value
        FROM answers JOIN readings USING (seq)
        LEFT JOIN ({catalogue.CURRENT_TEXTS}) texts_now USING (paper_id)
        WHERE field = question AND status != 'not_asked' AND $1 IN ($2, reader, source)
        QUALIFY row_number() OVER (
            PARTITION BY paper_id, question
            ORDER BY status = 'failed', list_position($3, kind), source IS NOT NULL,
                readings.text_hash != texts_now.text_hash, list_position($4, reader), seq DESC
        ) = 1
        """,
        [reader, BEST, list(get_args(ReaderKind)), _STUDY_READERS],
    )


def _name_terms(snapshot: Snapshot, log: list[Correction]) -> dict[TermKind, dict[str, str]]:
    counts: dict[TermKind, Counter[str]] = defaultdict(Counter)
    rows = snapshot.query(
        """
        SELECT field, value, count(*) AS n FROM answers JOIN readings USING (seq)
        WHERE field != question AND NOT keep_terms GROUP BY ALL
        """
    )
    for row in rows.to_pylist():
        counts[DETAILS[row["field"]].kind][row["value"]] += row["n"]
    for entry in in_force(log):
        if entry.field in DETAILS and DETAILS[entry.field].is_list and entry.op != "remove":
            items = entry.value if isinstance(entry.value, list) else [entry.value]
            counts[DETAILS[entry.field].kind].update(items)
    return {kind: unify(kind, spellings) for kind, spellings in counts.items()}


def _corrected(table: pa.Table, log: list[Correction], names: Names) -> pa.Table:
    """Only the few rows that may change are turned into Python objects."""
    corrections = defaultdict(list)
    for entry in in_force(log):
        corrections[entry.paper_id].append(entry)
    field = pc.field
    doubtful = (field("reader") == "mixed") & (field("validates_judge") == YES)
    is_corrected = field("paper_id").isin(pa.array(corrections, pa.string()))
    records = table.filter(doubtful | is_corrected).to_pylist()
    if not records:
        return table
    for record in records:
        entries = corrections[record["paper_id"]]
        replay(record, entries, partial(_name, names))
        record["corrected"] = sorted({entry.field for entry in entries})
        record.update({name: str(record[name]) for name in _NUMBERS if record[name] is not None})
        _drop_impossible_comparison(record)
    changed = pa.Table.from_pylist(records, table.schema)
    order = np.arange(len(table))
    places = pc.index_in(changed["paper_id"], table["paper_id"].combine_chunks())
    order[places.to_numpy()] = len(table) + np.arange(len(changed))
    return pa.concat_tables([table, changed]).take(order)


def _drop_impossible_comparison(record: dict[str, Any]) -> None:
    """A correction, or another reader, may have taken away the judge or the people."""
    comparison = QUESTIONS["validates_judge"]
    lacks_a_side = NO in (record["uses_llm_judge"], record["uses_human_eval"])
    insisted = any(QUESTION_OF.get(field) == comparison.name for field in record["corrected"])
    changed = record["reader"] == "mixed" or {"uses_llm_judge", "uses_human_eval"} & {
        *record["corrected"]
    }
    if lacks_a_side and changed and not insisted and record[comparison.name] is not None:
        record[comparison.name] = NO
        hide_details(record, comparison)


def _frame(table: pa.Table) -> pd.DataFrame:
    columns = {}
    for name in table.column_names:
        column = table[name].combine_chunks()
        if name in QUESTIONS and QUESTIONS[name].is_yes_no:
            column = pc.equal(column, YES)
        columns[name] = column.cast(pa.int64()) if name in _NUMBERS else column
    types = {
        pa.bool_(): pd.BooleanDtype(),
        pa.int64(): pd.Int64Dtype(),
        pa.string(): pd.StringDtype(),
        LIST: pd.ArrowDtype(LIST),
    }
    return pa.table(columns).to_pandas(types_mapper=types.get)
