"""Whether a judge is swayed by an output's position or length, or is more generous than people."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from backend.analysis import statistics
from backend.analysis.statistics import LEAST, SPEARMAN, Array, Figures, Measure
from backend.workbench.table import METRIC, TIE, Table
from backend.workbench.validation.figures import OUTPUT, Bootstrap, Figure
from backend.workbench.validation.ratings import Ratings

ORDER_ACCURACY = "Accuracy in both orders"
CONSISTENT = "Same in both orders"
SAME_OR_BLANK = "Same or blank in both orders"
PICKS_FIRST = "Picks the first shown"
PICKS_LONGER = "Picks the longer"
PEOPLE_PICK_LONGER = "People pick the longer"
LENGTH_BIAS = "Length bias"
MEAN_DIFFERENCE = "Mean difference"
MEAN_ERROR = "Mean absolute error"
_ORDERS = ("_ab", "_ba")
_WINNER = rf"^(?:(?:model|output|response)_?)?(a$|b$|{TIE}(?![a-z]))"
_LEAST_READABLE = 0.9


def winners(table: Table, column: str) -> pd.Series:
    """A column of preferences as a, b or tie. Anything else is missing."""
    return table.labels(column).astype("str").str.extract(_WINNER)[0]


def has_preferences(table: Table, column: str) -> bool:
    """Whether nearly all of a column's labels name an output of a pair, or a tie."""
    if column not in table or not (found := winners(table, column).count()):
        return False
    return bool(found >= _LEAST_READABLE * table.labels(column).count())


def both_orders(table: Table) -> dict[str, tuple[str, str]]:
    """The columns NAME_ab and NAME_ba of each judge that has both, by its metric."""
    found = {}
    for stem in (
        name.removesuffix(_ORDERS[0]) for name in table.cells if name.endswith(_ORDERS[0])
    ):
        ab, ba = (stem + order for order in _ORDERS)
        if has_preferences(table, ab) and has_preferences(table, ba):
            found[METRIC + stem.removeprefix(METRIC)] = (ab, ba)
    return found


def with_verdicts(table: Table, orders: dict[str, tuple[str, str]], notes: list[str]) -> Table:
    """The table with one verdict for each judge that has only its answers in the two orders."""
    added = {}
    for metric, columns in orders.items():
        for column in columns:
            is_unread = winners(table, column).isna() & table.labels(column).notna()
            if is_unread.any():
                message = "it is not a, b or tie, so it counts as blank, like any other such cell"
                notes.append(f"{table.error(is_unread.idxmax(), column, message)}.")
        if metric not in table:
            ab, ba = (winners(table, column) for column in columns)
            added[metric] = ab.where(ab == ba, TIE).where(ab.notna() & ba.notna(), "")
    if added:
        notes.append("A judge whose answer changes with the order counts as calling a tie.")
    return replace(table, cells=table.cells.assign(**added))


def of_preferences(
    table: Table, human: str, orders: tuple[str, str], about: pd.DataFrame, bootstrap: Bootstrap
) -> Iterator[Figure]:
    """A missing answer counts as wrong and as inconsistent, and picks nothing."""
    if not has_preferences(table, human):
        return
    people = winners(table, human)
    rated = people.notna()
    truth = people[rated].to_numpy(object)
    answers = np.array([winners(table, name)[rated].fillna("") for name in orders], object)
    gap = (table.lengths("output_a") - table.lengths("output_b"))[rated].to_numpy()
    longer, first = np.select([gap > 0, gap < 0], ["a", "b"], ""), np.array([["a"], ["b"]])
    is_pick = (answers == "a") | (answers == "b")
    shares = {
        ORDER_ACCURACY: (answers == truth, np.ones_like(is_pick)),
        CONSISTENT: ((answers[0] == answers[1]) & (answers[0] != ""), np.ones_like(is_pick[0])),
        PICKS_FIRST: (answers == first, is_pick),
    }
    if (answers == "").all(axis=0).any():  # LLMBar's authors count two blanks as the same.
        shares[SAME_OR_BLANK] = (answers[0] == answers[1], np.ones_like(is_pick[0]))
    if (longer != "").any():
        shares[PICKS_LONGER] = (answers == longer, is_pick & (longer != ""))
        shares[PEOPLE_PICK_LONGER] = (truth == longer, (truth != TIE) & (longer != ""))

    def measure(rows: Array) -> Figures:
        with np.errstate(invalid="ignore"):
            return {
                name: (hits & counted)[..., rows].sum() / counted[..., rows].sum()
                for name, (hits, counted) in shares.items()
            }

    yield from bootstrap.estimate(measure, about[rated]).figures(OUTPUT)


def of_scores(ratings: Ratings, bootstrap: Bootstrap) -> Iterator[Figure]:
    """How far scores lie above people's, and the Spearman correlation of that with length.

    Scores on another scale are standardised first, and get only the correlation.
    """
    outputs = ratings.outputs
    metric, human = outputs["metric"], outputs["human"]
    if ratings.share_a_scale:
        excess = metric - human
        yield from bootstrap.estimate(_differences(excess.to_numpy()), outputs).figures(OUTPUT)
    else:
        excess = (metric - metric.mean()) / metric.std() - (human - human.mean()) / human.std()
    known = outputs.assign(excess=excess.round(9)).dropna(subset=["excess", "length"])
    if len(known) >= LEAST and metric.nunique() > 1:
        spearman = statistics.correlations(
            known["length"].to_numpy(), known["excess"].to_numpy(), [SPEARMAN]
        )
        estimate = bootstrap.estimate(lambda rows: {LENGTH_BIAS: spearman(rows)[SPEARMAN]}, known)
        yield from estimate.figures(OUTPUT)


def _differences(excess: Array) -> Measure:
    return lambda rows: {MEAN_DIFFERENCE: excess[rows].mean(), MEAN_ERROR: abs(excess[rows]).mean()}
