"""The Judge versus human page. The task guide shows its reported values too."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from evalatlas import Selection, figures
from evalatlas.ui.charts import shares as charts
from evalatlas.ui.charts.strips import strips
from evalatlas.ui.charts.style import colour_of
from evalatlas.ui.components import captions, controls, url_widgets
from evalatlas.ui.components.figure import empty, show_figure
from evalatlas.ui.components.frame import Page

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
_GROUPS: dict[str, Any] = {"Criterion": "criterion", "Judge model": "judge_model", "Year": "year"}


def show(page: Page) -> None:
    _funnel(page)
    judge_values(page.papers)


def _funnel(page: Page) -> None:
    figure = figures.funnel(page.papers)
    shares = [captions.share_of(row) for row in figure.table.itertuples()]
    names = figure.table["step"].map(_STEPS)
    show_figure(
        figure,
        name="funnel",
        title="How many judges are checked against people",
        drawn={
            "name": names,
            "colour": figure.table["step"].map(colour_of),
            "caption": shares,
            "label": [f"{name}: {caption}" for name, caption in zip(names, shares, strict=True)],
        },
        chart=charts.funnel,
        which="that have an answer on LLM judges",
        reading=captions.sentences(
            "Each share is of the step before. The last counts only values that a reader found:"
            " one shown in a figure is missed, and the builtin reader misses many more.",
            figure.outside > 0
            and f"Values of {captions.count(figure.outside, 'paper')} that miss an earlier step are"
            " drawn below too.",
        ),
    )


def judge_values(papers: Selection) -> None:
    title = "How well judges agree with people"
    if not (present := figures.statistic_families(papers)):
        st.subheader(title, anchor=False)
        empty("that report how well a judge agrees with people")
        return
    with controls.row():
        family = controls.segments("Statistics", "family", {_FAMILIES[f]: f for f in present})
        by = controls.segments("By", "by", _GROUPS)
        per_paper = url_widgets.switch(
            "One vote per paper",
            "per_paper",
            True,
            "Off, a paper with many values outweighs the others.",
        )
    figure = figures.judge_agreement(papers, family, by, per_paper=per_paper)
    _show(figure, "judge_agreement", title, per_paper)


def rater_values(papers: Selection) -> None:
    title = "How well raters agree with each other"
    _show(figures.rater_agreement(papers), "human_agreement", title, per_paper=True)


def _show(figure: figures.Values, field: str, title: str, per_paper: bool) -> None:
    """Draws a panel for each statistic, so that no two share an axis."""
    groups, values = (figure.table[figure.table["kind"] == kind] for kind in ("summary", "value"))
    headings = {
        name: f"{name} ({captions.count(n, 'paper')}, {captions.count(size, 'value')})"
        for name, n, size in figure.totals.itertuples()
    }
    votes = "each paper's own mean" if per_paper else "all values"
    reported = f"these {captions.count(len(values), 'value')}" if len(values) else "it"
    show_figure(
        figure,
        name=field.replace("_", "-"),
        title=title,
        drawn={
            "panel": figure.table["statistic"].map(headings),
            "label": [*map(_summary_label, groups.itertuples()), *_value_labels(values)],
        },
        chart=partial(strips, colour=colour_of(field)),
        which=f"that report {reported}",
        reading="Each dot is a value, and brackets give papers / values. The diamond is the mean"
        f" and the band the middle half of {votes}; under {figures.LEAST_PAPERS} papers there are"
        " dots only. Papers differ in data, level and raters, so this is no ranking.",
    )


def _summary_label(row: Any) -> str:
    counts = f"{captions.count(row.n_values, 'value')} from {captions.count(row.n_papers, 'paper')}"
    spread = f"mean {row.mean:.3f}, median {row.median:.3f}, middle half {row.q1:.3f}–{row.q3:.3f}"
    label = f"{row.statistic}, {row.group}: {counts}"
    return label if pd.isna(row.mean) else f"{label}, {spread}"


def _value_labels(values: pd.DataFrame) -> list[str]:
    labels = values["statistic"] + " = " + values["value"].round(4).astype("string")
    for part in ("criterion", "judge_model", "dataset", "level", "paper_id"):
        labels += (", " + values[part]).fillna("")
    return list(labels.tolist())
