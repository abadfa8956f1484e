"""The views of the Trends page."""

from functools import partial

import pandas as pd
import streamlit as st

from backend.analysis import trends
from backend.analysis.shares import population, shares
from backend.annotation.corrected_shares import basis_for, corrected_adoption
from backend.records.filters import TOP_TASKS, matching
from backend.records.selection import QCET_FIELDS, Papers
from backend.sources.values import UNKNOWN
from evalatlas.ui import controls, phrases, text
from evalatlas.ui.charts import shares as charts
from evalatlas.ui.charts.bump import bump
from evalatlas.ui.charts.style import METHOD_COLOURS, colour_of, every_year
from evalatlas.ui.downloads import downloads
from evalatlas.ui.figure import Figure
from evalatlas.ui.frame import Page
from evalatlas.ui.tracing import Behind, with_all
from extraction.schema import LABELS, METHODS

EVALUATION_FIELDS = ("metrics", "human_criteria", "judge_criteria")
_COUNTED = (*EVALUATION_FIELDS, "judge_models", "tasks", "datasets", "languages", "models")
_FIELDS = (*_COUNTED, "human_methods", "judge_methods", *QCET_FIELDS)
_PANELS, _MOST_PANELS, _TOP = 4, 8, 10
_ALL = "All selected papers"
WHISKERS = "Lines are 95% Wilson intervals."


def _years(papers: Papers) -> list[str]:
    return every_year(papers.commonest("year"))


def _panel_tasks(page: Page) -> list[str]:
    if not page.filters.task:
        text.note("These are the commonest tasks. Choose others in the sidebar.")
    return controls.tasks(page)[: _MOST_PANELS if page.filters.task else _PANELS]


def methods_by_task(page: Page) -> None:
    tasks = _panel_tasks(page)
    as_counts = controls.segments("Show", "show", {"Shares": False, "Counts": True})
    parts = {task: page.papers.having("tasks", task) for task in tasks}
    basis = basis_for(page.view, page.filters)
    table = pd.concat(
        corrected_adoption(p, basis and basis.having("tasks", t), METHODS).assign(task=t)
        for t, p in parts.items()
    )
    table = table.assign(year=table["year"].astype("string").fillna(UNKNOWN)).reset_index(drop=True)
    Figure(
        name="methods-by-task",
        title="How each task is evaluated",
        table=table,
        drawn={
            "panel": [
                f"{task} ({phrases.count(len(parts[task]), 'paper')})" for task in table["task"]
            ],
            "series": table["method"].map(LABELS),
            "label": [
                f"{LABELS[r.method]} in {r.task}, {r.year}:"
                f" {phrases.share_of(r)}{phrases.correction(r)}"
                for r in table.itertuples()
            ],
        },
        chart=partial(
            charts.lines,
            years=_years(page.papers),
            colours={LABELS[method]: METHOD_COLOURS[method] for method in METHODS},
            height=260,
            as_counts=as_counts,
        ),
        behind=lambda r: with_all(parts[r.task].having("year", r.year), (r.method, r.method)),
        counted=page.papers.having("tasks", *tasks),
        which="on these tasks; one with several tasks counts in each",
        reading="Bars are 95% Wilson intervals." * (not as_counts)
        + phrases.corrections_note(page.view, table) * (not as_counts),
        smallest=table["n"].min(),
        columns=min(len(tasks), 2),
    ).show(page)


def tasks_by_year(page: Page) -> None:
    papers = page.papers.naming("tasks")
    tasks = papers.commonest("tasks", TOP_TASKS)
    table = shares(papers, "tasks", tasks, "year")
    Figure(
        name="tasks-by-year",
        title="The commonest tasks, by year",
        table=table,
        drawn={"label": [f"{r.term}, {r.year}: {phrases.share_of(r)}" for r in table.itertuples()]},
        chart=partial(charts.tiles, years=_years(papers)),
        behind=lambda row: with_all(papers.having("year", row.year), ("tasks", row.term)),
        counted=papers,
        which="that name a task",
        reading="Shares are of each year's papers, and a paper can have several tasks.",
        smallest=table["n"].min(),
    ).show(page)


def distinct_terms(page: Page) -> None:
    papers = page.papers.having("status", "read", "partial")
    table = trends.distinct_terms(papers, _COUNTED)
    table = table[table.groupby("field")["n_terms"].transform("sum") > 0]
    years = _years(papers)
    absent = ", ".join(LABELS[f].lower() for f in _COUNTED if f not in set(table["field"]))
    Figure(
        name="distinct-terms",
        title="How many different terms papers use",
        table=table,
        drawn={
            "panel": table["field"].map(LABELS),
            "label": [
                f"{LABELS[r.field]}, {r.year}: {r.n_terms:,} distinct, in"
                f" {phrases.count(r.n_papers, 'paper')}"
                for r in table.itertuples()
            ],
        },
        chart=lambda rows: charts.columns(rows, years, colour_of(rows["field"].iloc[0])),
        behind=lambda r: Behind(papers.having("year", r.year).naming(r.field), [(r.field, None)]),
        counted=papers,
        which="that were read",
        reading="More papers bring more terms, and the builtin reader finds only terms that"
        " it knows." + f" These papers have no {absent}." * bool(absent),
        columns=3,
    ).show(page)
    _volumes(papers)


def _volumes(papers: Papers) -> None:
    st.subheader("By venue and year", anchor=False)
    table = trends.volumes(papers, _COUNTED)
    shown = table[["venue", "year", "papers"]].assign(
        generation=[phrases.share_of(row).replace(" papers", "") for row in table.itertuples()],
        **{field: table[field] for field in _COUNTED},
    )
    labels = {"venue": "Venue", "year": "Year", "papers": "Papers", "generation": "Generate text"}
    st.dataframe(shown, hide_index=True, column_config=labels | {f: LABELS[f] for f in _COUNTED})
    text.note("Counts the same papers. Each column of terms gives the number of distinct ones.")
    downloads("volumes", "This table", lambda: table)


def top_terms(page: Page) -> None:
    field = controls.field("Terms", "field", [*_FIELDS, *page.view.questionnaire.own])
    parts = {_ALL: page.papers} | {t: page.papers.having("tasks", t) for t in _panel_tasks(page)}
    tables = [
        shares(papers, field, population(papers, field).commonest(field, _TOP)).assign(task=task)
        for task, papers in parts.items()
    ]
    table = pd.concat(tables, ignore_index=True)
    names = [phrases.term(field, term) for term in table["term"]]
    rows = zip(names, table.itertuples(), strict=True)
    Figure(
        name="top-terms",
        title=f"{phrases.label(field)}: the commonest in each task",
        table=table,
        drawn={
            "panel": table["task"],
            "name": names,
            "label": [f"{name} in {r.task}: {phrases.share_of(r)}" for name, r in rows],
        },
        chart=partial(charts.bars, colour=colour_of(field)),
        behind=lambda row: with_all(population(parts[row.task], field), (field, row.term)),
        counted=population(page.papers, field),
        which=f"that {phrases.population(field)}",
        reading=WHISKERS,
        smallest=table["n"].min(),
        columns=2,
    ).show(page)


def terms_by_year(page: Page) -> None:
    with controls.row():
        field = controls.field("Terms", "field", [*_FIELDS, *page.view.questionnaire.own])
        papers = population(page.papers, field)
        common = papers.commonest(field)
        chosen = controls.terms("Which", "term", common, "The commonest")
    is_list = page.view.questionnaire.is_list(field)
    known = [t for c in chosen for t in (is_list and matching(papers, [field], [c])) or [c]]
    table = shares(
        papers, field, (list(dict.fromkeys(known))[:_MOST_PANELS] or common[:_PANELS]), "year"
    )
    names = [phrases.term(field, term) for term in table["term"]]
    rows = zip(names, table.itertuples(), strict=True)
    Figure(
        name="terms-by-year",
        title=f"{phrases.label(field)}, by year",
        table=table,
        drawn={
            "panel": names,
            "series": field,
            "label": [f"{name}, {r.year}: {phrases.share_of(r)}" for name, r in rows],
        },
        chart=partial(
            charts.lines, years=_years(papers), colours={field: colour_of(field)}, height=220
        ),
        behind=lambda row: with_all(papers.having("year", row.year), (field, row.term)),
        counted=papers,
        which=f"that {phrases.population(field)}",
        reading="Bars are 95% Wilson intervals.",
        smallest=table["n"].min(),
        columns=2,
    ).show(page)


def rankings(page: Page) -> None:
    task, papers = controls.one_task(page), page.any_task
    tables = [trends.rankings(papers, task, f, _TOP).assign(field=f) for f in EVALUATION_FIELDS]
    table = pd.concat(tables, ignore_index=True).assign(task=task)
    years, own = _years(papers), papers.having("tasks", task)
    Figure(
        name="rankings",
        title="What sets a task's evaluation apart",
        table=table,
        drawn={
            "panel": table["field"].map(LABELS),
            "label": [
                f"{r.term} in {task}, {r.year}: {phrases.share(r.n_both, r.n_a, r.low, r.high)},"
                f" against {r.n_b - r.n_both:,} of {r.n - r.n_a:,} others. {phrases.ratio(r)}"
                for r in table.itertuples()
            ],
        },
        chart=lambda rows: bump(rows, years, colour_of(rows["field"].iloc[0])),
        behind=lambda r: with_all(own.having("year", r.year), (r.field, r.term)),
        counted=papers.answered("tasks"),
        which=f"of any task, {len(own):,} of them on {task}; for criteria, those that name one",
        reading=f"Each year's {_TOP} commonest terms in the task, ranked by their likelihood ratio"
        " (LR) against the other papers. Size is the share of the task's papers. A triangle is"
        " rarer in the task than elsewhere, and a hollow mark may be chance (q ≥ 0.05). The study"
        " draws this for single-task papers only.",
        smallest=table["n_a"].min(),
    ).show(page)


VIEWS = {
    "Methods": methods_by_task,
    "Tasks": tasks_by_year,
    "Variety": distinct_terms,
    "Top terms": top_terms,
    "Terms by year": terms_by_year,
    "Rankings": rankings,
}
