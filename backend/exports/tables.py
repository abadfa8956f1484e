"""Every table that can be exported. Pages, commands and the Python API all get them here."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from backend.analysis.associations import associations
from backend.analysis.reported import judge_agreement
from backend.analysis.shares import adoption
from backend.store.filters import Filters
from backend.store.log import Correction
from backend.store.papers import QCET_FIELDS
from backend.store.quotes import current_quotes
from backend.store.view import View
from extraction.errors import UsageError
from extraction.schema import DETAILS
from extraction.terms.criteria import qcet_ids

# Programs rely on these and their order. New columns go after them.
_FIRST_COLUMNS = [
    *("paper_id", "title", "venue", "year", "status", "reader"),
    *("is_nlg", "uses_metrics", "uses_llm_judge", "uses_human_eval", "validates_judge"),
    *("tasks", "datasets", "languages", "models", "outputs", "metrics"),
    *("judge_models", "judge_methods", "judge_criteria"),
    *("human_guideline", "human_methods", "human_criteria"),
]
LIST_COLUMNS = frozenset(
    {name for name, detail in DETAILS.items() if detail.is_list}
    | {*QCET_FIELDS}
    | {"collections", "readers", "corrected", "qcet"}
)
_TERM_FIELDS = [n for n, d in DETAILS.items() if d.is_list and d.kind not in ("text", "agreement")]


def papers_table(papers: pd.DataFrame) -> pd.DataFrame:
    """A criterion has a QCET id here only if its name is not ambiguous; ``terms`` has the rest."""
    others = [name for name in papers.columns if name not in (*_FIRST_COLUMNS, "text_hash")]
    table = papers[[*_FIRST_COLUMNS, *others]].reset_index(drop=True)
    for name in LIST_COLUMNS.intersection(table.columns):
        table[name] = pd.Series(table[name].tolist(), dtype=object)
    for column, name in QCET_FIELDS.items():
        ids = [sorted({i[0] for i in map(qcet_ids, terms) if len(i) == 1}) for terms in table[name]]
        table[column] = pd.Series(ids, dtype=object)
    return table


def _evidence(view: View, filters: Filters) -> pd.DataFrame:
    return current_quotes(view.snapshot, view.records(filters), view.papers(filters).frame())


def _corrections(view: View, filters: Filters) -> pd.DataFrame:
    """A list value is a JSON array. With no filter, this is the whole log."""
    shown = None if filters == Filters() else set(view.papers(filters).column("paper_id"))
    rows = [
        entry._replace(value=_as_text(entry.value))
        for entry in view.log
        if shown is None or entry.paper_id in shown
    ]
    return pd.DataFrame(rows, columns=Correction._fields).astype("string")


def _as_text(value: Any) -> str | None:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value)


def _spellings(view: View, filters: Filters) -> Iterator[tuple[str, str, str, str]]:
    """(paper, field, term, spelling) for every term of the chosen readings."""
    records = view.records(filters)
    rows = view.snapshot.query(
        """
        SELECT paper_id, a.field, a.value, keep_terms
        FROM answers a JOIN chosen USING (seq, question) WHERE list_contains(?, a.field)
        """,
        [_TERM_FIELDS],
        chosen=records.chosen,
    )
    for paper_id, field, spelling, kept in zip(*rows.to_pydict().values(), strict=True):
        yield paper_id, field, spelling if kept else records.name(field, spelling), spelling


def _terms(view: View, filters: Filters) -> pd.DataFrame:
    """``n`` counts papers. A term that a correction added is its own spelling."""
    papers = view.papers(filters).frame("paper_id", *_TERM_FIELDS)
    current = {
        (paper_id, field, term)
        for field in _TERM_FIELDS
        for paper_id, terms in zip(papers["paper_id"], papers[field], strict=True)
        for term in terms
    }
    written = {row for row in _spellings(view, filters) if row[:3] in current}
    added = current - {row[:3] for row in written}
    counts = Counter([(f, s, t) for _, f, t, s in written] + [(f, t, t) for _, f, t in added])
    rows = []
    for (field, spelling, term), n in sorted(
        counts.items(), key=lambda i: (i[0][0], i[0][2], -i[1], i[0][1])
    ):
        ids = list(qcet_ids(term)) if DETAILS[field].kind == "criterion" else []
        rows.append((field, spelling, term, n, ids, len(ids) > 1))
    types = {
        "field": "string",
        "spelling": "string",
        "term": "string",
        "n": "Int64",
        "qcet": object,
        "ambiguous": bool,
    }
    return pd.DataFrame(rows, columns=list(types)).astype(types)


TABLES: dict[str, Callable[..., pd.DataFrame]] = {
    "papers": lambda view, filters: papers_table(view.papers(filters).frame()),
    "evidence": _evidence,
    "associations": lambda view, filters, **options: associations(view.papers(filters), **options),
    "adoption": lambda view, filters: adoption(view.papers(filters)),
    "judge-agreement": lambda view, filters: judge_agreement(view.papers(filters)),
    "corrections": _corrections,
    "terms": _terms,
}


def build(view: View, name: str, filters: Filters, **options: Any) -> pd.DataFrame:
    if name not in TABLES:
        raise UsageError(f"there is no table {name!r}; the tables are {', '.join(TABLES)}")
    if options and name != "associations":
        raise UsageError(f"{next(iter(options))} applies to the associations table only")
    return TABLES[name](view, filters, **options)
