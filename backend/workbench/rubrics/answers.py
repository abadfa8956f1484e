"""A model's or a person's answers to a rubric, and the tables of scores that they add up to."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from backend.workbench import error_spans
from backend.workbench.error_spans import Error
from backend.workbench.rubrics.rubric import TOTAL, Criterion
from backend.workbench.rubrics.units import Question, Unit, Units
from backend.workbench.table import RUBRIC, TIE

# A pair's output by its place, in the given order and in the swapped one.
_SHOWN_AS = ({"first": "a", "second": "b"}, {"first": "b", "second": "a"})


class Answer(NamedTuple):
    """One answer. A preference has the ``label`` a, b or tie, and the ``score`` of a.

    ``orders`` are the labels of a pair that was asked about in both orders.
    """

    label: str | None = None
    score: float | None = None
    reason: str = ""
    errors: Sequence[Error] = ()
    log_odds: float | None = None
    orders: Sequence[str | None] = (None, None)


Answers = Mapping[Question, Answer]


class Names(NamedTuple):
    """The starts of the columns of an answerer's scores, and of their details."""

    scores: str
    details: str


def chosen(criterion: Criterion, label: str, is_swapped: bool = False) -> Answer:
    """The answer that picks one of the criterion's choices."""
    score = criterion.choices[label]
    if not criterion.is_preference or score is None:
        return Answer(label, score)
    return Answer(_SHOWN_AS[is_swapped].get(label, TIE), 1 - score if is_swapped else score)


def marked(
    criterion: Criterion, unit: Unit, errors: list[Error], by_person: bool = False
) -> Answer:
    """The answer that lists these errors. Those that the texts disprove do not count."""
    reference, source = (unit.context.get(column, "") for column in ("reference", "source"))
    if by_person:  # A person may fault an output that equals its reference.
        reference, source = "", f"{reference}\n{source}"
    errors = error_spans.checked(errors, unit.sentence or unit.outputs[0], reference, source)
    counted = (error for error in errors if error.counts)
    return Answer(score=error_spans.score(counted, criterion.penalties), errors=errors)


def of_both_orders(given: Answer, swapped: Answer) -> Answer:
    """One answer for a pair. A preference that changes with the order is a tie."""

    def mean(first: float | None, second: float | None) -> float | None:
        return None if first is None or second is None else (first + second) / 2

    return Answer(
        given.label if given.label == swapped.label else TIE,
        mean(given.score, swapped.score),
        " / ".join(dict.fromkeys(filter(None, [given.reason, swapped.reason]))),
        log_odds=mean(given.log_odds, swapped.log_odds),
        orders=(given.label, swapped.label),
    )


def by_unit(units: Units, answers: Answers, names: Names) -> pd.DataFrame:
    """Each unit's answers with their details. A row's index is the unit's place."""
    rows: list[dict[str, object]] = [{} for _ in units.units]
    for question, answer in answers.items():
        criterion, name = units[question][1], question.criterion
        is_score = criterion.has_scores and not criterion.is_preference
        details = {
            "label": answer.label if is_score and criterion.answer == "labels" else None,
            "ab": answer.orders[0],
            "ba": answer.orders[1],
            "log_odds": answer.log_odds,
            "reason": answer.reason or None,
            "errors": error_spans.encoded(answer.errors) if criterion.answer == "spans" else None,
        }
        rows[question.unit][names.scores + name] = answer.score if is_score else answer.label
        for detail, value in details.items():
            if value is not None:
                rows[question.unit][f"{names.details}{name}_{detail}"] = value
    frame = pd.DataFrame(rows)
    scores = [names.scores + name for name in units.rubric.criteria]
    return frame.reindex(columns=[*scores, *frame.columns.drop(scores, errors="ignore")])


def by_row(units: Units, answers: Answers, names: Names) -> pd.DataFrame:
    """The columns to add to the table: each row's own answers, and its parts' scores added up."""
    own = {p: u.rows[0] for p, u in enumerate(units.units) if units.is_split or u.kind == "output"}
    direct = {question: answer for question, answer in answers.items() if question.unit in own}
    frame = by_unit(units, direct, names).loc[list(own)].set_axis(list(own.values()))
    frame = frame.reindex(units.same_as.unique())
    scores = {name: names.scores + name for name in units.rubric.criteria}
    for name, criterion in units.rubric.criteria.items():
        if units.is_split or criterion.unit == "output":
            continue
        if criterion.has_scores:
            frame[scores[name]] = _added_up(units, answers, name)
        else:
            del frame[scores[name]]
    if units.rubric.total and (not units.is_split or units.rubric.units == {"output"}):
        parts = frame[list(scores.values())].astype(float)
        total = parts.agg(units.rubric.total, axis=1, skipna=False)
        frame.insert(0, names.scores + TOTAL, total)
    frame = frame.loc[units.same_as].set_axis(units.same_as.index)
    return frame.round(6).convert_dtypes().assign(**{RUBRIC: units.rubric.signature})


def _added_up(units: Units, answers: Answers, name: str) -> pd.Series:
    """Each output's score from its sentences or pairs.

    A part without an answer is left out of a mean, and leaves any other aggregate unknown.
    """
    criterion, parts = units.rubric.criteria[name], list[tuple[int, float]]()
    for place, unit in enumerate(units.units):
        if unit.kind == criterion.unit:
            score = answers.get(Question(place, name), Answer()).score
            first = np.nan if score is None else score
            second = 1 - first if criterion.is_preference else first
            parts += zip(unit.rows, (first, second), strict=False)
    scores = pd.DataFrame(parts, columns=["row", "score"]).groupby("row")["score"]
    return scores.agg(criterion.aggregate, skipna=criterion.aggregate == "mean")
