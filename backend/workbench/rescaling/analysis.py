"""What rescaling changed: the spread within labels, their order, and annotators' agreement."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from backend.workbench.outcome import Outcome, Part, figure
from backend.workbench.rescaling.scores import FALLBACK, RULE, SCORE, SOURCE, STATIC
from backend.workbench.table import label_of
from backend.workbench.validating.statistics import tau_b


def analyse(
    scored: pd.DataFrame, failures: Sequence[str] = (), earlier: Sequence[str] = ()
) -> Outcome:
    """``earlier`` has the notes so far."""
    sources, notes = scored[SOURCE].value_counts(), [*earlier]
    if fallbacks := sources.get(FALLBACK):
        notes.append(
            f"Rows with no usable score keep their static one, marked fallback: {fallbacks:,}."
        )
    if settled := sources.get(RULE):
        notes.append(
            f"Rows with the best label that are also correct get 100 by rule: {settled:,}."
        )
    summary = [_spread(scored), _order(scored), _agreement(scored), _beside_static(scored)]
    return Outcome(scored.reset_index(drop=True), summary, notes, [*failures])


def labels(scored: pd.DataFrame) -> pd.Series:
    return scored["label"].astype(str).map(label_of)


def _spread(scored: pd.DataFrame) -> Part:
    rows = [
        {
            "Label": label,
            "n": f"{len(part):,}",
            "Static": f"{-negated:g}",
            **{
                name: figure(part[SCORE].agg(how), 1)
                for name, how in (("Mean", "mean"), ("SD", "std"))
            },
            "Median": f"{part[SCORE].median():g}",
            "Range": f"{part[SCORE].min():g} to {part[SCORE].max():g}",
            "Fallbacks": f"{(part[SOURCE] == FALLBACK).sum():,}",
        }
        for (negated, label), part in scored.groupby([-scored[STATIC], labels(scored)])
    ]
    return Part("Scores within each label", table=pd.DataFrame(rows))


def violations(scored: pd.DataFrame) -> tuple[int, int]:
    """Of the pairs with different labels, those whose better label has the lower score; and all."""
    groups = [np.sort(part.to_numpy()) for _, part in scored.groupby(STATIC)[SCORE]]
    pairs = list(combinations(groups, 2))
    crossed = sum(int(np.searchsorted(better, worse).sum()) for worse, better in pairs)
    return crossed, sum(len(worse) * len(better) for worse, better in pairs)


def _order(scored: pd.DataFrame) -> Part:
    counts = {"Any two judgments": violations(scored)}
    if "annotator" in scored:
        own = [violations(part) for _, part in scored.groupby("annotator")]
        counts["One annotator's own"] = (sum(n for n, _ in own), sum(n for _, n in own))
    rows = [
        (name, f"{pairs:,}", f"{crossed:,}", f"{crossed / pairs:.1%}" if pairs else "–")
        for name, (crossed, pairs) in counts.items()
    ]
    text = "A violation is a pair in which the better label got the lower score."
    return Part(
        "Order", text, pd.DataFrame(rows, columns=["Among", "Pairs", "Violations", "Share"])
    )


def _pairs(scored: pd.DataFrame) -> Iterator[tuple[float, float, int]]:
    keys = [column for column in ("item_id", "system") if column in scored]
    rated = scored.dropna(subset="annotator")[[*keys, "annotator", STATIC, SCORE]]
    joined = rated.merge(rated, on=keys)
    joined = joined[joined["annotator_x"] < joined["annotator_y"]]
    for _, both in joined.groupby(["annotator_x", "annotator_y"]):
        before, after = (tau_b(both[f"{c}_x"], both[f"{c}_y"]) for c in (STATIC, SCORE))
        yield before, after, len(both)


def _agreement(scored: pd.DataFrame) -> Part:
    heading = "Agreement between annotators"
    pairs = pd.DataFrame(_pairs(scored) if "annotator" in scored else []).dropna()
    if not len(pairs):
        return Part(
            heading, "This needs a column annotator, and two people who share several items."
        )
    before, after = map(figure, pairs[[0, 1]].mean())
    text = (
        f"Kendall τ-b, averaged over the pairs of annotators ({len(pairs):,}). A pair shares"
        f" {pairs[2].min():,} to {pairs[2].max():,} judgments, and each pair counts the same."
    )
    return Part(heading, text, pd.DataFrame({"Labels": [before], "Rescaled": [after]}))


def _beside_static(scored: pd.DataFrame) -> Part:
    is_middle = scored[STATIC].between(scored[STATIC].min(), scored[STATIC].max(), "neither")
    rows = [
        (
            name,
            f"{len(part):,}",
            figure(tau_b(part[STATIC], part[SCORE])),
            figure((part[STATIC] - part[SCORE]).abs().mean(), 2),
        )
        for name, part in (("All", scored), ("Middle", scored[is_middle]))
        if len(part)
    ]
    table = pd.DataFrame(rows, columns=["Labels", "n", "Kendall τ-b", "Mean difference"])
    return Part("Beside the static scores", "The outer labels leave little to rescale.", table)
