"""Every table that can be exported. Pages, commands and the Python API all get them here."""

import json
from collections.abc import Callable
from typing import Any

import pandas as pd

from backend.analysis.agreement import judge_agreement
from backend.analysis.associations import associations, stated_pairs
from backend.analysis.shares import is_criteria
from backend.annotation.corrected_shares import basis_for, corrected_adoption
from backend.records.answers import CONFIDENCE_COLUMNS
from backend.records.current import term_confidences
from backend.records.filters import Filters
from backend.records.quotes import current_quotes
from backend.records.selection import QCET_FIELDS
from backend.records.term_edits import term_fields
from backend.records.view import View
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
