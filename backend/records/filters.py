"""Filters: the one definition of a selection, for pages, commands and the Python API."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from backend.records.answers import BEST
from backend.records.catalogue import Collection
from backend.records.selection import Mask, Papers
from backend.sources.values import UNKNOWN, check_field, parse_value, parse_year
from extraction.errors import UsageError
from extraction.questionnaire import Questionnaire
from extraction.schema import CUSTOM, PRACTICES, QUESTIONS, YES
from extraction.terms import identity

TOP_TASKS = 30
EXCLUDED_TASKS = (
    "Automatic Speech Recognition",
    "Code Generation",
    "Instruction Following",
    "Language Modeling",
    "Math Problem Solving",
    "Math Reasoning",
    "Mathematical Reasoning",
    "Multiple Choice Question Answering",
    "Named Entity Recognition",
    "Natural Language Inference",
    "Semantic Parsing",
    "Sentiment Analysis",
    "Text Classification",
    "Text-to-Speech Generation",
    "Text-to-SQL Generation",
)

# The filters that take terms, with the fields that they look in.
TERM_FILTERS = {
    "task": ("tasks",),
    "metric": ("metrics",),
    "criterion": ("human_criteria", "judge_criteria"),
    "judge_model": ("judge_models",),
    "language": ("languages",),
}
METHOD_NAMES = dict(zip(("metrics", "judge", "human", "validated"), PRACTICES, strict=True))
PAPER_TYPES = (*QUESTIONS["paper_type"].choices, UNKNOWN)


def in_study_scope(papers: Papers) -> Papers:
    """The generation papers that have one of the commonest tasks that are not excluded."""
    papers = papers.naming("is_nlg")
    excluded = {identity("task", task) for task in EXCLUDED_TASKS}
    allowed = (task for task in papers.commonest("tasks") if identity("task", task) not in excluded)
    top = frozenset(task for task, _ in zip(allowed, range(TOP_TASKS), strict=False))
    return replace(papers.having("tasks", *top), tasks=top)


@dataclass(frozen=True)
class Filters:
    """A paper must pass every filter: any one of its values, but all of ``method``."""

    collection: tuple[str, ...] = ()
    venue: tuple[str, ...] = ()
    year: tuple[int | None, ...] = ()
    task: tuple[str, ...] = ()
    metric: tuple[str, ...] = ()
    criterion: tuple[str, ...] = ()
    judge_model: tuple[str, ...] = ()
    language: tuple[str, ...] = ()
    method: tuple[str, ...] = ()
    paper_type: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    reader: str | None = None
    search: str = ""
    generation_only: bool = False
    study_scope: bool = False
    single_task: bool = False

    @classmethod
    def of(cls, **given: Any) -> Self:
        """A filter with several values also takes a single one, and a year may be "2020-2023"."""
        values = vars(cls())
        for name, value in given.items():
            if name not in values:
                raise UsageError(f"there is no filter {name!r}; they are {', '.join(values)}")
            if isinstance(values[name], tuple):
                values[name] = _several(value)
            elif value:
                values[name] = True if values[name] is False else str(value).strip()
        values["year"] = tuple(year for text in values["year"] for year in _years(text))
        methods = [METHOD_NAMES.get(name.lower(), name) for name in values["method"]]
        values["method"] = _one_of("method", methods, PRACTICES)
        values["paper_type"] = _one_of("paper type", values["paper_type"], PAPER_TYPES)
        return cls(**values)

    def describe(self) -> str:
        """Empty where nothing is filtered."""
        parts = []
        for name, value in vars(self).items():
            label = name.replace("_", " ")
            if value is True:
                parts.append(label)
            elif value:
                items = value if isinstance(value, tuple) else [value]
                parts.append(f"{label}: {', '.join(str(item or UNKNOWN) for item in items)}")
        return "; ".join(parts)

    def reader_for(self, collections: Mapping[str, Collection]) -> str:
        """Raises UsageError for a collection that does not exist."""
        if missing := [name for name in self.collection if name not in collections]:
            known = ", ".join(collections) or "none"
            raise UsageError(f"there is no collection {missing[0]!r}; the store has: {known}")
        own = {collections[name].reader for name in self.collection}
        return self.reader or (own.pop() if len(own) == 1 else None) or BEST

    def admits(self, venue: str | None, year: int | None) -> bool:
        return (not self.year or year in self.year) and self._admits_venue(venue or UNKNOWN)

    def _admits_venue(self, name: str) -> bool:
        return not self.venue or any(name.casefold() == v.casefold() for v in self.venue)

    def apply(self, papers: Papers, collections: Mapping[str, Collection]) -> Papers:
        """Fictional collections are left out unless they are asked for by name."""
        groups = self.collection or [c.name for c in collections.values() if not c.fictional]
        papers = papers.having("collections", *groups)
        if self.study_scope:  # First, so that no other filter changes which tasks are the top.
            papers = in_study_scope(papers)
        if self.venue:
            papers = papers.having("venue", *filter(self._admits_venue, papers.commonest("venue")))
        if self.year:
            papers = papers.having("year", *(str(year or UNKNOWN) for year in self.year))
        if self.paper_type:
            papers = papers.having("paper_type", *self.paper_type)
        for name, fields in TERM_FILTERS.items():
            if wanted := getattr(self, name):
                papers = papers.where(_with_terms(papers, fields, wanted))
        for question in (*self.method, *["is_nlg"] * self.generation_only):
            papers = papers.naming(question)
        for field, wanted in _conditions(self.where, papers.index.questionnaire).items():
            papers = papers.where(_answering(papers, field, wanted))
        if self.single_task:
            papers = papers.where(papers.lengths("tasks") == 1)
        for word in self.search.split():
            papers = papers.where(papers.index.mentioning(word)[papers.rows])
        return papers


def _conditions(written: Iterable[str], questionnaire: Questionnaire) -> dict[str, list[str]]:
    conditions: dict[str, list[str]] = {}
    for name, sign, value in (condition.partition("=") for condition in written):
        if not sign:
            raise UsageError(f"a condition is written FIELD=VALUE, not {name!r}")
        field = name.strip().lower()
        field = (
            CUSTOM + field
            if field not in questionnaire.question_of and CUSTOM + field in questionnaire.own
            else field
        )
        check_field(field, questionnaire)
        if field not in questionnaire.question_of or field == "judge_agreement":
            raise UsageError(f"a condition cannot be on {field}")
        conditions.setdefault(field, []).append(value.strip())
    return conditions


def _answering(papers: Papers, field: str, wanted: list[str]) -> Mask:
    """Which papers have any of these values in the field."""
    questionnaire = papers.index.questionnaire
    if questionnaire.is_list(field):
        return _with_terms(papers, (field,), tuple(wanted))
    values = [parse_value(field, value, questionnaire) for value in wanted]
    if questionnaire.is_yes_no(field):
        values = [value and value == YES for value in values]
    column = papers.column(field)
    found = column.isin([value for value in values if value is not None])
    return np.asarray(found | (column.isna() & (None in values)), bool)


def matching(papers: Papers, fields: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """The terms of these papers that are named in any letter case, or else by a synonym."""
    details = papers.index.questionnaire.details
    used = {term: details[field].kind for field in fields for term in papers.commonest(field)}
    spelled = {term.casefold() for term in used}
    exact = {term.casefold() for term in wanted}
    loose = {
        identity(k, t) for k in set(used.values()) for t in wanted if t.casefold() not in spelled
    }
    return [
        t for t, k in used.items() if t.casefold() in exact or (loose and identity(k, t) in loose)
    ]


def _with_terms(papers: Papers, fields: tuple[str, ...], wanted: tuple[str, ...]) -> Mask:
    # Matched against all papers, so that a term means the same whatever the other filters are.
    terms = matching(papers.whole, fields, wanted)
    return papers.has(fields[0], *terms) | papers.has(fields[-1], *terms)


def _several(value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    many = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(str(item).strip() for item in (value if many else [value]))


def _one_of(what: str, given: Iterable[str], allowed: tuple[str, ...]) -> tuple[str, ...]:
    values = tuple(value.lower() for value in given)
    if wrong := [value for value in values if value not in allowed]:
        raise UsageError(f"the {what} is one of {', '.join(allowed)}; not {wrong[0]!r}")
    return values


def _years(text: str) -> list[int | None]:
    if text.lower() == UNKNOWN:
        return [None]
    first, _, last = text.replace("–", "-").partition("-")
    years = range(parse_year(first.strip()), parse_year((last or first).strip()) + 1)
    if not years:
        raise UsageError(f"the years {text!r} run backwards")
    return list(years)
