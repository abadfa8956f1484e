"""The charts of a workbench tool's result."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from backend.analysis.statistics import KAPPA, KENDALL
from backend.workbench import rescaling
from backend.workbench.outcome import Outcome, format_estimate
from backend.workbench.rubrics import probes
from backend.workbench.rubrics.grading import RubricOutcome
from backend.workbench.rubrics.revision import ORIGINAL, Revision
from backend.workbench.rubrics.rubric import TOTAL, Criterion, Rubric
from backend.workbench.table import HUMAN, PARENT, word_counts
from backend.workbench.training.run import Training
from backend.workbench.validation import alt_test, bias, verdicts
from backend.workbench.validation.figures import (
    BASELINES,
    ITEM,
    MAJORITY,
    OUTPUT,
    SYSTEM,
    shown_name,
)
from backend.workbench.validation.report import Validation
from evalatlas.plots.drawing import Drawing
from evalatlas.plots.marks import results as marks
from evalatlas.plots.marks.style import Chart

_MOST_PANELS = 16
_MOST_NAMES = 40
_INTERVALS = "Lines are 95% intervals."


def of_outcome(outcome: Outcome) -> list[Drawing]:
    """The charts that a result of the workbench has. It may have none."""
    if isinstance(outcome, Training):
        return of_outcome(outcome.validation) if outcome.validation else []
    drawn: list[Drawing] = []
    if isinstance(outcome, Validation):
        drawn = [_agreement(outcome), _alt_test(outcome), _biases(outcome), _confusions(outcome)]
    elif isinstance(outcome, RubricOutcome):
        drawn = [_scores(outcome), _confusion_drawing(outcome.confusion), *_pair_matrices(outcome)]
    elif isinstance(outcome, Revision):
        drawn = [_lengths(outcome.table)]
    elif {rescaling.SCORE, rescaling.STATIC, rescaling.SOURCE} <= set(outcome.table):
        chart = marks.score_counts(rescaling.score_counts(outcome.table))
        drawn = [
            _drawing("rescaled", "Each label's scores", "A larger dot is more rows.", {"": chart})
        ]
    return [drawing for drawing in drawn if drawing.panels]


def _drawing(name: str, title: str, caption: str, panels: dict[str, Chart]) -> Drawing:
    if len(panels) > _MOST_PANELS:
        caption += f" These are the first {_MOST_PANELS} of {len(panels)} panels."
    shown = dict(list(panels.items())[:_MOST_PANELS])
    return Drawing(name, title, caption, shown, 2 if len(shown) > 1 else 1)


def _dots(names: pd.Series, figures: pd.DataFrame, is_baseline: object = False) -> pd.DataFrame:
    numbers = figures[["value", "low", "high"]].astype(float)
    words = [format_estimate(value, low, high, 2) for value, low, high in numbers.to_numpy()]
    names = pd.Series(names.to_numpy(), numbers.index, dtype="str")
    return numbers.assign(name=names, label=names + ": " + words, is_baseline=is_baseline)


def _metric_dots(figures: pd.DataFrame) -> pd.DataFrame:
    is_baseline = figures["metric"].isin(BASELINES)
    names = figures["metric"].map(shown_name)
    names = names.mask(names.duplicated(keep=False), names + ", n = " + figures["n"].astype(str))
    return _dots(names, figures, is_baseline)


def _by_human(validation: Validation) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each human column's figures, with the start of its panels' headings."""
    figures = validation.shown.dropna(subset="value")
    for human, own in figures.groupby("human", sort=False):
        yield f"{str(human).removeprefix(HUMAN)}: ", own


def _agreement(validation: Validation) -> Drawing:
    drawn = validation.shown[validation.shown["statistic"].isin([KAPPA, KENDALL])]
    drawn = drawn[drawn["level"] != SYSTEM]
    panels, ends = {}, (min(0, drawn[["value", "low"]].min(axis=None)), 1)
    for opening, own in _by_human(validation):
        decided = validation.verdicts[validation.verdicts["human"] == own["human"].iloc[0]]
        labelled = decided.loc[decided["statistic"] == KAPPA, "metric"]
        kappas = own[(own["statistic"] == KAPPA) & own["metric"].isin(labelled)]
        taus = own[(own["statistic"] == KENDALL) & ~own["metric"].isin(labelled)]
        if taus["metric"].isin(BASELINES).all():
            taus = taus[:0]
        level = MAJORITY if (kappas["level"] == MAJORITY).any() else OUTPUT
        for heading, figures, title in (
            ("over all outputs", taus[taus["level"] == OUTPUT], "Kendall τ-b"),
            ("within items", taus[taus["level"] == ITEM], "Kendall τ-b"),
            ("as labels", kappas[kappas["level"] == level], KAPPA),
        ):
            if len(figures):
                bar = verdicts.GOOD[figures["statistic"].iloc[0]]
                panels[opening + heading] = marks.estimates(_metric_dots(figures), title, ends, bar)
    caption = (
        f"0 is chance, and 1 perfect. The dashed line is the bar of good agreement. {_INTERVALS}"
    )
    return _drawing("agreement", "Agreement with people", caption, panels)


def _alt_test(validation: Validation) -> Drawing:
    panels = {}
    for opening, own in _by_human(validation):
        for statistic, title, bar in (
            (alt_test.WINNING_RATE, "Share of annotators that it could replace", alt_test.PASS),
            (alt_test.ADVANTAGE, "How often it is as near the others", None),
        ):
            if len(figures := own[own["statistic"] == statistic]):
                heading = opening + statistic.removeprefix("Alt-test ")
                panels[heading] = marks.estimates(_metric_dots(figures), title, (0, 1), bar)
    caption = "A judge passes from the dashed line on. Ties count for the judge in its advantage."
    return _drawing("alt-test", "The alt-test", caption, panels)


def _biases(validation: Validation) -> Drawing:
    panels = {}
    for opening, own in _by_human(validation):
        people = own.loc[own["statistic"] == bias.PEOPLE_PICK_LONGER, "value"].mean()
        for statistic, title, ends, neutral in (
            (bias.PICKS_FIRST, "Share of picks", (0, 1), 0.5),
            (bias.PICKS_LONGER, "Share of picks; the line is the people's", (0, 1), people),
            (bias.LENGTH_BIAS, "← favours shorter | favours longer →", (-1, 1), 0),
        ):
            if len(figures := own[own["statistic"] == statistic]):
                mark = None if np.isnan(neutral) else neutral
                panels[opening + statistic.lower()] = marks.estimates(
                    _metric_dots(figures), title, ends, mark
                )
    caption = f"A judge without the bias lies on the dashed line. {_INTERVALS}"
    return _drawing("bias", "Bias", caption, panels)


def _confusions(validation: Validation) -> Drawing:
    pairs = validation.confusion.groupby(["human", "metric"], sort=False)
    return _confusion_drawing(
        {
            f"{human.removeprefix(HUMAN)}: {shown_name(metric)} ({own['basis'].iloc[0]})": own
            for (human, metric), own in pairs
        }
    )


def _confusion_drawing(matrices: dict[str, pd.DataFrame]) -> Drawing:
    panels = {}
    for heading, counts in matrices.items():
        text = counts["n"].map("{:,}".format)
        cells = pd.DataFrame(
            {
                "row": counts["label"],
                "column": counts["answer"],
                "share": counts["n"] / counts.groupby("label")["n"].transform("sum"),
                "text": text,
                "label": "People: "
                + counts["label"]
                + ". Judge: "
                + counts["answer"]
                + ". "
                + text,
            }
        )
        panels[heading] = marks.matrix(cells, ("People", "Judge"))
    caption = "A cell is shaded by its share of its row. A good judge is dark on the diagonal only."
    return _drawing("confusion", "Confusion matrix", caption, panels)


def _means(values: pd.Series, names: pd.Series) -> pd.DataFrame:
    """Each name's mean with its t interval, which needs five values."""
    own = (
        values.astype(float)
        .groupby(names, sort=False)
        .agg(["mean", "sem", "count"])
        .dropna(subset="mean")
    )
    reach = (own["sem"] * stats.t.ppf(0.975, own["count"] - 1)).where(own["count"] >= 5)
    figures = pd.DataFrame(
        {"value": own["mean"], "low": own["mean"] - reach, "high": own["mean"] + reach}
    )
    counted = own.index.astype(str) + " (n = " + own["count"].map("{:,}".format) + ")"
    return _dots(counted, figures).reset_index(drop=True)


def _scores(outcome: RubricOutcome) -> Drawing:
    table, panels = outcome.table, {}
    item = PARENT if PARENT in table else "item_id"
    keys = [table[name].fillna("") for name in (item, "system", "output") if name in table]
    caption = "Lines are 95% t intervals over a system's outputs, where it has five or more."
    cut = ""
    for name, column in outcome.scores.items():
        if "system" in table and table[column].dtype.kind in "iuf" and table[column].count():
            # An output counts once, however many ratings or sentences it has.
            scores = table[column].astype(float).groupby(keys, sort=False).mean()
            systems = scores.index.get_level_values("system").to_series(index=scores.index)
            dots, ends = _means(scores, systems), _ends(outcome.rubric, name)
            if ends:
                dots[["low", "high"]] = dots[["low", "high"]].clip(*ends)
            if len(dots) > _MOST_NAMES:
                cut = f" Only the table's first {_MOST_NAMES} systems are drawn."
            panels[name] = marks.estimates(dots[:_MOST_NAMES], "Mean score", ends or (0, 0))
    return _drawing("scores", "Each system's mean score", caption + cut, panels)


def _ends(rubric: Rubric, name: str) -> tuple[float, float] | None:
    """The lowest and highest score that an output can get, where the rubric bounds them."""
    if name == TOTAL:
        parts = [_ends(rubric, part) for part in rubric.criteria]
        if None in parts:
            return None
        low, high = pd.DataFrame(parts).agg(rubric.total)
        return low, high
    criterion = rubric.criteria[name]
    if criterion.answer == "spans" or (criterion.unit != "output" and criterion.aggregate == "sum"):
        return None
    return _score_range(criterion) if criterion.has_scores else None


def _score_range(criterion: Criterion) -> tuple[float, float]:
    scores = [score for score in criterion.choices.values() if score is not None]
    return min(scores), max(scores)


def _pair_matrices(outcome: RubricOutcome) -> Iterator[Drawing]:
    for name, pairs in outcome.pairs.items():
        means = probes.by_label(pairs)
        ends = (0, 1) if pairs["is_odds"].all() else _score_range(outcome.rubric.criteria[name])
        panels = {"Mean of each two labels": _pair_matrix(means, "label_a", "label_b", ends)}
        named = pairs.assign(
            **{side: pairs[f"label_{side}"] + ": " + pairs[f"item_{side}"] for side in "ab"}
        )
        both = pd.concat([named, named.rename(columns={"a": "b", "b": "a"})], ignore_index=True)
        if both["a"].nunique() <= _MOST_NAMES:
            panels["Each two texts"] = _pair_matrix(both.sort_values(["a", "b"]), "a", "b", ends)
        caption = (
            "Darker is more alike, and a blank pair was not asked. A model that tells the labels"
            " apart is darkest on the diagonal."
        )
        yield Drawing(f"matrix-{name}", "Same or different", caption, panels, 1)


def _pair_matrix(scores: pd.DataFrame, down: str, across: str, ends: tuple[float, float]) -> Chart:
    low, high = ends
    text = scores["score"].map("{:.2f}".format)
    cells = pd.DataFrame(
        {
            "row": scores[down],
            "column": scores[across],
            "share": (scores["score"] - low) / ((high - low) or 1),
            "text": text,
            "label": scores[down] + " and " + scores[across] + ": " + text,
        }
    )
    return marks.matrix(cells, ("", ""))


def _lengths(steps: pd.DataFrame) -> Drawing:
    steps = steps.dropna(subset="output").drop_duplicates(["item_id", "system", "output"])
    names = steps["step"].astype(str) + " " + steps["criterion"].fillna(ORIGINAL)
    dots = _means(word_counts(steps["output"].astype("str")), names)
    panels = {"": marks.estimates(dots, "Mean words", (0, 0))} if len(dots) else {}
    caption = "Length is no measure of quality. Lines are 95% t intervals, from five outputs on."
    return _drawing("lengths", "Length at each step", caption, panels)
