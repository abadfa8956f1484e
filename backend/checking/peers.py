"""What a paper measures, beside what other papers on its task do."""

from typing import NamedTuple

import pandas as pd

from backend.analysis.population import is_criteria
from backend.analysis.shares import shares
from backend.checking.draft import Draft
from backend.store.papers import Papers
from extraction.schema import DETAILS, LABELS, PRACTICES, QUESTION_OF, YES
from extraction.terms import identity, normalise
from extraction.terms.criteria import meaning

_LISTS = ("metrics", "judge_criteria", "human_criteria")
_COMMONEST, _LEAST_PAPERS = 5, 3


class Peers(NamedTuple):
    """``table`` has ``field``, ``term``, ``in_paper`` and each term's share of the papers."""

    tasks: list[str]
    source: str
    papers: int
    table: pd.DataFrame

    def describe(self) -> str:
        topic = f"papers on {' or '.join(self.tasks)}" if self.tasks else "generation papers"
        return f"{self.papers:,} {topic} in {self.source}"


def values(draft: Draft, field: str) -> list[str]:
    terms = draft.reading.answer(QUESTION_OF[field]).terms
    kind = DETAILS[field].kind
    return list(dict.fromkeys(normalise(kind, t.value) for t in terms if t.field == field))


def on_its_task(draft: Draft, papers: Papers) -> Papers:
    """Without the paper itself. One that has no task is set beside all generation papers."""
    tasks = _as_stored(papers, "tasks", values(draft, "tasks"))
    papers = papers.having("tasks", *tasks) if tasks else papers.naming("is_nlg")
    is_itself = papers.column("title").str.casefold() == (draft.title or "").casefold()
    return papers.where(~is_itself.to_numpy(bool, na_value=False))


def beside(draft: Draft, papers: Papers, source: str) -> Peers:
    """``papers`` are those on its task."""
    parts = []
    for field in (*PRACTICES, *_LISTS):
        if field in PRACTICES:
            terms, own = [field], [field] * (draft.reading.answer(field).value == YES)
        else:
            own = _as_stored(papers, field, values(draft, field))
            counts = papers.counts(field)[:_COMMONEST]
            terms = list(dict.fromkeys([*own, *counts[counts >= _LEAST_PAPERS].index]))
        if terms:
            table = shares(papers, field, terms).sort_values(
                "n_yes", ascending=False, kind="stable"
            )
            same = meaning if is_criteria(field) else str
            table.insert(1, "in_paper", table["term"].map(same).isin([*map(same, own)]))
            table.insert(0, "field", field)
            parts.append(table.assign(term=LABELS[field]) if field in PRACTICES else table)
    return Peers(values(draft, "tasks"), source, len(papers), pd.concat(parts, ignore_index=True))


def _as_stored(papers: Papers, field: str, names: list[str]) -> list[str]:
    """Imported collections may spell a term otherwise."""
    kind = DETAILS[field].kind
    stored = {identity(kind, name): name for name in reversed(papers.commonest(field))}
    return [stored.get(identity(kind, name), name) for name in names]
