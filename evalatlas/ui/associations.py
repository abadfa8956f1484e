"""The views of the Associations page."""

from functools import partial

import streamlit as st

from backend.analysis.associations import (
    STATED_PAIRS,
    method_leanings,
    most_stated,
    pairable,
    spearman,
    stated_pairs,
)
from backend.analysis.shares import is_criteria, population
from evalatlas.ui import controls, linked, phrases, text
from evalatlas.ui.charts.count_grid import count_grid
from evalatlas.ui.charts.scatter import scatter
from evalatlas.ui.downloads import downloads
from evalatlas.ui.figure import Figure
from evalatlas.ui.frame import Page
from evalatlas.ui.heatmaps import CO_USE, Heatmap
from evalatlas.ui.tracing import Behind, with_all
from extraction.schema import StatedPair

_METHODS = ("uses_human_eval", "uses_llm_judge")
# The study plots the metrics that are in more than ten papers.
_STUDY_MINIMUM, _SMALL, _MOST_DOTS = 11, 200, 300
_MOST_ROWS = 18
_MOST_COLUMNS = 18


def criteria_sides(suffix: str = "") -> dict[str, str]:
    return {"LLM judges": f"judge_criteria{suffix}", "People": f"human_criteria{suffix}"}


def _adjusted() -> bool:
    return linked.switch(
        "Adjust for task",
        "adjusted",
        help_text="Draw the Mantel-Haenszel LR, which compares only papers on the same tasks.",
    )


def _minimum() -> int | None:
    return linked.number("Papers a term needs", "min_papers", placeholder="Automatic", width=170)


def metrics_and_criteria(page: Page) -> None:
    st.markdown(CO_USE)
    with controls.row():
        suffix = controls.segments("Criteria", "criteria", {"Everyday names": "", "QCET": "_qcet"})
        minimum, adjusted = _minimum(), _adjusted()
    Heatmap(
        name="metrics-and-criteria",
        title="Metrics, and the criteria that judges and people assess",
        papers=page.papers,
        field="metrics",
        sides=criteria_sides(suffix),
        minimum=minimum,
        adjusted=adjusted,
    ).show(page)


def said_to_measure(page: Page) -> None:
    st.markdown(
        "What papers say that a metric measures, as in “we use Distinct to measure diversity”. It"
        " is the authors' claim, and no test of the metric."
    )
    papers, table = page.papers.naming(STATED_PAIRS), stated_pairs(page.papers)
    rows = most_stated(table, "metric", _MOST_ROWS)
    cells = table[table["metric"].isin(rows)]
    columns = most_stated(cells, "criterion", _MOST_COLUMNS)
    cells = cells[cells["criterion"].isin(columns)]
    Figure(
        name="stated-pairs",
        title="Metrics, and what papers say they measure",
        table=cells,
        drawn={
            "label": [
                f"{r.metric} is said to measure {r.criterion} in {r.n_stated:,} of the"
                f" {phrases.count(r.n_metric, 'paper')} with that metric."
                for r in cells.itertuples()
            ]
        },
        chart=partial(count_grid, rows=rows, columns=columns),
        behind=lambda row: with_all(
            papers, (STATED_PAIRS, StatedPair(row.metric, row.criterion).encode())
        ),
        counted=papers,
        which="that say what a metric measures",
        reading=f"Each number counts papers. Shows the most stated metrics and criteria:"
        f" {len(cells):,} of {phrases.count(len(table), 'pair')}.",
    ).show(page)
    if len(table):
        downloads("all-stated-pairs", "Every pair", table.copy)


def judge_or_human(page: Page) -> None:
    st.markdown(
        "Each dot is a metric. Its likelihood ratios (LR) say how many times likelier it is in"
        " papers with human evaluation, or with a judge, than in those without. That is co-use,"
        " not validity."
    )
    papers = population(page.papers, *_METHODS, "metrics")
    if others := len(papers) - len(papers.naming("is_nlg")):
        text.note(
            f"{others:,} of these papers generate no text, which raises every LR. Choose Generation"
            " papers only in the sidebar to leave them out."
        )
    with controls.row():
        minimum, column = _minimum(), "lr_task" if _adjusted() else "lr"
    crowded = papers.counts("metrics").iloc[_MOST_DOTS : _MOST_DOTS + 1] + 1
    minimum = minimum or int(max([_STUDY_MINIMUM if len(papers) >= _SMALL else 1, *crowded]))
    table = method_leanings(papers, minimum)
    drawn = table[f"human_{column}"].notna() & table[f"judge_{column}"].notna()
    result = spearman(table[f"human_{column}"], table[f"judge_{column}"])
    correlation = (
        f"Spearman ρ between the two LRs is {result[0]:.3f} (p = {result[1]:.2g}, {result[2]:,}"
        " metrics)."
        if result
        else "Too few metrics differ for a Spearman correlation."
    )
    Figure(
        name="judge-or-human",
        title="Which metrics go with judges, and which with people",
        table=table if drawn.any() else table[:0],
        drawn={
            "label": [
                f"{r.metric}: {r.n_metric:,} of {r.n:,} papers. In {r.human_n_both:,} of"
                f" {r.human_n_a:,} with human evaluation: {phrases.ratio(r, 'human_')} In"
                f" {r.judge_n_both:,} of {r.judge_n_a:,} with a judge:"
                f" {phrases.ratio(r, 'judge_')}"
                for r in table.itertuples()
            ]
        },
        chart=partial(scatter, column=column),
        behind=lambda row: Behind(
            papers.having("metrics", row.metric),
            [("metrics", row.metric), *((m, None) for m in _METHODS)],
        ),
        counted=papers,
        smallest=table[["human_n_a", "judge_n_a"]].min(axis=None),
        which="that have an answer on metrics, judges and human evaluation",
        reading=f"{correlation} Shows metrics in {minimum:,} or more papers, sized by their"
        " number. A colour needs q < 0.05 and an interval above 1. A diamond is off the scale,"
        " such as an LR of 0."
        + f" {(~drawn).sum()} with no papers to compare are only in the data."
        * (not drawn.all()),
    ).show(page)


def any_pair(page: Page) -> None:
    st.markdown(CO_USE)
    fields = pairable(page.view.questionnaire)
    with controls.row():
        first = controls.field("Rows", "rows", fields, "tasks")
        second = controls.field("Columns", "columns", fields, "metrics")
        minimum = _minimum()
        adjusted = "tasks" not in (first, second) and _adjusted()
    with controls.row():
        rows = controls.terms(
            "Row terms", "a", page.papers.commonest(first), "The commonest and firmest"
        )
        columns = controls.terms(
            "Column terms", "b", page.papers.commonest(second), "The commonest and firmest"
        )
    everyone = (is_criteria(first) or is_criteria(second)) and linked.switch(
        "Also count papers that name no criterion", "among_all"
    )
    Heatmap(
        name="pairs",
        title=f"{phrases.label(first)} by {phrases.label(second)}",
        papers=page.papers,
        field=first,
        sides={"": second},
        among="all" if everyone else "default",
        minimum=minimum,
        adjusted=adjusted,
        rows=rows,
        columns=columns,
    ).show(page)


VIEWS = {
    "Metrics and criteria": metrics_and_criteria,
    "Stated pairs": said_to_measure,
    "Judge or human": judge_or_human,
    "Any pair": any_pair,
}
