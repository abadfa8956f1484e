"""The current record of every paper: the chosen reader's answers plus corrections."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from backend.records.answers import CONFIDENCE_COLUMNS, LIST, Answers
from backend.records.naming import Naming, Spelling
from backend.records.replay import replay
from backend.records.selection import Papers
from backend.store.log import Correction, in_force
from backend.store.snapshot import Snapshot
from extraction.questionnaire import Questionnaire
from extraction.schema import DETAILS, NO, QUESTION_OF, QUESTIONS, YES

_NUMBERS = {"number": pa.int64(), "decimal": pa.float64()}
_PANDAS_TYPES = {
    pa.bool_(): pd.BooleanDtype(),
    pa.int64(): pd.Int64Dtype(),
    pa.float64(): pd.Float64Dtype(),
    pa.string(): pd.StringDtype(),
    LIST: pd.ArrowDtype(LIST),
}


@dataclass(frozen=True)
class Records:
    """All papers' records. ``table`` has them as text; ``chosen`` has each answer's reading."""

    papers: Papers
    table: pa.Table
    chosen: pa.Table
    naming: Naming


def current_records(
    snapshot: Snapshot, answers: Answers, naming: Naming, log: list[Correction]
) -> Records:
    """Only the few rows that are corrected, or may break a dependency, become Python objects."""
    table = answers.table
    rows = table.filter(_may_be_inconsistent() | _is_among({entry.paper_id for entry in log}))
    table = _with_columns(
        table, _changed_columns(table, _replayed(snapshot, answers, naming, log, rows))
    )
    frame = _frame(table, naming.questionnaire)
    return Records(Papers.of(frame, naming.questionnaire), table, answers.chosen, naming)


def updated_records(
    earlier: Records,
    paper_ids: Collection[str],
    snapshot: Snapshot,
    answers: Answers,
    naming: Naming,
    log: list[Correction],
) -> Records:
    """The same as ``current_records``, where only these papers were corrected since ``earlier``."""
    rows = _replayed(snapshot, answers, naming, log, answers.table.filter(_is_among(paper_ids)))
    columns = _changed_columns(earlier.table, rows)
    index = earlier.papers.index.with_columns(_frame(pa.table(columns), naming.questionnaire))
    papers = Papers(index, earlier.papers.rows)
    return Records(papers, _with_columns(earlier.table, columns), answers.chosen, naming)


def term_confidences(
    snapshot: Snapshot, records: Records, field: str
) -> dict[tuple[str, str], float]:
    """The reader's confidence by paper and term, where the chosen reading gives one."""
    rows = snapshot.query(
        """
        SELECT paper_id, a.value, keep_terms, a.confidence
        FROM answers a JOIN chosen USING (seq, question)
        WHERE field = ? AND a.confidence IS NOT NULL ORDER BY a.confidence
        """,
        [field],
        chosen=records.chosen,
    )
    return {
        (paper_id, records.naming.name(field, spelling, as_written)): confidence
        for paper_id, spelling, as_written, confidence in zip(
            *rows.to_pydict().values(), strict=True
        )
    }


def chosen_spellings(snapshot: Snapshot, chosen: pa.Table) -> dict[str, dict[str, list[Spelling]]]:
    """The terms of the ``chosen`` answers as they were written, by paper and field."""
    owners = {(row["seq"], row["question"]): row for row in chosen.to_pylist()}
    rows = snapshot.lookup("answers", "seq", {seq for seq, _ in owners})
    found: dict[str, dict[str, list[Spelling]]] = defaultdict(lambda: defaultdict(list))
    for row in rows.select(["seq", "question", "field", "value"]).to_pylist():
        if row["field"] != row["question"] and (own := owners.get((row["seq"], row["question"]))):
            found[own["paper_id"]][row["field"]].append((row["value"], own["keep_terms"]))
    return found


def _is_among(paper_ids: Collection[str]) -> Any:
    return pc.field("paper_id").isin(pa.array(list(paper_ids), pa.string()))


def _may_be_inconsistent() -> Any:
    """An expression for a yes without its prerequisite, or a derived detail of several readers."""
    unmet = [
        (pc.field(question.name) == YES) & (pc.field(required) == NO)
        for question in QUESTIONS.values()
        for required in question.requires
    ]
    mixed = [
        (pc.field("reader") == "mixed") & (pc.field(QUESTION_OF[name]) == YES)
        for name, detail in DETAILS.items()
        if detail.common_to
    ]
    return reduce(or_, unmet + mixed)


def _replayed(
    snapshot: Snapshot, answers: Answers, naming: Naming, log: list[Correction], rows: pa.Table
) -> pa.Table:
    """These rows of the answers, with their corrections applied."""
    records, corrections = rows.to_pylist(), defaultdict(list)
    ids = {record["paper_id"] for record in records}
    for entry in in_force([entry for entry in log if entry.paper_id in ids]):
        corrections[entry.paper_id].append(entry)
    chosen = answers.chosen.filter(_is_among(ids))
    spellings = chosen_spellings(snapshot, chosen.filter(_is_among(corrections)))
    imported = set(chosen.filter(pc.field("kind") == "imported")["paper_id"].to_pylist())
    for record in records:
        paper_id = record["paper_id"]
        is_imported = paper_id in imported and record["reader"] != "mixed"
        replay(record, corrections[paper_id], spellings[paper_id], naming, is_imported)
    return pa.Table.from_pylist(records, rows.schema)


def _changed_columns(table: pa.Table, rows: pa.Table) -> dict[str, Any]:
    """The table's columns that differ from ``rows``, with those rows in their papers' places."""
    places = pc.index_in(table["paper_id"], rows["paper_id"].combine_chunks()).combine_chunks()
    replaced = np.flatnonzero(places.is_valid())
    rows = rows.take(places.drop_null())
    order = np.arange(len(table))
    order[replaced] = len(table) + np.arange(len(rows))
    return {
        name: pa.chunked_array([*column.chunks, *rows[name].chunks]).take(order)
        for name, column in zip(table.column_names, table.columns, strict=True)
        if len(rows) and not column.take(replaced).equals(rows[name])
    }


def _with_columns(table: pa.Table, columns: dict[str, Any]) -> pa.Table:
    return pa.table({name: columns.get(name, table[name]) for name in table.column_names})


def _frame(table: pa.Table, questionnaire: Questionnaire) -> pd.DataFrame:
    """The columns with their own types."""
    columns = {}
    kinds = {"year": "number"} | {name: d.kind for name, d in questionnaire.details.items()}
    kinds |= dict.fromkeys(CONFIDENCE_COLUMNS.values(), "decimal")
    for name in table.column_names:
        column = table[name].combine_chunks()
        if questionnaire.is_yes_no(name):
            column = pc.equal(column, YES)
        columns[name] = column.cast(_NUMBERS.get(kinds.get(name, ""), column.type))
    return pa.table(columns).to_pandas(types_mapper=_PANDAS_TYPES.get)
