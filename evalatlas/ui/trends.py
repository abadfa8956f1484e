"""The Trends page."""

from functools import partial

import streamlit as st

from evalatlas import Selection, figures
from evalatlas.schema import LABELS, METHODS, QCET_FIELDS, field_label, term_label
from evalatlas.ui.charts import shares as charts
from evalatlas.ui.charts.lines import lines
from evalatlas.ui.charts.shares import bump
from evalatlas.ui.charts.style import METHOD_COLOURS, colour_of, every_year
from evalatlas.ui.components import captions, controls, downloads, text
from evalatlas.ui.components.figure import show_figure
from evalatlas.ui.components.frame import Page

_FIELDS = (*figures.COUNTED_FIELDS, "human_methods", "judge_methods", *QCET_FIELDS)
_TOP = 10


def _years(papers: Selection) -> list[str]:
    return every_year(papers.commonest("year"))


def _which_tasks(page: Page) -> str:
    """Says how to choose the tasks. Stops the page if there is none."""
    controls.tasks(page)
    return (
        "" if page.filters.task else "These are the commonest tasks; choose others in the sidebar."
    )


def methods_by_task(page: Page) -> None:
    advice = _which_tasks(page)
    as_counts = controls.segments("Show", "show", {"Shares": False, "Counts": True})
    figure = figures.methods_by_task(page.papers)
    table = figure.table
    panels = {
        task: f"{task} ({captions.count(len(page.papers.having('tasks', task)), 'paper')})"
        for task in table["task"].unique()
    }
    show_figure(
        figure,
        name="methods-by-task",
        title="How each task is evaluated",
        drawn={
            "panel": table["task"].map(panels),
            "series": table["method"].map(LABELS),
            "label": [
                f"{LABELS[r.method]} in {r.task}, {r.year}:"
                f" {captions.share_of(r)}{captions.correction(r)}"
                for r in table.itertuples()
            ],
        },
        chart=partial(
            lines,
            years=_years(page.papers),
            colours={LABELS[method]: METHOD_COLOURS[method] for method in METHODS},
            height=310,
            as_counts=as_counts,
        ),
        which="on these tasks",
        reading=advice + captions.corrections_note(page.atlas, table),
        method=f"A paper with several tasks counts in each. {captions.PALE_BARS}",
        columns=min(len(panels), 2),
        over_years=True,
    )


def tasks_by_year(page: Page) -> None:
    figure = figures.tasks_by_year(page.papers)
    papers, table = figure.counted, figure.table
    show_figure(
        figure,
        name="tasks-by-year",
        title="The commonest tasks, by year",
        drawn={
            "label": [f"{r.term}, {r.year}: {captions.share_of(r)}" for r in table.itertuples()]
        },
        chart=partial(charts.tiles, years=_years(papers)),
        which="that name a task",
        method="Shares are of each year's papers, and a paper can have several tasks.",
        over_years=True,
    )


def distinct_terms(page: Page) -> None:
    figure = figures.distinct_terms(page.papers)
    table, years = figure.table, _years(figure.counted)
    absent = ", ".join(
        LABELS[f].lower() for f in figures.COUNTED_FIELDS if f not in set(table["field"])
    )
    show_figure(
        figure,
        name="distinct-terms",
        title="How many different terms papers use",
        drawn={
            "panel": table["field"].map(LABELS),
            "label": [
                f"{LABELS[r.field]}, {r.year}: {r.n_terms:,} distinct, in"
                f" {captions.count(r.n_papers, 'paper')}"
                for r in table.itertuples()
            ],
        },
        chart=lambda rows: charts.columns(rows, years, colour_of(rows["field"].iloc[0])),
        which="that were read",
        reading=captions.sentences(
            "More papers bring more terms, and extraction misses many rare ones. A year without a"
            " column was not recorded.",
            absent and f"Not found in these papers: {absent}.",
        ),
        columns=3,
        over_years=True,
    )
    _volumes(page.papers)


def _volumes(papers: Selection) -> None:
    st.subheader("By venue and year", anchor=False)
    table = figures.volumes(papers)
    rows = table[["venue", "year", "papers"]].assign(
        generation=[captions.share_of(row).replace(" papers", "") for row in table.itertuples()],
        **{field: table[field] for field in figures.COUNTED_FIELDS},
    )
    labels = {"venue": "Venue", "year": "Year", "papers": "Papers", "generation": "Generate text"}
    text.table(rows.rename(columns=LABELS | labels), "volumes", wraps=False)
    text.note(
        "Counts the stored papers on any topic, but the study lists only its generation papers."
        " Each column of terms says how many different ones occur."
    )
    downloads.table_buttons("volumes", "This table", lambda: table)


def _field(page: Page) -> str:
    offered = [*_FIELDS, *page.atlas.questionnaire.own]
    return controls.field("Field", "field", offered, resets=["term"])


def top_terms(page: Page) -> None:
    field = _field(page)
    advice = _which_tasks(page)
    figure = figures.top_terms(page.papers, field)
    table = figure.table
    names = [term_label(field, term) for term in table["term"]]
    rows = zip(names, table.itertuples(), strict=True)
    show_figure(
        figure,
        name="top-terms",
        title=f"{field_label(field)}: the commonest in each task",
        drawn={
            "panel": table["task"],
            "name": names,
            "label": [f"{name} in {r.task}: {captions.share_of(r)}" for name, r in rows],
        },
        chart=partial(charts.bars, colour=colour_of(field), top=table["high"].max()),
        which=f"that {captions.population(field)}",
        reading=advice,
        method=captions.WHISKERS,
        columns=2,
    )


def terms_by_year(page: Page) -> None:
    with controls.row():
        field = _field(page)
        papers = page.papers.denominator(field)
        chosen = controls.terms("Terms", "term", papers, field, "The commonest")
    figure = figures.terms_by_year(page.papers, field, chosen)
    table = figure.table
    names = [term_label(field, term) for term in table["term"]]
    rows = zip(names, table.itertuples(), strict=True)
    show_figure(
        figure,
        name="terms-by-year",
        title=f"{field_label(field)}, by year",
        drawn={
            "panel": names,
            "series": field,
            "label": [f"{name}, {r.year}: {captions.share_of(r)}" for name, r in rows],
        },
        chart=partial(lines, years=_years(papers), colours={field: colour_of(field)}, height=220),
        which=f"that {captions.population(field)}",
        method=captions.PALE_BARS,
        over_years=True,
        columns=2,
    )


def rankings(page: Page) -> None:
    task = controls.one_task(page)
    figure = figures.rankings(page.papers, task, _TOP)
    table, years, own = figure.table, _years(figure.counted), figure.counted.having("tasks", task)
    show_figure(
        figure,
        name="rankings",
        title=f"What sets {task} apart from other tasks",
        drawn={
            "panel": table["field"].map(LABELS),
            "label": [
                f"{r.term} in {task}, {r.year}: {captions.share(r.n_both, r.n_a, r.low, r.high)},"
                f" against {r.n_b - r.n_both:,} of {r.n - r.n_a:,} others. {captions.ratio(r)}"
                for r in table.itertuples()
            ],
        },
        chart=lambda rows: bump(rows, years, colour_of(rows["field"].iloc[0])),
        which=f"of any task, {len(own):,} of them on {task}",
        reading="The higher a term, the more typical it is of this task. A larger mark means more"
        " of its papers, a triangle is rarer here than elsewhere, and a hollow mark may be chance.",
        method=f"Each year's {_TOP} commonest terms in the task are ranked by their likelihood"
        " ratio (LR): their share in the task, divided by their share in the other papers. A mark"
        " is hollow where q ≥ 0.05. Criteria are counted among the papers that name one. The study"
        " draws this for single-task papers only.",
        over_years=True,
    )


VIEWS = {
    "Methods": methods_by_task,
    "Tasks": tasks_by_year,
    "Variety": distinct_terms,
    "Top terms": top_terms,
    "Terms by year": terms_by_year,
    "Rankings": rankings,
}
