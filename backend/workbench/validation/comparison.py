"""Every figure on how well a table's metric columns agree with its human ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from backend.analysis import statistics
from backend.analysis.statistics import BALANCED, KENDALL, LEAST
from backend.pipeline.job import Progress
from backend.workbench.table import HUMAN, METRIC, PAIR_ITEMS, RUBRIC, TRUTH, Table
from backend.workbench.validation import alt_test, bias, pairwise, permutation
from backend.workbench.validation.alt_test import AltTest
from backend.workbench.validation.figures import (
    BASELINES,
    ITEM,
    LENGTH,
    MAJORITY,
    OUTPUT,
    SHORTNESS,
    SYSTEM,
    Bootstrap,
    Estimate,
    Figure,
)
from backend.workbench.validation.ratings import Ratings, describe_rows
from extraction.errors import UsageError

PEOPLE_ALPHA = "People's α"
STRONGER = "stronger"
WEAKER = "weaker"
UNCLEAR = "unclear"


@dataclass(frozen=True)
class Request:
    """The options of a validation: which columns to compare, and how to resample.

    ``by_text`` resamples the texts of pairs that share them, in place of items or groups.
    """

    humans: Sequence[str] = ()
    metrics: Sequence[str] = ()
    resamples: int = 1000
    seed: int = 0
    keep_human: bool = False
    group: str | None = None
    epsilon: float = alt_test.DEFAULT_EPSILON
    by_text: bool = False


@dataclass(eq=False)
class Assessment:
    """All that is known of one metric or baseline against one human column.

    One that ``is_aside`` has a metric that is named after another criterion, and gets no verdict.
    ``unscored`` counts the ratings for which the metric has no value.
    """

    human: str
    metric: str
    ratings: Ratings
    figures: list[Figure] = field(default_factory=list)
    is_aside: bool = False
    unscored: int = 0
    alt_test: AltTest | None = None
    baseline: "Assessment | None" = None

    @property
    def is_judged(self) -> bool:
        return not self.is_aside and self.metric not in BASELINES

    def figure(self, statistic: str, *levels: str) -> Figure | None:
        """The figure at the first of these levels that has a value. By default, that of outputs."""
        known = {f.level: f for f in self.figures if f.statistic == statistic and pd.notna(f.value)}
        return next((known[level] for level in levels or [OUTPUT] if level in known), None)


class _Baseline(NamedTuple):
    """The estimates of shortness. Its ``directions`` end with length if longer is better."""

    estimates: dict[str, Estimate]
    directions: list[Assessment]


class Comparison:
    """Compares a table's metric columns with its human ones. ``notes`` say what was left out."""

    def __init__(self, table: Table, request: Request, progress: Progress) -> None:
        self.notes: list[str] = []
        table = table if request.keep_human else table.without_human_outputs(self.notes)
        self._orders = bias.both_orders(table)
        self._table = bias.with_verdicts(table, self._orders, self.notes)
        self._request = request
        self._progress = progress
        self._bootstrap = Bootstrap(request.resamples, request.seed, self.notes)
        self._about = describe_rows(self._table, request.group)
        if request.by_text:
            self._about[PAIR_ITEMS] = self._table.cells[PAIR_ITEMS]

    def run(self) -> list[Assessment]:
        table = self._table
        humans = table.chosen(HUMAN, self._request.humans)
        metrics = table.chosen(METRIC, self._request.metrics)
        for prefix, columns in ((HUMAN, humans), (METRIC, metrics)):
            if not columns:
                raise UsageError(f"{table.name} has no filled column that starts with {prefix}")
        if "system" in table:
            table.require_filled("system")
        if self._request.by_text:
            self.notes.append(
                "These pairs share texts. The intervals allow for that, but an alt-test or a test"
                " between two metrics does not, and is too sure of itself. More ratings help most"
                " if they are of new texts."
            )
        planned = self._plan(humans, metrics)
        self._progress.start("Resampling", sum(map(len, planned.values())))
        found = [one for human, own in planned.items() for one in self._against(human, own)]
        self.notes[:] = dict.fromkeys(self.notes)
        if not any(one.is_judged for one in found):
            raise UsageError(f"nothing can be compared. {' '.join(self.notes)}")
        return found

    def _plan(self, humans: list[str], metrics: list[str]) -> dict[str, dict[str, bool]]:
        """The metrics to compare with each human column, and whether each is about another one.

        A rubric's table leaves those out, since each criterion there has a score of its own.
        """
        owners = {metric: _named_after(metric, self._table.starting(HUMAN)) for metric in metrics}
        if not set(owners.values()) & {None, *humans}:
            owners = dict.fromkeys(metrics)
        plan = {}
        for human in humans:
            ending = human.removeprefix(HUMAN)
            # Beside metric_gpt4_empathy, any other metric_gpt4_ column is about something else.
            own = [metric for metric in metrics if metric.endswith(f"_{ending}")]
            judges = {metric.removesuffix(ending) for metric in own} - {METRIC}
            is_aside = {
                metric: owner != human if owner else metric.startswith(tuple(judges))
                for metric, owner in owners.items()
            }
            plan[human] = {
                m: aside for m, aside in is_aside.items() if not (aside and RUBRIC in self._table)
            }
        return plan

    def _against(self, human: str, metrics: dict[str, bool]) -> list[Assessment]:
        found: list[Assessment] = []
        baselines: dict[bytes, _Baseline] = {}
        for metric, is_aside in metrics.items():
            if assessment := self._paired(human, metric):
                assessment.is_aside = is_aside
                if not assessment.ratings.are_words:
                    assessment.figures += self._as_scores(assessment, baselines)
                assessment.figures += self._as_labels(assessment)
                if not is_aside:
                    assessment.figures += self._as_annotator(assessment)
                    assessment.figures += self._biases(assessment)
                found.append(assessment)
            self._progress.advance(1)
        self._test_against_best([one for one in found if not one.is_aside])
        return found + [one for baseline in baselines.values() for one in baseline.directions]

    def _paired(self, human: str, metric: str) -> Assessment | None:
        table = self._table
        words = [table.has_words(column) for column in (human, metric)]
        read = table.labels if any(words) else table.numbers
        x, y = read(metric), read(human)
        if any(words) and all(bias.has_preferences(table, name) for name in (metric, human)):
            # One may spell a winner "model_a" and the other "a". Any other label stays.
            x, y = bias.winners(table, metric).fillna(x), bias.winners(table, human).fillna(y)
        both = x.notna() & y.notna()
        if words[0] != words[1] and not set(x[both]) & set(y[both]):
            self.notes.append(f"Of {metric} and {human}, one has words and one numbers.")
        elif both.sum() < LEAST:
            self.notes.append(f"Fewer than {LEAST} rows have both {metric} and {human}.")
        else:
            ratings = Ratings.of(table, x[both], y[both], self._about, self.notes)
            if table.labels(human)[both].isin(TRUTH).all() and x[both].isin([0, 1]).all():
                ratings = replace(ratings, are_yes_no=True)
            return Assessment(human, metric, ratings, unscored=int(y.count() - both.sum()))
        return None

    def _as_scores(
        self, assessment: Assessment, baselines: dict[bytes, _Baseline]
    ) -> Iterator[Figure]:
        """Correlations, each compared with that of length on the outputs that have one."""
        ratings = assessment.ratings
        if len(ratings.outputs) < len(ratings.rows):
            self.notes.append("Several rows of one output are averaged.")
        estimates = self._correlations(ratings)
        measured = ratings.where(ratings.rows["length"].notna())
        if len(measured.outputs) < LEAST:
            self.notes.append("There is no baseline of length, since there is no output column.")
            yield from _figures(estimates)
            return
        if (key := measured.rows.index.to_numpy().tobytes()) not in baselines:
            baselines[key] = self._baseline(assessment.human, measured)
        assessment.baseline = baselines[key].directions[-1]
        own = estimates
        if len(measured.rows) < len(ratings.rows):
            self.notes.append("Blank outputs have no length, and are left out of its baseline.")
            own = self._correlations(measured)
        for figure in _figures(estimates):
            yield figure._replace(vs_length=_vs_length(figure, own, baselines[key].estimates))

    def _baseline(self, human: str, ratings: Ratings) -> _Baseline:
        shorter, longer = (ratings.scored_by(sign * ratings.rows["length"]) for sign in (-1, 1))
        estimates = self._correlations(shorter)
        directions = [Assessment(human, SHORTNESS, shorter, list(_figures(estimates)))]
        if estimates[OUTPUT].values[KENDALL] < 0:
            figures = list(_figures(self._correlations(longer)))
            directions.append(Assessment(human, LENGTH, longer, figures))
        return _Baseline(estimates, directions)

    def _correlations(self, ratings: Ratings) -> dict[str, Estimate]:
        """Correlations over all outputs, over the systems' means and within items, by level."""
        outputs, estimate = ratings.outputs, self._bootstrap.estimate
        x, y = outputs["metric"].to_numpy(), outputs["human"].to_numpy()
        found = {OUTPUT: estimate(statistics.correlations(x, y), outputs)}
        systems, names = pd.factorize(outputs["system"])
        if len(names) >= LEAST:
            found[SYSTEM] = estimate(statistics.by_system(x, y, systems), outputs, len(names))
        elif "system" in self._table:
            self.notes.append(f"The system level needs at least {LEAST} systems.")
        else:
            self.notes.append("There is no system level, since there is no system column.")
        if (pairs := pairwise.count_pairs(outputs)) > pairwise.MAX_PAIRS:
            self.notes.append(
                f"Figures within items are left out: they take up to {pairwise.MAX_PAIRS:,} pairs."
            )
        elif pairs:
            within = pairwise.within_items(outputs)
            found[ITEM] = estimate(within.measure(), within.items, within.items["outputs"].sum())
            with_tau = within.items.dropna(subset=KENDALL)
            found[ITEM].fewer[KENDALL] = with_tau["outputs"].sum(), len(with_tau)
            _add_exact(found[ITEM], pairwise.THRESHOLD, within.threshold)
        if pairs and SYSTEM in found and len(names) <= pairwise.MAX_SYSTEMS:
            soft = pairwise.soft_accuracy(outputs, self._request.seed)
            _add_exact(found[SYSTEM], pairwise.SOFT_ACCURACY, soft)
        return found

    def _as_labels(self, assessment: Assessment) -> Iterator[Figure]:
        """Agreement with each rating, and with the people's majority."""
        ratings = assessment.ratings
        if not ratings.are_labels:
            self.notes.append(
                f"{assessment.metric} and {assessment.human} do not use one short list of labels."
                if ratings.are_words
                else "κ, α and agreement are left out where a score and its rating are not whole"
                " numbers on one short scale."
            )
            return
        for level, rows in ((OUTPUT, ratings.rows), (MAJORITY, ratings.majority)):
            if rows is None:
                continue
            values = pd.concat([rows["metric"], rows["human"]])
            if ratings.are_words:
                codes = pd.factorize(values, sort=True)[0]
            else:
                codes = (values - values.min()).to_numpy(int)
            x, y = np.split(codes, 2)
            measure = statistics.agreement(x, y, not ratings.are_words)
            yield from self._bootstrap.estimate(measure, rows).figures(level)

    def _as_annotator(self, assessment: Assessment) -> Iterator[Figure]:
        """The people's own agreement, and the alt-test where it applies."""
        ratings = assessment.ratings
        shared = ratings.shared
        if not len(shared):
            return
        items = shared["item_id"].nunique()
        alpha = ratings.people_alpha()
        yield Figure(OUTPUT, PEOPLE_ALPHA, alpha, n=shared["output"].nunique(), items=items)
        if "annotator" not in self._table:
            self.notes.append("The alt-test needs a column annotator, which says who rated.")
        elif not ratings.share_a_scale:
            self.notes.append(
                f"No alt-test for {assessment.metric}: it is not on the people's scale."
            )
        elif result := alt_test.run(ratings, self._request.epsilon, self._request.seed):
            assessment.alt_test = result
            counts = {"n": result.outputs, "items": items}
            yield Figure(OUTPUT, alt_test.WINNING_RATE, result.winning_rate, **counts)
            yield Figure(OUTPUT, alt_test.ADVANTAGE, result.advantage, **counts)
        else:
            self.notes.append(
                f"No alt-test for {assessment.metric}: no annotator has {alt_test.LEAST_OUTPUTS}"
                " of its outputs in common with others."
            )

    def _biases(self, assessment: Assessment) -> Iterable[Figure]:
        if orders := self._orders.get(assessment.metric):
            return bias.of_preferences(
                self._table, assessment.human, orders, self._about, self._bootstrap
            )
        if assessment.ratings.are_words:
            return ()
        return bias.of_scores(assessment.ratings, self._bootstrap)

    def _test_against_best(self, assessments: list[Assessment]) -> None:
        """Tests each metric against the best of its kind."""
        if not self._request.resamples:
            return
        for statistic, are_categories in ((KENDALL, False), (BALANCED, True)):
            values = {
                one: figure.value
                for one in assessments
                if one.ratings.are_categories == are_categories
                and (figure := one.figure(statistic))
            }
            ranked = sorted(values, key=values.__getitem__, reverse=True)
            for best, other in product(ranked[:1], ranked[1:]):
                found = permutation.test(
                    best.ratings, other.ratings, self._request.resamples, self._request.seed
                )
                other.figures += [figure._replace(against=best.metric) for figure in found]


def _named_after(metric: str, humans: list[str]) -> str | None:
    """The human column whose criterion is in a metric's name, as empathy in metric_gpt4_empathy."""
    name = f"_{metric.removeprefix(METRIC)}_"
    named = [human for human in humans if f"_{human.removeprefix(HUMAN)}_" in name]
    return max(
        named, key=lambda h: (name.rfind(h.removeprefix(HUMAN)) + len(h), len(h)), default=None
    )


def _add_exact(estimate: Estimate, statistic: str, value: float) -> None:
    """Adds a figure that has no interval."""
    estimate.values[statistic] = value
    estimate.draws[statistic] = np.nan


def _figures(estimates: dict[str, Estimate]) -> Iterator[Figure]:
    for level, estimate in estimates.items():
        yield from estimate.figures(level)


def _vs_length(figure: Figure, own: dict[str, Estimate], length: dict[str, Estimate]) -> str | None:
    """Whether a correlation is stronger or weaker than that of length, whichever way each points.

    Long inputs collect more errors, which flatters length when items are pooled. So a pooled
    difference is unclear if it goes the other way within items.
    """
    name = figure.statistic
    if name not in statistics.CORRELATIONS or figure.level not in length:
        return None
    ours, theirs = (
        estimate.draws[name] * (-1 if estimate.values[name] < 0 else 1)
        for estimate in (own[figure.level], length[figure.level])
    )
    low, high = (ours - theirs).quantile([0.025, 0.975])
    if np.isnan(low):
        return None
    within = 0.0
    if figure.level == OUTPUT and ITEM in length:
        within = np.nan_to_num(abs(own[ITEM].values[KENDALL]) - abs(length[ITEM].values[KENDALL]))
    if low > 0 and within >= 0:
        return STRONGER
    return WEAKER if high < 0 and within <= 0 else UNCLEAR
