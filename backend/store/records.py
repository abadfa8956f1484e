"""The current record of every paper: the chosen reader's answers plus corrections."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from backend.store import catalogue
from backend.store.columns import CONFIDENCE_COLUMNS, LIST, answer_columns
from backend.store.log import Correction, in_force
from backend.store.naming import Naming, Spelling
from backend.store.papers import Papers
from backend.store.replay import hide_details, replay
from backend.store.snapshot import Snapshot
from backend.store.tables import INFERRED
from extraction.questionnaire import Questionnaire
from extraction.schema import DETAILS, NO, QUESTION_OF, QUESTIONS, YES, ReaderKind

BEST = "best"
_STUDY_READERS = ["study", "study:verified", "study:vote"]
_NUMBERS = {"number": pa.int64(), "decimal": pa.float64()}


@dataclass(frozen=True)
class Answers:
    """One reader's own answers, all as text. ``chosen`` names the reading behind each."""

    table: pa.Table
    chosen: pa.Table
    naming: Naming


@dataclass(frozen=True)
class Records:
    papers: Papers
    chosen: pa.Table
    naming: Naming


def own_answers(snapshot: Snapshot, naming: Naming, reader: str) -> Answers:
    chosen = _choose(snapshot, reader)
    papers = catalogue.papers(snapshot).rename_columns({"groups": "collections"})
    columns = dict.fromkeys(
        [
            *("paper_id", "title", "venue", "year", "status", "reader", *QUESTIONS, *DETAILS),
            *("collections", "anthology_id", "authors", "readers", "corrected", "text_hash"),
            *(INFERRED, *CONFIDENCE_COLUMNS.values()),
            *naming.questionnaire.question_of,
        ]
    )
    table = answer_columns(papers, chosen, snapshot.table("answers"), naming).select(list(columns))
    kinds = {f.name: LIST if pa.types.is_list(f.type) else pa.string() for f in table.schema}
    return Answers(table.cast(pa.schema(kinds)), chosen, naming)


def current_records(snapshot: Snapshot, answers: Answers, log: list[Correction]) -> Records:
    questionnaire = answers.naming.questionnaire
    frame = _frame(_corrected(snapshot, answers, log), questionnaire)
    return Records(Papers.of(frame, questionnaire), answers.chosen, answers.naming)


def term_confidences(
    snapshot: Snapshot, records: Records, field: str
) -> dict[tuple[str, str], float]:
    """By paper and term, for the chosen readings that give one."""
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


def _choose(snapshot: Snapshot, reader: str) -> pa.Table:
    """Per paper and question, the reading that speaks. An answer goes before a failure.

    Within a rank, this store's own readings go before imported ones, a reading of the current text
    before one of an older, and the study's final results before its working files.
    """
    return snapshot.query(
        f"""
        SELECT paper_id, question, seq, reader, keep_terms, status, value, confidence
        FROM answers JOIN readings USING (seq)
        ANTI JOIN ({catalogue.WITHDRAWN_TEXTS}) withdrawn USING (text_hash)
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


def _corrected(snapshot: Snapshot, answers: Answers, log: list[Correction]) -> pa.Table:
    """Only the few rows that may change are turned into Python objects."""
    table, corrections = answers.table, defaultdict(list)
    for entry in in_force(log):
        corrections[entry.paper_id].append(entry)
    field = pc.field
    doubtful = (field("reader") == "mixed") & (field("validates_judge") == YES)
    is_corrected = field("paper_id").isin(pa.array(corrections, pa.string()))
    records = table.filter(doubtful | is_corrected).to_pylist()
    if not records:
        return table
    spellings = _spellings(snapshot, answers.chosen.filter(is_corrected))
    for record in records:
        entries = corrections[record["paper_id"]]
        replay(record, entries, spellings[record["paper_id"]], answers.naming)
        record["corrected"] = sorted({entry.field for entry in entries})
        record.update({name: str(v) for name, v in record.items() if isinstance(v, int | float)})
        _drop_impossible_comparison(record)
        _drop_outdated_marks(record, entries)
    changed = pa.Table.from_pylist(records, table.schema)
    order = np.arange(len(table))
    places = pc.index_in(changed["paper_id"], table["paper_id"].combine_chunks())
    order[places.to_numpy()] = len(table) + np.arange(len(changed))
    return pa.concat_tables([table, changed]).take(order)


def _spellings(snapshot: Snapshot, chosen: pa.Table) -> dict[str, dict[str, list[Spelling]]]:
    """By paper and field."""
    rows = snapshot.query(
        """
        SELECT paper_id, field, a.value, keep_terms
        FROM answers a JOIN chosen USING (seq, question) WHERE field != question
        """,
        chosen=chosen,
    )
    found: dict[str, dict[str, list[Spelling]]] = defaultdict(lambda: defaultdict(list))
    for paper_id, field, spelling, as_written in zip(*rows.to_pydict().values(), strict=True):
        found[paper_id][field].append((spelling, as_written))
    return found


def _drop_impossible_comparison(record: dict[str, Any]) -> None:
    """A correction, or another reader, may have taken away the judge or the people."""
    comparison = QUESTIONS["validates_judge"]
    lacks_a_side = NO in (record["uses_llm_judge"], record["uses_human_eval"])
    insisted = any(QUESTION_OF.get(field) == comparison.name for field in record["corrected"])
    changed = record["reader"] == "mixed" or {"uses_llm_judge", "uses_human_eval"} & {
        *record["corrected"]
    }
    if lacks_a_side and changed and not insisted and record[comparison.name] is not None:
        if record[comparison.name] == YES:
            record[CONFIDENCE_COLUMNS[comparison.name]] = None
        record[comparison.name] = NO
        hide_details(record, comparison)


def _drop_outdated_marks(record: dict[str, Any], entries: list[Correction]) -> None:
    """The reader's confidence and inferences say nothing of what a person has decided."""
    decided = {e.field for e in entries if e.op in ("set", "confirm")}
    raised = {QUESTION_OF.get(e.field) for e in entries if e.op == "add" or e.field in decided}
    for question in CONFIDENCE_COLUMNS.keys() & raised:
        record[CONFIDENCE_COLUMNS[question]] = None
    added = {f"{e.field}={e.value}" for e in entries if e.op == "add"}
    marks = (mark.partition("=") for mark in record[INFERRED] if mark not in added)
    record[INFERRED] = [
        f"{field}={value}"
        for field, _, value in marks
        if field not in decided
        and value in (record[field] if isinstance(record[field], list) else [record[field]])
    ]


def _frame(table: pa.Table, questionnaire: Questionnaire) -> pd.DataFrame:
    columns = {}
    kinds = {"year": "number"} | {name: d.kind for name, d in questionnaire.details.items()}
    kinds |= dict.fromkeys(CONFIDENCE_COLUMNS.values(), "decimal")
    for name in table.column_names:
        column = table[name].combine_chunks()
        if questionnaire.is_yes_no(name):
            column = pc.equal(column, YES)
        columns[name] = column.cast(_NUMBERS.get(kinds.get(name, ""), column.type))
    types = {
        pa.bool_(): pd.BooleanDtype(),
        pa.int64(): pd.Int64Dtype(),
        pa.float64(): pd.Float64Dtype(),
        pa.string(): pd.StringDtype(),
        LIST: pd.ArrowDtype(LIST),
    }
    return pa.table(columns).to_pandas(types_mapper=types.get)
