"""Reported agreement, for the Judge versus human page and the task guide."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from backend.analysis.agreement import (
    LEAST_PAPERS,
    funnel,
    funnel_steps,
    reported_values,
    summaries,
)
from backend.records.selection import Papers
from evalatlas.ui import controls, linked, phrases
from evalatlas.ui.charts import shares as charts
from evalatlas.ui.charts.strips import strips
from evalatlas.ui.charts.style import colour_of
from evalatlas.ui.figure import Figure, empty
from evalatlas.ui.frame import Page
from evalatlas.ui.tracing import Behind

_STEPS = {
    "uses_llm_judge": "Uses a judge",
    "uses_human_eval": "and human evaluation",
    "validates_judge": "and compares the two",
    "judge_agreement": "and has values on record",
}
_FAMILIES = {
    "correlation": "Correlations",
    "coefficient": "Agreement coefficients",
    "share": "Rates",
    "error": "Errors",
    "other": "Other",
}
_GROUPS = {"Criterion": "criterion", "Judge model": "judge_model", "Year": "year"}
_MOST_GROUPS = 10
_NOT_STATED, _OTHERS = "Not stated", "All others"


def validation_funnel(page: Page) -> None:
    steps, table = funnel_steps(page.papers), funnel(page.papers)
    captions = [phrases.share_of(row) for row in table.itertuples()]
    names = table["step"].map(_STEPS)
    outside = len(page.papers.naming("judge_agreement")) - len(steps["judge_agreement"][1])
    Figure(
        name="funnel",
        title="How many judges are checked against people",
        table=table if table["n"].any() else table[:0],
        drawn={
            "name": names,
            "colour": table["step"].map(colour_of),
            "caption": captions,
            "label": [f"{name}: {caption}" for name, caption in zip(names, captions, strict=True)],
        },
        chart=charts.funnel,
        behind=lambda row: Behind(steps[row.step][1], [(row.step, None)]),
        counted=steps["uses_llm_judge"][0],
        which="that have an answer on LLM judges",
        reading="Each share is of the step before. The last counts only values that a reader found:"
        " one shown in a figure is missed, and the builtin reader misses many more."
        + f" Values of {phrases.count(outside, 'paper')} that miss an earlier step are drawn"
        " below too." * bool(outside),
        smallest=table["n"].min(),
    ).show(page)


def judge_values(page: Page, papers: Papers) -> None:
    title = "How well judges agree with people"
    values = reported_values(papers, "judge_agreement")
    present = set(values["family"].unique())
    if not present:
        st.subheader(title, anchor=False)
        empty("that report how well a judge agrees with people")
        return
    with controls.row():
        families = {label: name for name, label in _FAMILIES.items() if name in present}
        family = controls.segments("Statistics", "family", families)
        by = controls.segments("By", "by", _GROUPS)
        per_paper = linked.switch(
            "One vote a paper",
            "per_paper",
            True,
            "Off, a paper with many values outweighs the others.",
        )
    values = values[values["family"] == family]
    values = values.assign(group=values[by].astype("string").fillna(_NOT_STATED))
    _values_figure(page, papers, "judge_agreement", title, values, per_paper, in_order=by == "year")


def rater_values(page: Page, papers: Papers) -> None:
    values = reported_values(papers, "human_agreement").assign(group="Among raters")
    _values_figure(
        page,
        papers,
        "human_agreement",
        "How well raters agree with each other",
        values,
        in_order=True,
    )


def _values_figure(
    page: Page,
    papers: Papers,
    field: str,
    title: str,
    values: pd.DataFrame,
    per_paper: bool = True,
    in_order: bool = False,
) -> None:
    """A panel for each statistic, so that no two share an axis."""
    if not in_order:
        values = _with_rare_groups_joined(values)
    groups = summaries(values, ["statistic", "family", "group"], per_paper)
    groups.loc[groups["group"] == _OTHERS, ["mean", "q1", "median", "q3"]] = np.nan
    totals = values.groupby("statistic")["position"].agg(["nunique", "size"])
    groups = groups.assign(
        total=-totals["nunique"].reindex(groups["statistic"]).to_numpy(int),
        last=groups["group"].isin([_NOT_STATED, _OTHERS]),
        size=0 if in_order else -groups["n_papers"],
    ).sort_values(["total", "statistic", "last", "size", "group"])
    groups = groups.drop(columns=["total", "last", "size"])
    table = pd.concat(
        [groups.assign(kind="summary"), values.assign(kind="value")], ignore_index=True
    )
    headings = {
        name: f"{name} ({phrases.count(n, 'paper')}, {phrases.count(size, 'value')})"
        for name, n, size in totals.itertuples()
    }

    def behind(row: Any) -> Behind:
        if row.kind == "value":
            found = table.loc[[row.key]]
        else:
            found = values[(values["statistic"] == row.statistic) & (values["group"] == row.group)]
        positions = np.unique(found["position"].to_numpy(int))
        return Behind(papers.where(positions), [(field, item) for item in found["item"].unique()])

    votes = "each paper's own mean" if per_paper else "all values"
    Figure(
        name=field.replace("_", "-"),
        title=title,
        table=table.drop(columns=["item", "position"]),
        drawn={
            "panel": table["statistic"].map(headings),
            "label": [*map(_summary_label, groups.itertuples()), *_value_labels(values)],
        },
        chart=partial(strips, colour=colour_of(field)),
        behind=behind,
        counted=papers.where(np.unique(values["position"].to_numpy(int))),
        which=f"that report these {phrases.count(len(values), 'value')}"
        if len(values)
        else "that report it",
        reading="Each dot is a value, and brackets give papers / values. The diamond is the mean"
        f" and the band the middle half of {votes}; under {LEAST_PAPERS} papers there are dots"
        " only. Papers differ in data, level and raters, so this is no ranking.",
    ).show(page)


def _with_rare_groups_joined(values: pd.DataFrame) -> pd.DataFrame:
    groups = values.groupby(["statistic", "group"])["position"]
    sizes = groups.nunique() + groups.size() / (len(values) + 1)  # Papers first, then values.
    ranks = sizes.groupby(level="statistic").rank(method="first", ascending=False)
    rank = values.join(ranks.rename("rank"), on=["statistic", "group"])["rank"]
    return values.assign(group=values["group"].where(rank <= _MOST_GROUPS, _OTHERS))


def _summary_label(row: Any) -> str:
    counts = f"{phrases.count(row.n_values, 'value')} from {phrases.count(row.n_papers, 'paper')}"
    spread = f"mean {row.mean:.3f}, median {row.median:.3f}, middle half {row.q1:.3f}–{row.q3:.3f}"
    return f"{row.statistic}, {row.group}: {counts}" + f", {spread}" * bool(pd.notna(row.mean))


def _value_labels(values: pd.DataFrame) -> list[str]:
    labels = values["statistic"] + " = " + values["value"].round(4).astype("string")
    for part in ("criterion", "judge_model", "dataset", "level", "paper_id"):
        labels += (", " + values[part]).fillna("")
    return list(labels.tolist())
