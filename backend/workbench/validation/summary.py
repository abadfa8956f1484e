"""A validation's figures as tables to read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from backend.analysis import statistics
from backend.analysis.statistics import CORRELATIONS, KENDALL
from backend.workbench.outcome import Part, format_estimate
from backend.workbench.table import HUMAN
from backend.workbench.validation import alt_test, bias, pairwise, permutation
from backend.workbench.validation.comparison import PEOPLE_ALPHA, Assessment, Request
from backend.workbench.validation.figures import (
    ITEM,
    MAJORITY,
    OUTPUT,
    SYSTEM,
    shown_name,
)
from backend.workbench.validation.ratings import confusion, confusion_in_words

# A larger confusion matrix does not fit a terminal. It is still drawn.
_MOST_LABELS_PRINTED = 11
_LABELS = (
    statistics.AGREEMENT,
    statistics.KAPPA,
    statistics.WEIGHTED_KAPPA,
    statistics.ALPHA,
    statistics.BALANCED,
)
_COLUMNS = {
    KENDALL: f"{KENDALL}-b",
    pairwise.CALIBRATED: "Calibrated",
    pairwise.ALL_TIES: "Tying all",
    alt_test.WINNING_RATE: "Winning rate",
    alt_test.ADVANTAGE: "Advantage",
    permutation.GAP: "Gap",
    permutation.P_VALUE: "p",
}


class _Section(NamedTuple):
    heading: str
    level: str
    statistics: Sequence[str]
    text: str = ""


_SECTIONS = (
    _Section("output level", OUTPUT, CORRELATIONS),
    _Section(
        "within items",
        ITEM,
        (KENDALL, pairwise.ACCURACY, pairwise.CALIBRATED, pairwise.THRESHOLD, pairwise.ALL_TIES),
        "These compare the outputs of one input. Pairwise accuracy also counts a tie as right where"
        " people tie, so tying all pairs is the floor. Calibration ties gaps up to a threshold that"
        " is chosen on these same ratings, which flatters it.",
    ),
    _Section("system level", SYSTEM, (*CORRELATIONS, pairwise.SOFT_ACCURACY)),
    _Section("as labels", OUTPUT, _LABELS),
    _Section("as labels, against the majority", MAJORITY, _LABELS, "Tied votes are left out."),
    _Section(
        "beside the people themselves",
        OUTPUT,
        (PEOPLE_ALPHA, alt_test.WINNING_RATE, alt_test.ADVANTAGE),
        "People's α is their agreement with each other. The alt-test's winning rate is the share of"
        " annotators that the judge could replace, and passes at 0.5. Its advantage is how often"
        " the judge is as near the other annotators as one of them is.",
    ),
    _Section(
        "position bias",
        OUTPUT,
        (bias.ORDER_ACCURACY, bias.CONSISTENT, bias.PICKS_FIRST, bias.SAME_OR_BLANK),
        "A missing answer counts as wrong and as not the same.",
    ),
    _Section("length bias", OUTPUT, (bias.PICKS_LONGER, bias.PEOPLE_PICK_LONGER)),
    _Section(
        "bias",
        OUTPUT,
        (bias.MEAN_DIFFERENCE, bias.MEAN_ERROR, bias.LENGTH_BIAS),
        "The difference is the score minus the rating. Length bias is its Spearman correlation with"
        " the output's length, after standardising a score that is on another scale.",
    ),
    _Section(
        "each metric against the best",
        OUTPUT,
        (permutation.GAP, permutation.P_VALUE),
        "The gap is in τ-b over all outputs, or in balanced accuracy for categories. The"
        " permutation test is one-sided, and does not allow for having picked the best.",
    ),
)


def shown_assessments(assessments: list[Assessment]) -> list[Assessment]:
    """The metrics that are about their criterion, and the better direction of each baseline."""
    baselines = {one.baseline for one in assessments if one.is_judged}
    return [one for one in assessments if one.is_judged or one in baselines]


def confusion_of(assessment: Assessment) -> pd.DataFrame:
    """The confusion matrix against the people's majority, or else against each rating."""
    ratings = assessment.ratings
    rows = ratings.rows if ratings.majority is None else ratings.majority
    basis = "ratings" if ratings.majority is None else "outputs, by their majority"
    return confusion(rows["human"], rows["metric"], ratings.shown).assign(basis=basis)


def parts(assessments: list[Assessment], request: Request) -> Iterator[Part]:
    shown = shown_assessments(assessments)
    for human in dict.fromkeys(one.human for one in shown):
        own = [one for one in shown if one.human == human]
        opening = f"Against people's ratings of {human.removeprefix(HUMAN)}"
        for section in _SECTIONS:
            if rows := [row for one in own if (row := _row(one, section))]:
                table = pd.DataFrame(rows).fillna("–")
                yield Part(f"{opening}, {section.heading}", section.text, table)
        for one in (one for one in own if one.is_judged and one.ratings.are_labels):
            if (counts := confusion_of(one))["answer"].nunique() <= _MOST_LABELS_PRINTED:
                heading = f"{opening}, confusion matrix of {shown_name(one.metric)}"
                yield Part(heading, f"It counts {counts['basis'][0]}.", confusion_in_words(counts))
    yield Part("", " ".join(_method(shown, request)))


def _row(assessment: Assessment, section: _Section) -> dict[str, str]:
    found = {f.statistic: f for f in assessment.figures if f.level == section.level}
    figures = [found[name] for name in section.statistics if name in found]
    if not figures:
        return {}
    row = {"Metric": shown_name(assessment.metric), "n": f"{figures[0].n:,}"}
    for figure in figures:
        column = _COLUMNS.get(figure.statistic, figure.statistic)
        row[column] = format_estimate(figure.value, figure.low, figure.high)
        if figure.statistic == KENDALL and figure.vs_length:
            row["Against length"] = figure.vs_length
        if figure.against:
            row["The best"] = shown_name(figure.against)
    return row


def has_intervals(shown: list[Assessment]) -> bool:
    return any(pd.notna(figure.low) for one in shown for figure in one.figures)


def resampled(request: Request) -> str:
    """How the intervals were made, to end a sentence."""
    units = f"groups in {request.group}" if request.group else "items"
    units = "texts that the pairs are made of" if request.by_text else units
    return f"95% intervals from {request.resamples:,} resamples of the {units}"


def _method(shown: list[Assessment], request: Request) -> Iterator[str]:
    if has_intervals(shown):
        yield f"Brackets are {resampled(request)}."
    if any(one.baseline for one in shown):
        yield (
            "The baseline counts an output's words: as shortness where people prefer shorter"
            " outputs, and as length where they prefer longer ones. Against length compares the"
            " sizes of the two τ. Pooling items can flatter length, so a pooled difference is"
            " unclear if it goes the other way within items."
        )
