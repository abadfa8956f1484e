"""The Associations page. The task guide shows its heatmap too."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from evalatlas import figures, schema
from evalatlas.schema import field_label, term_label
from evalatlas.ui.charts.associations import count_grid, heatmap, scatter
from evalatlas.ui.components import captions, controls, downloads, text, url_widgets
from evalatlas.ui.components.figure import empty, show_figure
from evalatlas.ui.components.frame import Page

_KEY = (
    "Red means that two terms share more papers than usual, and blue fewer. A faint cell may be"
    " chance. Being used together does not mean that one measures the other."
)
_METHOD = (
    "The colour is the likelihood ratio (LR): how many times likelier the column's term is in"
    " papers with the row's term than in those without. Similar rows and columns are placed side by"
    " side. A cell is faint where q ≥ 0.05. 0 means that no paper has both, and a blank that no"
    " paper on that side has the term."
)
_SIDES_KEY = "LLM judges' criteria are on the left, and people's on the right."
_TASK_KEY = "A dashed link mostly disappears within a task."
_TASK_METHOD = (
    "A cell is dashed if at least half of the log LR goes when only papers on the same tasks are"
    " compared."
)
_HEADINGS = {
    "side": "Side", "row": "Row", "column": "Column", "n_both": "Both", "n_a": "With row",
    "n_b": "With column", "n": "Papers", "lr": "LR", "lr_task": "Task-adjusted LR",
    "task_explains": "Task explains", "lr_low": "LR from", "lr_high": "LR to", "g2": "G²", "q": "q",
    "lr_task_low": "Adjusted from", "lr_task_high": "Adjusted to", "smoothed": "Zero smoothed",
}  # fmt: skip


def _adjusted() -> bool:
    return url_widgets.switch(
        "Compare within tasks",
        "adjusted",
        help_text="Two terms may meet only because one task uses both. This compares only papers on"
        " the same tasks (the Mantel-Haenszel LR).",
    )


def _minimum() -> int | None:
    return url_widgets.number(
        "Minimum papers per term", "min_papers", placeholder="Automatic", width=190
    )


def metrics_and_criteria(page: Page) -> None:
    with controls.row():
        qcet = controls.segments(
            "Criteria",
            "criteria",
            {"Everyday names": False, "QCET": True},
            help="QCET is a published taxonomy that gives one name to criteria that papers name"
            " differently.",
        )
        minimum, adjusted = _minimum(), _adjusted()
    with text.stopping_on_errors():
        figure = figures.metrics_and_criteria(page.papers, qcet=qcet, min_papers=minimum)
    title = "Metrics, and the criteria that judges and people assess"
    show_heatmap(figure, "metrics-and-criteria", title, adjusted)


def said_to_measure(page: Page) -> None:
    figure = figures.stated_pairs(page.papers)
    cells, table = figure.table, figure.pairs
    show_figure(
        figure,
        name="stated-pairs",
        title="Metrics, and what papers say they measure",
        drawn={
            "label": [
                f"{r.metric} is said to measure {r.criterion} in {r.n_stated:,} of the"
                f" {captions.count(r.n_metric, 'paper')} with that metric."
                for r in cells.itertuples()
            ]
        },
        chart=partial(count_grid, rows=figure.row_order, columns=figure.column_order),
        which="that say what a metric measures",
        reading="Each number counts papers with a sentence such as “we use Distinct to measure"
        " diversity”. That is the authors' claim, and no test of the metric.",
        method=f"Shows the most stated metrics and criteria: {len(cells):,} of"
        f" {captions.count(len(table), 'pair')}.",
    )
    if len(table):
        downloads.table_buttons("all-stated-pairs", "Every pair", table.copy)


def judge_or_human(page: Page) -> None:
    warning = st.empty()
    with controls.row():
        minimum, adjusted = _minimum(), _adjusted()
    figure = figures.judge_or_human(page.papers, min_papers=minimum, adjusted=adjusted)
    if others := len(figure.counted) - len(figure.counted.having("is_nlg")):
        with warning:
            text.note(
                f"{others:,} of these papers generate no text, which pushes every dot up and to the"
                " right. Switch on Generation papers only to leave them out."
            )
    table, result, column = figure.table, figure.spearman, "lr_task" if adjusted else "lr"
    undrawn = int(table[[f"human_{column}", f"judge_{column}"]].isna().any(axis=1).sum())
    if undrawn == len(table):
        figure = replace(figure, table=table[:0])
    correlation = (
        f"Spearman ρ between the two LRs is {result[0]:.3f} (p = {result[1]:.2g}, {result[2]:,}"
        " metrics)."
        if result
        else "Too few metrics differ for a Spearman correlation."
    )
    show_figure(
        figure,
        name="judge-or-human",
        title="Which metrics go with judges, and which with people",
        drawn={
            "label": [
                f"{r.metric}: {r.n_metric:,} of {r.n:,} papers. In {r.human_n_both:,} of"
                f" {r.human_n_a:,} with human evaluation: {captions.ratio(r, 'human_')} In"
                f" {r.judge_n_both:,} of {r.judge_n_a:,} with a judge:"
                f" {captions.ratio(r, 'judge_')}"
                for r in table.itertuples()
            ]
        },
        chart=partial(scatter, column=column),
        which="that were read for metrics, judges and human evaluation",
        reading="Each dot is a metric, sized by its number of papers. Further right, it is commoner"
        " in papers with human evaluation; higher up, in those with a judge. That does not make it"
        " valid.",
        method=captions.sentences(
            "Each axis is a likelihood ratio (LR): the metric's share in papers with that method,"
            " divided by its share in those without.",
            f"{correlation} Shows metrics in {figure.min_papers:,} or more papers."
            " A colour needs q < 0.05 and an interval above 1. A diamond is off the scale,"
            " such as an LR of 0.",
            undrawn > 0 and f"{undrawn} with no papers to compare are only in the data.",
        ),
    )


def any_pair(page: Page) -> None:
    offered = figures.pairable_fields(page.papers)
    with controls.row():
        first = controls.field("Rows", "rows", offered, "tasks", resets=["a"])
        second = controls.field("Columns", "columns", offered, "metrics", resets=["b"])
        minimum = _minimum()
        adjusted = "tasks" not in (first, second) and _adjusted()
    with controls.row():
        rows = controls.terms("Row terms", "a", page.papers, first, "The commonest and most linked")
        columns = controls.terms(
            "Column terms", "b", page.papers, second, "The commonest and most linked"
        )
    everyone = (schema.is_criteria(first) or schema.is_criteria(second)) and url_widgets.switch(
        "Also count papers that name no criterion", "among_all"
    )
    with text.stopping_on_errors():
        figure = figures.heatmap(
            page.papers,
            first,
            second,
            among="all" if everyone else "default",
            min_papers=minimum,
            row_terms=rows,
            column_terms=columns,
        )
    show_heatmap(figure, "pairs", f"{field_label(first)} by {field_label(second)}", adjusted)


VIEWS = {
    "Metrics and criteria": metrics_and_criteria,
    "Stated pairs": said_to_measure,
    "Judge or human": judge_or_human,
    "Any pair": any_pair,
}


def show_heatmap(figure: figures.Heatmap, name: str, title: str, adjusted: bool = False) -> None:
    sides, cells = figure.sides, figure.table
    groups = {
        heading: f"that {captions.population(figure.field, side.field, among=figure.among)}"
        for heading, side in sides.items()
    }
    counted = "; ".join(
        f"{len(sides[heading].papers):,} {words}" for heading, words in groups.items()
    )
    which = f"({counted})" if len(sides) > 1 else "".join(groups.values())
    if cells.empty:
        text.heading(title)
        least = min(side.min_papers for side in sides.values())
        empty(f"{' or '.join(groups.values())}, with terms in {least:,} or more of them")
        return
    tested = " and ".join(
        f"{len(side.pairs):,} pairs of terms in {side.min_papers:,} or more papers{_of(heading)}"
        for heading, side in sides.items()
    )
    column_fields = [side.field for side in sides.values()]
    is_adjustable = "tasks" not in (figure.field, *column_fields)
    row_name, column_name = partial(term_label, figure.field), partial(term_label, column_fields[0])
    named = cells.assign(row=cells["a"].map(row_name), column=cells["b"].map(column_name))
    labels = [
        f"{r.row} with {r.column}{_of(r.side)}: {captions.count(r.n_both, 'paper')}."
        f" Of {r.n:,} counted, {r.n_a:,} have the first and {r.n_b:,} the second."
        f" {captions.ratio(r)}"
        for r in named.itertuples()
    ]
    show_figure(
        figure,
        name=name,
        title=title,
        drawn={"row": named["row"], "column": named["column"], "label": labels},
        chart=partial(
            heatmap,
            rows=[*map(row_name, figure.row_order)],
            columns=[*map(column_name, figure.column_order)],
            adjusted=adjusted,
        ),
        which=which,
        reading=captions.sentences(
            len(sides) > 1 and _SIDES_KEY, _KEY, is_adjustable and _TASK_KEY
        ),
        method=captions.sentences(
            _METHOD, is_adjustable and _TASK_METHOD, f"q allows for having tested {tested}."
        ),
    )
    table = st.expander(
        "The cells as a table, and every pair", key=f"cells-{name}", on_change="rerun"
    )
    if not table.open:  # The table takes longer to draw than the chart.
        return
    with table:
        _table(named, len(sides) > 1, is_adjustable)
        for side in sides.values():
            downloads.table_buttons(
                f"associations-{side.field}",
                f"Every pair with {field_label(side.field)}",
                side.pairs.copy,
            )


def _of(heading: str) -> str:
    return f" ({heading})" if heading else ""


def _table(cells: pd.DataFrame, has_sides: bool, is_adjustable: bool) -> None:
    beside = ", with the task-adjusted LR beside the pooled one" if is_adjustable else ""
    text.plain(f"Strongest evidence first{beside}", "label")
    config = {
        name: st.column_config.NumberColumn(heading, format="%.3f" if name == "q" else "%.2f")
        if cells[name].dtype == float
        else heading
        for name, heading in _HEADINGS.items()
    }
    rows = cells.sort_values("g2", ascending=False)[
        [n for n in list(_HEADINGS)[not has_sides :] if is_adjustable or "task" not in n]
    ]
    st.dataframe(
        rows,
        hide_index=True,
        height=min(35 * len(rows) + 38, 283),
        column_config=config,
        placeholder="–",
    )
