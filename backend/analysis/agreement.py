"""The values that papers report for agreement, between a judge and people or among people."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from backend.analysis.shares import with_share
from backend.records.selection import Papers
from extraction.agreement import ReportedValue, family_of, in_range, statistic_named

# With fewer papers, a group gets no mean or quartiles.
LEAST_PAPERS = 5
FUNNEL = ("uses_llm_judge", "uses_human_eval", "validates_judge")
FAMILIES = ("correlation", "coefficient", "share", "error", "other")
_NOT_STATED = "Not stated"
_OTHERS = "All others"
ALL_VALUES = "All values"
_MOST_GROUPS = 10
_PARTS = ("statistic", "criterion", "judge_model", "value", "dataset", "level", "family")
_STATED = re.compile(r"(.+?) ?= ?(-?\d*\.?\d+)")
# A page asks for the same selection's values several times.
_VALUES: WeakKeyDictionary[Papers, dict[str, pd.DataFrame]] = WeakKeyDictionary()


def judge_agreement(papers: Papers, confidences: Mapping[tuple[str, str], float]) -> pd.DataFrame:
    """The judge-agreement table. ``confidences`` are by paper and item."""
    values = reported_values(papers, "judge_agreement")
    own = list(map(confidences.get, zip(values["paper_id"], values["item"], strict=True)))
    return values[["paper_id", *_PARTS]].assign(confidence=pd.array(own, "Float64"))


def reported_values(papers: Papers, field: str) -> pd.DataFrame:
    """A table of the field's values, one per row.

    ``item`` is the value as the record has it, and ``position`` is its paper's index in ``papers``.
    """
    known = _VALUES.setdefault(papers, {})
    if field not in known:
        known[field] = _reported_values(papers, field)
    return known[field].copy()


def _reported_values(papers: Papers, field: str) -> pd.DataFrame:
    names, matrix = papers.terms(field)
    entries = matrix.tocoo()
    positions, items = (np.repeat(axis, entries.data) for axis in entries.coords)
    used, items = np.unique(items, return_inverse=True)
    parse: Callable[[str], Any] = _judged if field == "judge_agreement" else _among_people
    table = pd.DataFrame([(*parse(n), n) for n in names[used]], columns=[*_PARTS, "item"])
    table = table.astype(dict.fromkeys(table, "string") | {"value": "Float64"}).take(items)
    about = papers.where(positions).frame("paper_id", "year").reset_index(drop=True)
    table = pd.concat([about, table.reset_index(drop=True)], axis=1).assign(position=positions)
    return table[table["value"].notna()].reset_index(drop=True)


@lru_cache(maxsize=100_000)
def _judged(item: str) -> tuple[Any, ...]:
    return _parts(ReportedValue.model_validate_json(item))


@lru_cache(maxsize=100_000)
def _among_people(item: str) -> tuple[Any, ...]:
    """Parses a value such as "Fleiss' κ = 0.54" into its parts, all None for any other text."""
    stated = _STATED.fullmatch(item)
    statistic = statistic_named(stated[1]) if stated else None
    if not (stated and statistic and in_range(statistic.name, float(stated[2]))):
        return (None,) * len(_PARTS)
    return _parts(ReportedValue(statistic=statistic.name, value=float(stated[2])))


def _parts(reported: ReportedValue) -> tuple[Any, ...]:
    return (*(getattr(reported, part) for part in _PARTS[:-1]), family_of(reported.statistic))


def summaries(values: pd.DataFrame, by: list[str], per_paper: bool = True) -> pd.DataFrame:
    """Counts, mean and quartiles of each group.

    ``per_paper`` first averages each paper's values.
    """
    numbers, papers = values["value"].to_numpy(float), values["position"].to_numpy()
    rows = []
    # With so few groups, a loop is faster than pandas' grouped quantiles.
    for key, own in sorted(values.groupby(by).indices.items()):
        _, paper_of, sizes = np.unique(papers[own], return_inverse=True, return_counts=True)
        votes = np.bincount(paper_of, numbers[own]) / sizes if per_paper else numbers[own]
        spread = [votes.mean(), *np.quantile(votes, [0.25, 0.5, 0.75])]
        shown = spread if len(sizes) >= LEAST_PAPERS else [np.nan] * len(spread)
        rows.append([*(key if len(by) > 1 else [key]), len(sizes), len(own), *shown])
    table = pd.DataFrame(rows, columns=[*by, "n_papers", "n_values", "mean", "q1", "median", "q3"])
    return table.astype(values.dtypes[by].to_dict())


def grouped(values: pd.DataFrame, by: str) -> pd.DataFrame:
    """The values with a ``group`` column taken from ``by``.

    Unless it is the year, each statistic's groups with too few papers for a mean are pooled.
    """
    if by == "statistic":
        return values.assign(group=ALL_VALUES)
    values = values.assign(group=values[by].astype("string").fillna(_NOT_STATED))
    if by == "year":
        return values
    groups = values.groupby(["statistic", "group"])["position"]
    sizes = groups.nunique() + groups.size() / (len(values) + 1)  # Papers first, then values.
    ranks = sizes.groupby(level="statistic").rank(method="first", ascending=False)
    is_kept = ((ranks <= _MOST_GROUPS) & (sizes >= LEAST_PAPERS)).rename("is_kept")
    kept = values.join(is_kept, on=["statistic", "group"])["is_kept"].astype(bool)
    is_alone = values["group"].mask(kept).groupby(values["statistic"]).transform("nunique") == 1
    return values.assign(group=values["group"].where(kept | is_alone, _OTHERS))


def totals(values: pd.DataFrame) -> pd.DataFrame:
    """The numbers of papers and values, by statistic."""
    return values.groupby("statistic")["position"].agg(n_papers="nunique", n_values="size")


def ordered_summaries(values: pd.DataFrame, per_paper: bool, in_order: bool) -> pd.DataFrame:
    """Each group's summary, commonest statistic first. Groups go by name if ``in_order``."""
    groups = summaries(values, ["statistic", "family", "group"], per_paper)
    groups = groups.assign(
        total=-totals(values)["n_papers"].reindex(groups["statistic"]).to_numpy(int),
        last=groups["group"].map({_NOT_STATED: 1, _OTHERS: 2}).fillna(0),
        size=0 if in_order else -groups["n_papers"],
    ).sort_values(["total", "statistic", "last", "size", "group"])
    return groups.drop(columns=["total", "last", "size"])


def funnel_steps(papers: Papers) -> dict[str, tuple[Papers, Papers]]:
    """For each step: the papers of the step before that answered it, and those that pass."""
    steps = {}
    for field in FUNNEL:
        asked = papers.answered(field)
        papers = asked.naming(field)
        steps[field] = (asked, papers)
    return steps


def funnel(papers: Papers) -> pd.DataFrame:
    rows = [(step, *map(len, sets)) for step, sets in funnel_steps(papers).items()]
    return with_share(pd.DataFrame(rows, columns=["step", "n", "n_yes"]))
