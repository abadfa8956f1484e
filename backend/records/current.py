"""The current record of every paper: the chosen reader's answers plus corrections."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from backend.records.answers import CONFIDENCE_COLUMNS, LIST, Answers
from backend.records.naming import Naming, Spelling
from backend.records.selection import Papers
from backend.store.log import Correction, in_force
from backend.store.snapshot import Snapshot
from extraction.questionnaire import Questionnaire
from extraction.schema import INFERRED, NO, QUESTION_OF, QUESTIONS, YES, Question, StatedPair

_NUMBERS = {"number": pa.int64(), "decimal": pa.float64()}

_PAIRS = "metric_criteria"


@dataclass(frozen=True)
class Records:
    papers: Papers
    chosen: pa.Table
    naming: Naming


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


def replay(
    record: dict[str, Any],
    entries: list[Correction],
    spellings: dict[str, list[Spelling]],
    naming: Naming,
) -> None:
    """Change ``record`` in place. ``spellings`` are the reading's own, by field.

    Lists are edited as spellings and named last, so a later merge of terms cannot widen a removal.
    """
    questionnaire = naming.questionnaire
    lists: dict[str, list[Spelling]] = {}
    for entry in entries:
        field = entry.field
        if questionnaire.is_list(field):
            lists[field] = _edited(lists.get(field, spellings.get(field, [])), entry, naming)
        else:
            record[field] = entry.value
        if (
            field in questionnaire.details
            and entry.op != "remove"
            and entry.value not in (None, [])
        ):
            record[questionnaire.question_of[field]] = YES
    for field, items in lists.items():
        names = [naming.name(field, *item) for item in items]
        record[field] = sorted(names if field == "judge_agreement" else set(names))
    if "metrics" in lists:
        _drop_pairs_without_metric(record, entries, naming)
    # Hidden, not erased: undoing the "no" brings the details back.
    for question in questionnaire.questions.keys() & {entry.field for entry in entries}:
        if record[question] != YES:
            hide_details(record, questionnaire.questions[question])


def _drop_pairs_without_metric(
    record: dict[str, Any], entries: list[Correction], naming: Naming
) -> None:
    """A removed metric takes its stated pairs with it, except those that a person gave."""
    given = {
        naming.name(_PAIRS, item, False)
        for entry in entries
        if entry.field == _PAIRS and entry.op != "remove"
        for item in ([entry.value] if entry.op == "add" else entry.value)
    }
    record[_PAIRS] = [
        item
        for item in record[_PAIRS]
        if item in given or ((pair := StatedPair.parse(item)) and pair.metric in record["metrics"])
    ]


def _edited(items: list[Spelling], entry: Correction, naming: Naming) -> list[Spelling]:
    field = entry.field
    if entry.op in ("set", "confirm"):
        return [(item, False) for item in entry.value]

    def meaning(spelling: str) -> str:
        return naming.key(field, naming.name(field, spelling, until=entry.when))

    # A term that was imported as published may differ from ours in spelling alone.
    same = [item for item in items if naming.name(field, *item, until=entry.when) == entry.value]
    same = same or [item for item in items if meaning(item[0]) == meaning(entry.value)]
    if entry.op == "remove":
        return [item for item in items if item not in same]
    return items if same else [*items, (entry.value, False)]


def hide_details(record: dict[str, Any], question: Question) -> None:
    record.update({detail.name: [] if detail.is_list else None for detail in question.details})
