"""The published study's results: its corpus.json and its per-paper files."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from backend.exchange.results import ImportedPaper, imported_reading, terms_of
from backend.sources.values import clean_text, cleaned_value, parse_year
from extraction.agreement import ReportedValue, statistic_named
from extraction.errors import UsageError
from extraction.readers.ensemble import vote
from extraction.schema import NO, YES, Answer, Evidence, Reading

STUDY = "study"
URL_VARIABLE = "EVALATLAS_STUDY_URL"
_URL = "https://jingyng.github.io/NLG-Evaluation-Trends/data/corpus.json"
CREDIT = "Yang et al. 2026 (arXiv 2601.07648)"
DESCRIPTION = (
    f"The published results of {CREDIT}. Four large language models labelled the papers; the"
    " study's annotators read the values of judge-human agreement."
)
# The place of the flags in a row of corpus.json, and their bits.
_FLAGS = 10
_VALIDATED = 8
_METRICS = 16
_JUDGE = 32
_HUMAN = 64
_FINAL = re.compile(r"_(?:verified|validation)$")
_LOG = logging.getLogger(__name__)

_VERIFIED = f"{STUDY}:verified"
# The study's key for each question, and for each of its lists.
_ANSWERS = {
    "answer_1": (
        "is_nlg",
        {name: name for name in ("tasks", "datasets", "languages", "models", "outputs")},
    ),
    "answer_2": ("uses_metrics", {"automatic_metrics": "metrics", "metrics": "metrics"}),
    "answer_3": (
        "uses_llm_judge",
        {name: f"judge_{name}" for name in ("models", "methods", "criteria")},
    ),
    "answer_4": (
        "uses_human_eval",
        {name: f"human_{name}" for name in ("guideline", "methods", "criteria")},
    ),
}
_EVALUATORS = {"expert": "expert", "crowdsourced": "crowd", "mixed": "mixed"}
_PROMPTS = {"yes": "given", "partial": "described"}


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
        papers, place = [], "its papers' flags"
        # An earlier corpus.json has only the flags 1, 2 and 4, which are variants of 16, 32 and 64.
        is_earlier = all(row[_FLAGS] < _METRICS for row in corpus["papers"] if len(row) > _FLAGS)
        if is_earlier and corpus["papers"]:
            _LOG.warning(
                "%s lacks the study's own answers, so its site's are used. They come mainly from"
                " the lists, and differ a little from the published figures.",
                origin,
            )
        for number, row in enumerate(corpus["papers"], 1):
            place = f"paper {number}"
            if is_earlier:
                row = [*row[:_FLAGS], row[_FLAGS] | (row[_FLAGS] & 7) << 4, *row[_FLAGS + 1 :]]
            papers.append(_corpus_paper(corpus, row, values[row[0]]))
        return papers
    except (LookupError, TypeError, ValueError, AttributeError, UsageError) as error:
        raise UsageError(
            f"{origin} is not the study's corpus.json: see {place} ({error})"
        ) from error


def reported_value(statistic: str, criterion: str | None, value: float, judge: str | None) -> str:
    """Misspelt statistics and stray spaces are mended; the value stays as published."""
    known = statistic_named(statistic)
    reported = ReportedValue(
        statistic=known.name if known else statistic,
        value=value,
        criterion=clean_text(criterion or "") or None,
        judge_model=clean_text(judge or "") or None,
    )
    return cleaned_value(reported).encode()


def _corpus_paper(corpus: dict[str, Any], row: list[Any], values: list[str]) -> ImportedPaper:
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


def is_paper_file(path: Path, content: Any) -> bool:
    """Whether it is one of the study's per-paper results, and no copy made from them."""
    is_merged = path.resolve().parent.name.startswith("merged")
    if path.stem.endswith("_normalized") or (is_merged and not _FINAL.search(path.stem)):
        return False
    return isinstance(content, dict) and bool({"answer_1", "explicit_validation"} & content.keys())


def file_papers(files: dict[Path, dict[str, Any]]) -> list[ImportedPaper]:
    """A paper's readings: each model's, their vote, then the verified one."""
    models: dict[str, list[Reading]] = defaultdict(list)
    verified: dict[str, dict[str, Answer]] = defaultdict(dict)
    # Comparisons come last, since they add to the verified answers.
    for path, content in sorted(files.items(), key=lambda f: "explicit_validation" in f[1]):
        paper_id = _FINAL.sub("", path.stem)
        try:
            if "explicit_validation" in content:
                verified[paper_id] = _with_comparison(verified[paper_id], content)
            elif path.stem.endswith("_verified"):
                verified[paper_id] = {answer.question: answer for answer in _answers(content)}
            else:
                model = path.resolve().parent.name.removeprefix("extracted-")
                models[paper_id].append(
                    imported_reading(f"{STUDY}:{model}", _answers(content), CREDIT)
                )
        except (TypeError, ValueError, AttributeError, UsageError) as error:
            raise UsageError(
                f"{path} does not have the shape of the study's files: {error}"
            ) from error
    papers = []
    for paper_id in sorted({*models, *verified}):
        readings = models[paper_id]
        if len(readings) > 1:
            asked = list(dict.fromkeys(a.question for r in readings for a in r.answers))
            answers = vote(readings, asked).answers
            readings.append(imported_reading(f"{STUDY}:vote", answers, f"Our vote over {CREDIT}"))
        if verified[paper_id]:
            readings.append(imported_reading(_VERIFIED, verified[paper_id].values(), CREDIT))
        papers.append(ImportedPaper(paper_id, readings))
    return papers


def _answers(content: dict[str, Any]) -> Iterator[Answer]:
    for key, (question, lists) in _ANSWERS.items():
        if not (block := content.get(key)):
            continue
        value = _yes_no(block.get("answer"))
        if value is None:
            yield Answer(
                question=question, status="failed", note="the imported file has no yes or no"
            )
            continue
        fields: dict[str, list[Any]] = defaultdict(list)
        for theirs, ours in lists.items() if value == YES else ():
            fields[ours] += [
                re.sub(r"^Other ?: *", "", str(item)) for item in _listed(block.get(theirs))
            ]
        quotes = [Evidence(quote=" ".join(str(q).split())) for q in _listed(block.get("quote"))]
        yield Answer(question=question, value=value, evidence=tuple(quotes), terms=terms_of(fields))


def _with_comparison(answers: dict[str, Answer], content: dict[str, Any]) -> dict[str, Answer]:
    shared = _listed(_at(content, "criteria_mapping", "shared_criteria"))
    iaa = _at(content, "human_eval_details", "inter_annotator_agreement") or {}
    statistic, agreement = statistic_named(str(iaa.get("metric"))), _number(iaa.get("value"))
    known = {
        "uses_llm_judge": {
            "judge_models": _listed(_at(content, "llm_judge_details", "models")),
            "judge_criteria": shared
            + _listed(_at(content, "criteria_mapping", "llm_only_criteria")),
            "judge_prompt": [
                _PROMPTS.get(str(_at(content, "llm_judge_details", "prompts", "provided")).lower())
            ],
        },
        "uses_human_eval": {
            "human_criteria": shared
            + _listed(_at(content, "criteria_mapping", "human_only_criteria")),
            "human_evaluators": [_count(_at(content, "human_eval_details", "num_evaluators"))],
            "human_evaluator_type": [
                _EVALUATORS.get(str(_at(content, "human_eval_details", "evaluator_type")))
            ],
            "human_agreement": [f"{statistic.name} = {agreement:g}"]
            if statistic and agreement is not None
            else [],
        },
    }
    answers = dict(answers)
    for question, fields in known.items():
        answer = answers.get(question) or Answer(question=question, value=YES)
        filled = {term.field for term in answer.terms}
        more = terms_of({name: values for name, values in fields.items() if name not in filled})
        answers[question] = (
            answer.model_copy(update={"terms": answer.terms + more})
            if answer.value == YES
            else answer
        )
    if value := _yes_no(_at(content, "explicit_validation", "answer")):
        comparison = {
            "shared_criteria": _listed(_at(content, "validation_setup", "shared_criteria"))
            or shared,
            "validation_items": [
                _count(_at(content, "validation_setup", "sample_size", "validated_by_both"))
            ],
            "judge_agreement": list(_scores(content)),
        }
        terms = terms_of(comparison) if value == YES else ()
        answers["validates_judge"] = Answer(question="validates_judge", value=value, terms=terms)
    return answers


def _scores(content: dict[str, Any]) -> Iterator[str]:
    """Scores that are not one number, such as "0.4-0.6", have no place in a table of values."""
    for score in _listed(_at(content, "validation_results", "quantitative_scores")):
        name, value = str(_at(score, "metric") or ""), _number(_at(score, "value"))
        if name and value is not None:
            statistic = statistic_named(name)
            if statistic and statistic.family != "error" and 1 < abs(value) <= 100:
                value = round(value / 100, 6)
            criterion, judge = (
                "; ".join(map(str, _listed(score.get(k)))) for k in ("criterion", "llm_model")
            )
            yield reported_value(name, criterion, value, judge)


def _at(content: Any, *keys: str) -> Any:
    for key in keys:
        content = content.get(key) if isinstance(content, dict) else None
    return content


def _listed(value: Any) -> list[Any]:
    return [item for item in (value if isinstance(value, list) else [value]) if item]


def _yes_no(value: Any) -> str | None:
    return {"yes": YES, "true": YES, "no": NO, "false": NO}.get(str(value).strip().lower())


def _number(value: Any) -> float | None:
    match = re.fullmatch(r"(-?\d*\.?\d+) ?(%)?", str(value).strip())
    return None if match is None else round(float(match[1]) / (100 if match[2] else 1), 6)


def _count(value: Any) -> int | None:
    return int(value) if re.fullmatch(r"[1-9]\d{0,8}", str(value)) else None
