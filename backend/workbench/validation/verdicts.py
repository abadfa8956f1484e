"""The answer to "may I use this judge?", and its reasons in plain words."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import stats

from backend.analysis.statistics import AGREEMENT, BALANCED, KAPPA, KENDALL
from backend.workbench.outcome import format_number
from backend.workbench.validation import alt_test, bias, pairwise
from backend.workbench.validation.alt_test import AltTest
from backend.workbench.validation.comparison import PEOPLE_ALPHA, UNCLEAR, WEAKER, Assessment
from backend.workbench.validation.figures import (
    ITEM,
    LEAST_GROUPS,
    MAJORITY,
    OUTPUT,
    SYSTEM,
    Figure,
)

YES = "yes"
ROUGH = "rough guide"
NO = "no"
UNDECIDED = "undecided"
HEADLINES = {
    YES: "Yes",
    ROUGH: "Only as a rough guide",
    NO: "No",
    UNDECIDED: "Not on these ratings",
}
# The bars are conventions. Those of kappa are where Landis and Koch's "fair" and "substantial"
# begin, and a tau of 0.5 orders three pairs in four as people do.
GOOD = {KAPPA: 0.6, KENDALL: 0.5}
WEAK = 0.2
# Krippendorff's least alpha for any conclusion.
_RELIABLE = 0.667
# A bias is mentioned from this size.
_NOTABLE = 0.1
_SYMBOLS = {KAPPA: "κ", KENDALL: "τ-b"}
_SCOPES = {ITEM: " within items", MAJORITY: " with their majority"}
# From the size at which a 95% interval just clears a bar to that at which it probably will.
_POWER_FACTOR = (1 + stats.norm.ppf(alt_test.POWER) / stats.norm.ppf(0.975)) ** 2


class Verdict(NamedTuple):
    """``growth`` is the multiple of the present ratings that would probably settle the question."""

    answer: str
    reasons: list[str]
    growth: float | None = None


def deciding_figure(assessment: Assessment) -> Figure | None:
    """Kappa for categories. For scores, the lower of tau-b over all outputs and within items."""
    if assessment.ratings.are_categories:
        return assessment.figure(KAPPA, MAJORITY, OUTPUT)
    pooled, within = (assessment.figure(KENDALL, level) for level in (OUTPUT, ITEM))
    if pooled and within and within.items >= LEAST_GROUPS and within.n >= pooled.n / 4:
        return min(pooled, within, key=lambda figure: figure.value)
    return pooled


def decide(assessment: Assessment, epsilon: float) -> Verdict:
    rows = assessment.ratings.rows
    if rows["human"].nunique() == 1:
        return Verdict(
            UNDECIDED, ["People gave every output the same rating, which tests nothing."]
        )
    if rows["metric"].nunique() == 1:
        return Verdict(NO, list(_constant(assessment)))
    if not (figure := deciding_figure(assessment)):
        return Verdict(UNDECIDED, ["Its values cannot be compared with the people's."])
    answer, reasons, growth = _by_agreement(figure, assessment.ratings.compared)
    if test := assessment.alt_test:
        if answer != NO and _is_decisive(test, assessment):
            answer, reasons, growth = _by_alt_test(assessment, figure, test, epsilon)
        else:
            reasons.append(_alt_test_result(test, epsilon))
    if answer == YES and _is_no_better_than_ties(assessment) and figure.statistic == KENDALL:
        answer = ROUGH
        reasons.append("But it does not tell the outputs of one input apart.")
    if figure.high < 0 and not assessment.ratings.share_a_scale:
        reasons.append("It runs against people. If lower is better, negate it.")
    if figure.vs_length == WEAKER:
        answer, growth = NO, None
        reasons.append("Counting an output's words agrees better with people.")
    if growth:
        effect = "let it pass" if answer == NO else "settle it"
        more = more_ratings(assessment, growth)
        reasons.append(f"About {more:,} more ratings like these would probably {effect}.")
    remarks = [*_baselines(assessment, figure), *_remarks(assessment)]
    return Verdict(answer, [*reasons, *remarks], growth)


def more_ratings(assessment: Assessment, growth: float) -> int:
    """The ratings to add, rounded up to two digits since they are an estimate."""
    more = math.ceil((growth - 1) * len(assessment.ratings.rows))
    step = 10 ** max(len(str(more)) - 2, 0)
    return int(math.ceil(more / step) * step)


def _in_words(figure: Figure) -> str:
    value, low, high = (format_number(x, 2) for x in (figure.value, figure.low, figure.high))
    interval = "" if np.isnan(figure.low) else f" (95% interval {low} to {high})"
    return f"{_SYMBOLS[figure.statistic]} {value}{_SCOPES.get(figure.level, '')}{interval}"


def _constant(assessment: Assessment) -> Iterator[str]:
    ratings = assessment.ratings
    value = ratings.rows["metric"].iloc[0]
    count = len(ratings.outputs)
    yield f"It gives all {count:,} outputs the same answer, “{ratings.shown(value)}”."
    if agreement := assessment.figure(AGREEMENT):
        differing = ratings.rows.loc[ratings.rows["human"] != value, "output"].nunique()
        yield (
            f"A person gave another answer for {differing:,} of them, and it found none of those."
            f" Its agreement of {agreement.value:.0%} only shows how common that answer is."
        )


def _by_agreement(figure: Figure, outputs: int) -> Verdict:
    """The verdict from where the deciding figure's interval lies."""
    good, stated = GOOD[figure.statistic], _in_words(figure)
    has_interval = not np.isnan(figure.low)
    has_enough = outputs >= alt_test.LEAST_OUTPUTS
    is_below = figure.high < good if has_interval else has_enough and figure.value < good
    if is_below and (figure.value < WEAK or figure.low <= 0):
        return Verdict(
            NO, [f"It agrees with people too little: {stated}, where {good} is the bar."]
        )
    if not has_enough:
        reason = f"It has {stated}, but on only {outputs} outputs."
        return Verdict(
            UNDECIDED, [reason], max(_growth(figure) or 0, alt_test.LEAST_OUTPUTS / outputs)
        )
    if is_below:
        reason = f"It agrees with people in part: {stated}, short of the bar of {good}."
        return Verdict(ROUGH, [reason, "Do not rely on it for single outputs."])
    if figure.low >= good:
        return Verdict(YES, [f"It agrees well with people: {stated}, above the bar of {good}."])
    if not has_interval:
        return Verdict(UNDECIDED, [f"It has {stated}, but no interval to show how sure that is."])
    reasons = [f"It has {stated}, which may be above or below the bar of {good}."]
    if not (growth := _growth(figure)):
        reasons.append(f"It is so near that {alt_test.GROWTHS[-1]} times the ratings may not tell.")
    return Verdict(UNDECIDED, reasons, growth)


def _growth(figure: Figure) -> float | None:
    """The multiple of the ratings at which the interval would probably clear the bar.

    An interval narrows with the square root of the number of items.
    """
    gap = GOOD[figure.statistic] - figure.value
    reach = (figure.high if gap > 0 else figure.low) - figure.value
    growth = _POWER_FACTOR * (reach / gap) ** 2 if gap else np.inf
    return float(growth) if growth <= alt_test.GROWTHS[-1] else None


def _alt_test_result(test: AltTest, epsilon: float) -> str:
    wins, tested = test.annotators["judge_wins"].sum(), len(test.annotators)
    result = f"the alt-test: at ε = {epsilon:g} it could replace {wins} of {tested} annotators"
    return f"It passes {result}." if test.passes else f"It fails {result}, and needs half."


def _is_decisive(test: AltTest, assessment: Assessment) -> bool:
    """One annotator is too few. A continuous metric may fail only for lying on another scale."""
    return len(test.annotators) > 1 and (test.passes or assessment.ratings.has_whole_scores)


def _is_no_better_than_ties(assessment: Assessment) -> bool:
    """Whether it orders an item's outputs no better than tying them, if most items have two."""
    accuracy, floor = (assessment.figure(s, ITEM) for s in (pairwise.ACCURACY, pairwise.ALL_TIES))
    if not (accuracy and floor) or accuracy.n < len(assessment.ratings.outputs) / 2:
        return False
    return accuracy.value <= floor.value < 1


def _by_alt_test(assessment: Assessment, figure: Figure, test: AltTest, epsilon: float) -> Verdict:
    reasons = [_alt_test_result(test, epsilon), f"It has {_in_words(figure)}."]
    alpha = assessment.figure(PEOPLE_ALPHA)
    if alpha and alpha.value < WEAK:
        reasons.append(
            "The test shows little where people barely agree, so mend the question first."
        )
        return Verdict(UNDECIDED if test.passes else NO, reasons)
    if not test.passes:
        is_promising = test.growth and figure.value >= GOOD[figure.statistic]
        return Verdict(UNDECIDED if is_promising else NO, reasons, test.growth)
    if figure.value < WEAK:
        reasons.append("The test shows little, because that agreement may be chance.")
        return Verdict(UNDECIDED, reasons, _growth(figure))
    return Verdict(YES, reasons)


def _baselines(assessment: Assessment, deciding: Figure) -> Iterator[str]:
    """Says where a metric does no better than one that reads nothing."""
    length = assessment.baseline and assessment.baseline.figure(KENDALL, deciding.level)
    if length and deciding.vs_length == UNCLEAR and length.value >= max(deciding.value, WEAK):
        yield f"Counting an output's words does as well, with τ-b {length.value:.2f}."
    if deciding.statistic == KENDALL and _is_no_better_than_ties(assessment):
        yield "Its pairwise accuracy is no better than that of tying every pair."


def _remarks(assessment: Assessment) -> Iterator[str]:
    """What else a user of this judge should know."""
    ratings, figure = assessment.ratings, assessment.figure
    if ratings.are_categories and (balanced := figure(BALANCED, MAJORITY, OUTPUT)):
        chance = 1 / ratings.rows["human"].nunique()
        yield f"Its balanced accuracy is {balanced.value:.2f}, where guessing gets {chance:.2f}."
        yield from _favourite_label(assessment)
    if (alpha := figure(PEOPLE_ALPHA)) and alpha.value < _RELIABLE:
        yield f"The people's own agreement is low: α {format_number(alpha.value, 2)}."
    if soft := figure(pairwise.SOFT_ACCURACY, SYSTEM):
        yield f"On ranking the {soft.n} systems, its soft pairwise accuracy is {soft.value:.2f}."
    yield from _biases(assessment)
    if tied := len(ratings.outputs) - ratings.compared:
        yield f"Outputs with a tied vote are left out of κ: {tied:,}."
    if assessment.unscored:
        yield f"Ratings that it has no answer for are left out: {assessment.unscored:,}."


def _favourite_label(assessment: Assessment) -> Iterator[str]:
    rows = assessment.ratings.rows
    own, theirs = (rows[side].value_counts(normalize=True) for side in ("metric", "human"))
    excess = own.sub(theirs, fill_value=0)
    if excess.max() >= _NOTABLE:
        label = excess.idxmax()
        shares = f"in {own[label]:.0%} of cases, and people in {theirs.get(label, 0):.0%}"
        yield f"It answers “{assessment.ratings.shown(label)}” {shares}."


def _biases(assessment: Assessment) -> Iterator[str]:
    figure = assessment.figure
    if (same := figure(bias.CONSISTENT)) and same.value <= 1 - _NOTABLE:
        yield f"It gives the same answer in both orders for only {same.value:.0%} of the pairs."
    if (first := figure(bias.PICKS_FIRST)) and _differs(first, 0.5):
        yield f"It picks the output that is shown first {first.value:.0%} of the time."
    longer, people = figure(bias.PICKS_LONGER), figure(bias.PEOPLE_PICK_LONGER)
    if longer and people and _differs(longer, people.value):
        shares = f"{longer.value:.0%} of the time, and people {people.value:.0%}"
        yield f"It picks the longer output {shares}."
    if (length := figure(bias.LENGTH_BIAS)) and _differs(length, 0):
        favoured = "longer" if length.value > 0 else "shorter"
        yield f"It favours {favoured} outputs more than people do (ρ {length.value:.2f})."
    span = np.ptp(assessment.ratings.rows["human"]) if not assessment.ratings.are_categories else 0
    if span and (excess := figure(bias.MEAN_DIFFERENCE)) and _differs(excess, 0, span):
        side = "above" if excess.value > 0 else "below"
        yield f"Its scores are on average {abs(excess.value):.2g} {side} the people's."


def _differs(figure: Figure, neutral: float, span: float = 1) -> bool:
    """Whether a figure is notably far from the neutral value, and beyond its own interval."""
    is_notable = abs(figure.value - neutral) >= _NOTABLE * span
    return is_notable and not figure.low <= neutral <= figure.high
