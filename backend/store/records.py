"""The current record of every paper: the chosen reader's answers plus corrections."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, get_args

import pandas as pd
import pyarrow as pa

from backend.store import catalogue
from backend.store.log import Correction, in_force
from backend.store.replay import hide_details, replay
from backend.store.snapshot import Snapshot
from extraction.schema import (
    DETAILS,
    MAIN_QUESTIONS,
    NO,
    QUESTION_OF,
    QUESTIONS,
    YES,
    ReaderKind,
    TermKind,
)
from extraction.terms import normalise, unify

BEST = "best"
_STUDY_READERS = ["study", "study:verified", "study:vote"]


@dataclass(frozen=True)
class Records:
    """``frame`` has a row a paper; ``chosen`` names the reading behind each of its answers.

    ``spellings`` has a row for each term of those readings, as written and as named.
    """

    frame: pd.DataFrame
    chosen: pa.Table
    spellings: pa.Table
    names: dict[TermKind, dict[str, str]]

    def name(self, field: str, spelling: str) -> str:
        kind = DETAILS[field].kind
        return self.names.get(kind, {}).get(spelling) or normalise(kind, spelling)


def current_records(snapshot: Snapshot, log: list[Correction], reader: str) -> Records:
    corrections = defaultdict(list)
    for entry in in_force(log):
        corrections[entry.paper_id].append(entry)
    chosen = _choose(snapshot, reader)
    names = _name_terms(snapshot, log)
    spellings = _spellings(snapshot, chosen, names)
    partial = Records(pd.DataFrame(), chosen, spellings, names)

    records = {row["paper_id"]: _blank(row) for row in catalogue.papers(snapshot).to_pylist()}
    _fill_answers(records, chosen)
    _fill_details(records, snapshot, spellings)
    for paper_id in corrections.keys() & records.keys():
        replay(records[paper_id], corrections[paper_id], partial.name)
        records[paper_id]["corrected"] = sorted({entry.field for entry in corrections[paper_id]})
    for record in records.values():
        _drop_impossible_comparison(record)
    return Records(_frame(list(records.values())), chosen, spellings, names)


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


def _spellings(
    snapshot: Snapshot, chosen: pa.Table, names: dict[TermKind, dict[str, str]]
) -> pa.Table:
    rows = [
        {"field": field, "value": spelling, "term": term}
        for field, detail in DETAILS.items()
        for spelling, term in names.get(detail.kind, {}).items()
    ]
    schema = pa.schema(dict.fromkeys(("field", "value", "term"), pa.string()))
    return snapshot.query(
        """
        SELECT paper_id, a.field, a.value AS spelling,
            CASE WHEN keep_terms THEN a.value ELSE term END AS term
        FROM answers a JOIN chosen USING (seq, question)
        LEFT JOIN named ON named.field = a.field AND named.value = a.value
        WHERE a.field != question
        """,
        chosen=chosen,
        named=pa.Table.from_pylist(rows, schema),
    )


def _blank(paper: dict[str, Any]) -> dict[str, Any]:
    paper["collections"] = paper.pop("groups")
    paper["status"] = "failed" if paper.pop("file_failed") and not paper["text_hash"] else "unread"
    return {
        **paper,
        **dict.fromkeys(("reader", *QUESTIONS)),
        **{name: [] if detail.is_list else None for name, detail in DETAILS.items()},
        "readers": [],
        "corrected": [],
    }


def _fill_answers(records: dict[str, dict[str, Any]], chosen: pa.Table) -> None:
    readers: dict[str, dict[str, str]] = defaultdict(dict)
    columns = (chosen[name].to_pylist() for name in ("paper_id", "question", "reader", "value"))
    for paper_id, question, reader, value in zip(*columns, strict=True):
        if value is None:
            records[paper_id]["status"] = "failed"
        else:
            records[paper_id][question] = value
            readers[paper_id][question] = reader
    for paper_id, by_question in readers.items():
        record, distinct = records[paper_id], set(by_question.values())
        record["status"] = "read" if by_question.keys() >= set(MAIN_QUESTIONS) else "partial"
        record["reader"] = "mixed" if len(distinct) > 1 else next(iter(distinct))
        if len(distinct) > 1:
            record["readers"] = [f"{q}={by_question[q]}" for q in QUESTIONS if q in by_question]


def _fill_details(
    records: dict[str, dict[str, Any]], snapshot: Snapshot, spellings: pa.Table
) -> None:
    # Two equal reported values are two values; two spellings of a term are one term.
    lists = snapshot.query(
        """
        SELECT paper_id, field,
            list_sort(CASE WHEN field = 'judge_agreement' THEN list(term)
                ELSE list_distinct(list(term)) END)
        FROM spellings GROUP BY paper_id, field
        """,
        spellings=spellings,
    )
    for paper_id, field, terms in zip(*(c.to_pylist() for c in lists.columns), strict=True):
        records[paper_id][field] = terms if DETAILS[field].is_list else terms[0]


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


def _frame(records: list[dict[str, Any]]) -> pd.DataFrame:
    columns = [
        *("paper_id", "title", "venue", "year", "status", "reader"),
        *QUESTIONS,
        *DETAILS,
        *("collections", "anthology_id", "readers", "corrected", "text_hash"),
    ]
    frame = pd.DataFrame(records, columns=columns, dtype=object)
    for name, question in QUESTIONS.items():
        if question.is_yes_no:
            frame[name] = frame[name].map({YES: True, NO: False}).astype("boolean")
    for name in ("year", *(name for name, d in DETAILS.items() if d.kind == "number")):
        frame[name] = pd.to_numeric(frame[name]).astype("Int64")
    singles = [n for n, d in DETAILS.items() if not d.is_list and d.kind != "number"]
    texts = ["paper_id", "title", "venue", "status", "reader", "paper_type", "anthology_id"]
    return frame.astype(dict.fromkeys([*texts, *singles, "text_hash"], "string"))
