"""A metric's scores beside people's ratings of the same outputs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from backend.analysis.statistics import interval_alpha, krippendorff_alpha
from backend.workbench.table import OUTPUT_WORDS, Table
from extraction.schema import NO, YES

_TEXTS = ("output", "sentence", "output_a", "output_b", OUTPUT_WORDS)
_MOST_POINTS = 11
MOST_LABELS = 50
# Two people have no majority wherever they differ.
_LEAST_VOTERS = 3


@dataclass(frozen=True, eq=False)
class Ratings:
    """``rows`` has a row per rating: the ``metric``'s and the ``human``'s value, and what it is of.

    Its ``output`` numbers the distinct outputs. Values are numbers, unless they ``are_words``.
    Numbers that ``are_yes_no`` were written as words in the table.
    """

    rows: pd.DataFrame
    are_words: bool
    are_yes_no: bool = False

    @classmethod
    def of(
        cls,
        table: Table,
        metric: pd.Series,
        human: pd.Series,
        about: pd.DataFrame,
        notes: list[str],
    ) -> Self:
        """``about`` is what ``describe_rows`` gives. The two columns have no missing value."""
        rows = about.loc[metric.index].assign(metric=metric, human=human)
        if "system" in table:
            keys = [rows["system"], rows["text"]]
        else:
            keys = [_told_apart(table, metric, notes)]
        rows["output"] = rows.groupby([rows["item_id"], *keys]).ngroup()
        return cls(rows, metric.dtype != float)

    def shown(self, value: str | float) -> str:
        """A label or score as it is printed."""
        if isinstance(value, str):
            return value
        return (YES if value else NO) if self.are_yes_no else f"{value:g}"

    def where(self, kept: pd.Series) -> Self:
        return replace(self, rows=self.rows[kept])

    def scored_by(self, scores: pd.Series) -> Self:
        return replace(self, rows=self.rows.assign(metric=scores))

    @cached_property
    def outputs(self) -> pd.DataFrame:
        """A row per output. Numbers are averaged, and of labels the first stands."""
        grouped = self.rows.groupby("output")
        if self.are_words:
            return grouped.first()
        return grouped.first().assign(**grouped[["metric", "human", "length"]].mean())

    @cached_property
    def are_labels(self) -> bool:
        """Whether both columns use one short list of labels, or one short scale."""
        x, y = self.rows["metric"], self.rows["human"]
        values = pd.concat([x, y])
        if self.are_words:
            return bool(values.nunique() <= MOST_LABELS and set(x) & set(y))
        return not (values % 1).any() and np.ptp(values) < _MOST_POINTS and self._share_points

    @cached_property
    def are_categories(self) -> bool:
        """Whether a value is simply right or wrong: a word, or one of two numbers."""
        values = pd.concat([self.rows["metric"], self.rows["human"]])
        return self.are_words or (self.are_labels and values.nunique() <= 2)

    @property
    def _share_points(self) -> bool:
        """A yes or no and ratings from 1 to 5 do not, nor do those and ratings from 1 to 10."""
        x, y = self.rows["metric"], self.rows["human"]
        shared = len(set(x) & set(y))
        return bool(abs(x.max() - y.max()) <= 1 and shared >= min(2, x.nunique(), y.nunique()))

    @cached_property
    def share_a_scale(self) -> bool:
        """Whether the metric's values seem to be on the people's scale."""
        if self.are_labels or self.are_words:
            return self.are_labels
        x, y = self.rows["metric"], self.rows["human"]
        span = np.ptp(y)
        # People may never have used the scale's last point.
        slack = max(span / 10, 1 if self.has_whole_scores else 0)
        is_inside = x.between(y.min() - slack, y.max() + slack).all()
        is_spread = np.ptp(x) >= span / 4 and x.max() > y.min()
        return bool(is_inside and (is_spread or set(x) <= set(y)))

    @property
    def has_whole_scores(self) -> bool:
        """Whether the metric answers as a rater would: in words, or in the people's own steps."""
        x, y = self.rows["metric"], self.rows["human"]
        return self.are_words or not (x % 1).any() or set(x) <= set(y)

    @cached_property
    def majority(self) -> pd.DataFrame | None:
        """A row per output that has one commonest label, if most outputs have enough ratings."""
        if not self.are_categories or self.rows["output"].value_counts().median() < _LEAST_VOTERS:
            return None
        votes = self.rows.groupby(["output", "human"])["output"].transform("size")
        leading = self.rows[votes == votes.groupby(self.rows["output"]).transform("max")]
        leading = leading.drop_duplicates(["output", "human"]).drop_duplicates("output", keep=False)
        return leading if len(leading) else None

    @property
    def compared(self) -> int:
        """The outputs that the main figure counts, which leaves out those with a tied vote."""
        return len(self.outputs if self.majority is None else self.majority)

    @cached_property
    def shared(self) -> pd.DataFrame:
        """The ratings of the outputs that have more than one."""
        return self.rows[self.rows["output"].duplicated(keep=False)]

    def people_alpha(self) -> float:
        """Krippendorff's alpha among the people: nominal for categories, interval for numbers."""
        rows = self.shared
        if not self.are_categories:
            return interval_alpha(rows["human"], rows["output"])
        coded = rows.assign(
            code=pd.factorize(rows["human"])[0], turn=rows.groupby("output").cumcount()
        )
        by_turn = coded.pivot(index="turn", columns="output", values="code")
        return krippendorff_alpha(by_turn.to_numpy(float))


def describe_rows(table: Table, group: str | None) -> pd.DataFrame:
    """For each row of a table: its item, system, annotator and group, and its text and length.

    A text that is written on only one of an output's rows holds for the others.
    """
    rows = pd.DataFrame({name: table.texts(name) for name in ("item_id", "system", "annotator")})
    texts = pd.DataFrame({name: table.texts(name) for name in _TEXTS if name in table}, rows.index)
    text = pd.Series(["|".join(own).split() for own in texts.to_numpy()], rows.index).map(" ".join)
    text = text.where((texts != "").any(axis=1)).groupby([rows["item_id"], rows["system"]])
    return rows.assign(
        text=text.ffill().fillna(text.transform("first")).fillna(""),
        group=table.groups(group),
        length=table.lengths(),
    )


def _told_apart(table: Table, scores: pd.Series, notes: list[str]) -> pd.Series:
    """What tells an item's outputs apart in a table that names no systems.

    That is their text. Without one, different annotators' rows with the same score are taken
    for one output, and any other row is an output of its own.
    """
    cells, texts = table.cells.loc[scores.index], table.texts("output")[scores.index]
    texts += table.texts("sentence")[scores.index]
    if "annotator" in table:
        turn = scores.groupby([cells["item_id"], cells["annotator"], scores]).cumcount()
        guessed = scores.astype(str) + " " + turn.astype(str)
        words = "different annotators' rows of an item with the same score count as one output"
    else:
        guessed = pd.Series(scores.index.astype(str), scores.index)
        words = "each row counts as an output of its own"
    if (texts == "").any() and cells["item_id"].duplicated().any():
        notes.append(f"With no system or output to go by, {words}.")
    return texts.where(texts != "", guessed)


def confusion(
    human: pd.Series, metric: pd.Series, shown: Callable[[Any], str] = str
) -> pd.DataFrame:
    """The count ``n`` of each pair of a human ``label`` and the metric's ``answer``, zeros too."""
    labels = sorted({*human, *metric})
    counts = pd.crosstab(human.to_numpy(), metric.to_numpy())
    counts = counts.reindex(columns=labels, fill_value=0).rename(index=shown, columns=shown)
    return counts.rename_axis(index="label", columns="answer").stack().rename("n").reset_index()


def confusion_in_words(counts: pd.DataFrame) -> pd.DataFrame:
    """A confusion matrix to print: people's labels down, and the metric's across."""
    across = counts.pivot(index="label", columns="answer", values="n")
    across = across.loc[counts["label"].unique(), counts["answer"].unique()]
    return across.map("{:,}".format).rename_axis("People ↓  Judge →").reset_index()
