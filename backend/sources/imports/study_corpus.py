"""The published study's corpus.json: its final results for every paper, in one file."""

import os
from collections import defaultdict
from typing import Any

from backend.sources.imports.results import ImportedPaper, imported_reading, terms_of
from backend.store.values import clean_text, parse_year
from extraction.agreement import ReportedValue, statistic_named
from extraction.errors import UsageError
from extraction.schema import NO, YES, Answer

STUDY = "study"
URL_VARIABLE = "EVALATLAS_STUDY_URL"
_URL = "https://jingyng.github.io/NLG-Evaluation-Trends/data/corpus.json"
CREDIT = "Yang et al. 2026 (arXiv 2601.07648)"
DESCRIPTION = (
    f"The published results of {CREDIT}. Four large language models labelled the papers; the"
    " study's annotators read the values of judge-human agreement."
)
_VALIDATED, _METRICS, _JUDGE, _HUMAN = 8, 16, 32, 64


def study_url() -> str:
    return os.environ.get(URL_VARIABLE) or _URL


def is_corpus(content: Any) -> bool:
    return isinstance(content, dict) and {"papers", "crits", "venues"} <= content.keys()


def corpus_papers(corpus: dict[str, Any], origin: object) -> list[ImportedPaper]:
    place = "its list of validation values"
    try:
        values = defaultdict(list)
        for paper_id, *reported in corpus.get("validation", []):
            values[paper_id].append(reported_value(*reported))
        papers = []
        for number, row in enumerate(corpus["papers"], 1):
            place = f"paper {number}"
            papers.append(_paper(corpus, row, values[row[0]]))
        return papers
    except (LookupError, TypeError, ValueError, AttributeError, UsageError) as error:
        raise UsageError(
            f"{origin} is not the study's corpus.json: see {place} ({error})"
        ) from error


def reported_value(statistic: str, criterion: str | None, value: float, judge: str | None) -> str:
    """Misspelt statistics and stray spaces are mended; the value stays as published."""
    known = statistic_named(statistic)
    return ReportedValue(
        statistic=known.name if known else clean_text(statistic),
        value=value,
        criterion=clean_text(criterion or "") or None,
        judge_model=clean_text(judge or "") or None,
    ).encode()


def _paper(corpus: dict[str, Any], row: list[Any], values: list[str]) -> ImportedPaper:
    paper_id, venue, year, title, authors, tasks, metrics, judged, rated, judges, flags, *more = row
    datasets, languages, generators, methods = more[:4]

    def named(table: str, indices: list[int]) -> list[str]:
        entries = [corpus[table][index] for index in indices]
        return [entry[0] if table == "crits" else entry for entry in entries]

    def answer(question: str, is_yes: object, **fields: list[str]) -> Answer:
        return Answer(question=question, value=YES if is_yes else NO, terms=terms_of(fields))

    answers = [
        answer(
            "is_nlg",
            True,
            tasks=named("tasks", tasks),
            datasets=named("datasets", datasets),
            languages=named("languages", languages),
            models=named("genModels", generators),
        ),
        answer("uses_metrics", flags & _METRICS, metrics=named("metrics", metrics)),
        answer(
            "uses_llm_judge",
            flags & _JUDGE,
            judge_models=named("models", judges),
            judge_methods=named("methods", methods),
            judge_criteria=named("crits", judged),
        ),
        answer("uses_human_eval", flags & _HUMAN, human_criteria=named("crits", rated)),
        answer("validates_judge", flags & _VALIDATED, judge_agreement=values),
    ]
    metadata = {
        "title": clean_text(title or "") or None,
        "authors": clean_text(authors or "") or None,
        "venue": clean_text(corpus["venues"][venue]),
        "year": parse_year(str(year)),
    }
    return ImportedPaper(paper_id, [imported_reading(STUDY, answers, CREDIT)], metadata)
