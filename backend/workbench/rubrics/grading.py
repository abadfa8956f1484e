"""A model's answers to a rubric, as scores beside the table's own ratings."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import pandas as pd

from backend.analysis.statistics import tau_b
from backend.sources.tables import column_name
from backend.workbench.calls import LOG_ODDS, Caller
from backend.workbench.error_spans import from_reply
from backend.workbench.outcome import Outcome, Part, format_number
from backend.workbench.rubrics import answers, probes, prompts
from backend.workbench.rubrics.answers import Answer, Names
from backend.workbench.rubrics.rubric import TOTAL, Criterion, Rubric
from backend.workbench.rubrics.units import Question, Unit, Units
from backend.workbench.table import HUMAN, METRIC, RUBRIC, Table, from_frame, label_of
from backend.workbench.validation.ratings import confusion, confusion_in_words
from extraction.errors import UsageError

DEFAULT_NAME = "judge"
_MOST_SYSTEMS_PRINTED = 60


@dataclass(repr=False, kw_only=True)
class RubricOutcome(Outcome):
    """``table`` has each output's scores, and ``answers`` a row per output, sentence or pair.

    ``scores`` has each criterion's column. By criterion, ``confusion`` counts the model's labels
    against the true ones, and ``pairs`` has the scores of pairs of labelled texts.
    """

    what_fails: ClassVar[str] = "question"

    rubric: Rubric
    answers: pd.DataFrame
    scores: dict[str, str]
    confusion: dict[str, pd.DataFrame] = field(default_factory=dict)
    pairs: dict[str, pd.DataFrame] = field(default_factory=dict)


def grade(
    table: Table, rubric: Rubric, caller: Caller, name: str, limit: int | None, seed: int
) -> RubricOutcome:
    """``name`` goes into the columns, as in metric_NAME_fluency."""
    if not (name := column_name(name)):
        raise UsageError("the judge's name needs a letter or a digit")
    notes: list[str] = []
    table, rubric = probes.prepared(table, rubric, limit, seed, notes)
    units, names = Units.of(table, rubric, notes), Names(f"{METRIC}{name}_", f"{name}_")
    given, failures = _ask(units, caller)
    added = answers.by_row(units, given, names).assign(**{f"{name}_model": caller.model})
    kept = rubric.making_room(table, added.columns, notes)
    scored = answered = kept.typed().assign(**added).reset_index(drop=True)
    if units.has_parts:
        details = answers.by_unit(units, given, names).convert_dtypes()
        answered = units.frame().join(details).assign(**{RUBRIC: rubric.signature})
    outcome = RubricOutcome(
        scored,
        [Part(rubric.name, " ".join(filter(None, [rubric.credit, rubric.caution])))],
        notes,
        failures,
        rubric=rubric,
        answers=answered,
        scores=score_columns(rubric, names, scored),
    )
    outcome.summary += [*mean_scores(scored, outcome.scores), *_answers_given(units, given)]
    _against_truth(outcome, from_frame(table.name, scored), name, seed)
    return outcome


def score_columns(rubric: Rubric, names: Names, table: pd.DataFrame) -> dict[str, str]:
    columns = {name: names.scores + name for name in (TOTAL, *rubric.criteria)}
    return {name: column for name, column in columns.items() if column in table}


def _ask(units: Units, caller: Caller) -> tuple[dict[Question, Answer], list[str]]:
    """The answers, and the reason for each failed call. A pair needs an answer in both orders."""
    rubric = units.rubric
    forms = {name: prompts.form_of(criterion) for name, criterion in rubric.criteria.items()}
    asked = [
        (question, is_swapped)
        for question in units.questions()
        for is_swapped in ((False, True) if units[question][0].kind == "pair" else (False,))
    ]
    calls = [
        prompts.call_for(rubric, *units[q], forms[q.criterion], swapped) for q, swapped in asked
    ]
    with_odds = any(criterion.answer == "yes/no" for criterion in rubric.criteria.values())
    found: dict[Question, list[Answer]] = {}
    failures: dict[Question, str] = {}
    replies = caller.send("Judging", calls, with_odds)
    for (question, is_swapped), reply in zip(asked, replies, strict=True):
        unit, criterion = units[question]
        if reply.value:
            found.setdefault(question, []).append(_answer(reply.value, unit, criterion, is_swapped))
        else:
            place = f"row {unit.rows[0]}" + (f", sentence {unit.number}" if unit.number else "")
            failures[question] = f"{place}, {question.criterion}: {reply.failure}"
    given = {
        question: own[0] if len(own) == 1 else answers.of_both_orders(*own)
        for question, own in found.items()
        if question not in failures
    }
    return given, list(failures.values())


def _answer(value: dict[str, Any], unit: Unit, criterion: Criterion, is_swapped: bool) -> Answer:
    if criterion.answer == "spans":
        return answers.marked(criterion, unit, [*map(from_reply, value["errors"])])
    answer = answers.chosen(criterion, str(value["answer"]), is_swapped)
    odds = value.get(LOG_ODDS) if criterion.answer == "yes/no" else None
    return answer._replace(reason=value.get("reason", "").strip(), log_odds=odds)


def mean_scores(table: pd.DataFrame, scores: dict[str, str]) -> Iterator[Part]:
    """Each criterion's mean score, over all rows and for each system."""
    numbers = table[list(scores.values())].set_axis(list(scores), axis=1).select_dtypes("number")
    if not numbers.count().sum():
        return
    means = numbers.astype(float).mean().to_frame("All").T
    if "system" in table and 1 < table["system"].nunique() <= _MOST_SYSTEMS_PRINTED:
        means = pd.concat([means, numbers.astype(float).groupby(table["system"]).mean()])
    counts = numbers.count().to_frame("(rows scored)").T
    words = pd.concat([means.map(format_number, decimals=2), counts])
    corner, words = ("Criterion", words.T) if words.shape[1] > len(words) else ("System", words)
    yield Part("Mean scores", table=words.rename_axis(corner).reset_index(allow_duplicates=True))


def _answers_given(units: Units, given: dict[Question, Answer]) -> Iterator[Part]:
    """How often each answer was given, which shows a judge that always says the same."""
    rows = []
    for name, criterion in units.rubric.criteria.items():
        own = [answer for question, answer in given.items() if question.criterion == name]
        if criterion.answer == "spans":
            errors = [error for answer in own for error in answer.errors]
            said = [
                error.severity if error.counts else "disproved by the texts" for error in errors
            ]
        else:
            said = [
                label for a in own for label in (a.orders if a.orders[0] else [a.label]) if label
            ]
        counts = pd.Series(said, dtype="str").value_counts()
        listed = ", ".join(f"{label} ({count:,})" for label, count in counts.items())
        row = {
            "Criterion": name,
            "Asked about": f"{len(own):,} {criterion.unit}s",
            "Answers": listed,
        }
        if criterion.unit == "pair" and own:
            row["Same in both orders"] = f"{sum(len({*a.orders}) == 1 for a in own) / len(own):.0%}"
        rows.append(row)
    yield Part("Answers", table=pd.DataFrame(rows).fillna("–"))


def _against_truth(outcome: RubricOutcome, table: Table, judge: str, seed: int) -> None:
    """Adds how the answers compare with the table's own ratings and labels."""
    rubric, humans, rows = outcome.rubric, table.scores(HUMAN, []), []
    for name, column in outcome.scores.items():
        criterion, human = rubric.criteria.get(name), HUMAN + name
        if criterion and not criterion.has_scores:
            truth = human if human in table else rubric.labelled_by
            outcome.summary += _labels(outcome, table, name, truth)
        elif (pairs := probes.matrix(outcome.table, f"{judge}_{name}")) is not None:
            if criterion:
                outcome.pairs[name] = pairs
                outcome.summary += probes.separation(pairs, rubric, name, seed)
        elif human in humans and column in table and not table.has_words(column):
            scores = table.numbers(column)
            ratings = humans[human].where(scores.notna())
            taus = [tau_b(x, ratings) for x in (scores, table.lengths())]
            rows.append([name, f"{ratings.count():,}", *map(format_number, taus)])
    if rows:
        words = pd.DataFrame(rows, columns=["Criterion", "Rows", "Judge", "Word count"])
        text = "Kendall τ-b over all rows. Validate the written table for intervals and a verdict."
        outcome.summary.append(Part("Against people", text, words))


def _labels(outcome: RubricOutcome, table: Table, name: str, column: str) -> Iterator[Part]:
    if column not in table:
        return
    both = pd.DataFrame({"true": table.labels(column), "said": table.labels(outcome.scores[name])})
    if not len(both := both.dropna()):
        return
    is_control = both["true"].isin([*map(label_of, outcome.rubric.controls)])
    subsets = {"All": both}
    if 0 < is_control.sum() < len(both):
        subsets["Without the controls"] = both[~is_control]
    rows = []
    for title, subset in subsets.items():
        is_right, truth = subset["true"] == subset["said"], subset["true"]
        commonest = truth.value_counts(normalize=True).max()
        shares = (is_right.mean(), commonest, is_right.groupby(truth).mean().mean())
        rows.append([title, f"{len(subset):,}", *map(format_number, shares)])
    columns = ["Labels", "Rows", "Accuracy", "Always the commonest", "Balanced accuracy"]
    text = "The model chose among the labels under a schema. No probabilities were compared."
    yield Part(f"{name} against {column}", text, pd.DataFrame(rows, columns=columns))
    outcome.confusion[name] = confusion(both["true"], both["said"])
    yield Part("Confusion matrix", table=confusion_in_words(outcome.confusion[name]))
