"""The task guide: what a task's papers do, for someone who plans an evaluation."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from backend.analysis import trends
from backend.analysis.likelihood import SIGNIFICANT
from backend.analysis.shares import population, shares
from backend.analysis.trends import changes, known_years
from backend.records.selection import Papers
from evalatlas.ui import agreement, controls, overview, phrases, text, tracing
from evalatlas.ui.associations import criteria_sides
from evalatlas.ui.charts import shares as charts
from evalatlas.ui.charts.style import colour_of
from evalatlas.ui.figure import Figure
from evalatlas.ui.frame import Page
from evalatlas.ui.heatmaps import CO_USE, Heatmap
from evalatlas.ui.tracing import Behind, with_all
from evalatlas.ui.trends import EVALUATION_FIELDS, WHISKERS
from extraction.schema import LABELS, METHODS

_RECENT_YEARS, _TOP, _TESTED, _MOVERS, _EXAMPLES = 2, 8, 40, 5, 8
_IN_USE = (*EVALUATION_FIELDS, "judge_models", "human_methods", "judge_methods")
_SIZES = ("human_evaluators", "human_items")


@dataclass(frozen=True)
class Task:
    """``years`` are the last ones in which the task has papers."""

    page: Page
    name: str
    papers: Papers
    years: list[str]

    @property
    def recent(self) -> Papers:
        return self.papers.having("year", *self.years) if self.years else self.papers

    @property
    def period(self) -> str:
        return " and ".join(self.years) or "unknown years"


def show(page: Page) -> None:
    name = controls.one_task(page)
    text.notice(
        "This guide reports what papers do. That a method is popular is no evidence that it is"
        " valid for your system: choose the criteria first, then check each measure against"
        " people.",
        "neutral",
    )
    papers = page.papers.having("tasks", name)
    view = controls.segments("View", "view", VIEWS, label_visibility="collapsed")
    view(Task(page, name, papers, known_years(papers)[-_RECENT_YEARS:]))


def _in_use(task: Task) -> None:
    papers = task.recent
    overview.tiles(papers, "Recent papers", task.period)
    counted = {field: population(papers, field) for field in _IN_USE}
    tables = [shares(p, f, p.commonest(f, _TOP)).assign(field=f) for f, p in counted.items()]
    table = pd.concat(tables, ignore_index=True)
    Figure(
        name="in-use",
        title="What recent papers use",
        table=table,
        drawn={
            "panel": table["field"].map(LABELS),
            "name": table["term"],
            "label": [
                f"{LABELS[r.field]}, {r.term}: {phrases.share_of(r)}" for r in table.itertuples()
            ],
        },
        chart=lambda rows: charts.bars(rows, colour_of(rows["field"].iloc[0])),
        behind=lambda row: with_all(counted[row.field], (row.field, row.term)),
        counted=papers,
        which=f"on {task.name} from {task.period}; for criteria, those that name one",
        reading=WHISKERS,
        smallest=table["n"].min(),
        columns=2,
    ).show(task.page)


def _rising_and_fading(task: Task) -> None:
    papers = task.papers.having("year", *known_years(task.papers))
    tables = [changes(papers, f, task.years, _TESTED).assign(field=f) for f in EVALUATION_FIELDS]
    movers = [
        pd.concat([t[t["change"] > 0].head(_MOVERS), t[t["change"] < 0].tail(_MOVERS)])
        for t in tables
    ]
    table = pd.concat(movers, ignore_index=True)
    Figure(
        name="rising-and-fading",
        title="What is rising and what is fading",
        table=table,
        drawn={
            "panel": table["field"].map(LABELS),
            "firm": table["q"] < SIGNIFICANT,
            "label": [
                f"{r.term}. Earlier:"
                f" {phrases.share(r.n_yes_earlier, r.n_earlier, r.low_earlier, r.high_earlier)}."
                " Recently:"
                f" {phrases.share(r.n_yes_recent, r.n_recent, r.low_recent, r.high_recent)}."
                f" {phrases.ratio(r)}"
                for r in table.itertuples()
            ],
        },
        chart=lambda rows: charts.arrows(rows, colour_of(rows["field"].iloc[0])),
        behind=lambda row: with_all(papers, (row.field, row.term)),
        counted=papers,
        which=f"on {task.name}, comparing {task.period} with the years before",
        reading=f"The largest changes among each field's {_TESTED} commonest terms. The ring is"
        " the earlier share and the arrowhead the recent one. A faint arrow may be chance (q ≥"
        " 0.05).",
        smallest=table[["n_earlier", "n_recent"]].min(axis=None),
    ).show(task.page)


def _metrics_and_criteria(task: Task) -> None:
    st.markdown(CO_USE)
    Heatmap(
        name="metrics-and-criteria",
        title="Which metrics go with which criteria in this task",
        papers=task.papers,
        field="metrics",
        sides=criteria_sides(),
    ).show(task.page)


def _raters(task: Task) -> None:
    stating = {field: trends.stating_size(task.papers, field) for field in _SIZES}
    tables = [trends.size_ranges(task.papers, field).assign(field=field) for field in _SIZES]
    table = pd.concat(tables, ignore_index=True).query("n > 0")
    names = [
        f"{r.first} or more"
        if pd.isna(r.last)
        else "–".join(dict.fromkeys(map(str, (r.first, r.last))))
        for r in table.itertuples()
    ]
    headings = {
        field: "{}: median {:,g}, middle half {:,g}–{:,g}".format(
            LABELS[field], *papers.column(field).quantile([0.5, 0.25, 0.75])
        )
        for field, papers in stating.items()
        if papers
    }
    rows = zip(names, table.itertuples(), strict=True)
    Figure(
        name="raters-and-items",
        title="How many raters and items",
        table=table,
        drawn={
            "panel": table["field"].map(headings),
            "name": names,
            "label": [f"{LABELS[r.field]}, {name}: {phrases.share_of(r)}" for name, r in rows],
        },
        chart=partial(charts.bars, colour=colour_of("uses_human_eval")),
        behind=lambda r: Behind(
            trends.in_range(task.papers, r.field, r.first, None if pd.isna(r.last) else r.last),
            [(r.field, None)],
        ),
        counted=task.papers.within(*stating.values()),
        which=f"on {task.name} in which a number of raters or items was found (the published study"
        " recorded none)",
        reading=f"{WHISKERS} Readers often get these numbers wrong, so check the quotes. A usual"
        " size may still be too small to tell your systems apart.",
        columns=2,
    ).show(task.page)
    agreement.rater_values(task.page, task.papers)


def _examples(task: Task) -> None:
    st.subheader("Papers that report their evaluation most fully", anchor=False)
    text.note(
        f"Of the {phrases.count(len(task.papers), 'selected paper')} on {task.name}, the newest of"
        " those that record the most methods, criteria, sizes and agreement. That is"
        " completeness, not quality."
    )
    chosen = trends.most_complete(task.papers, _EXAMPLES)
    tracing.listed(task.page, Behind(chosen, [(method, None) for method in METHODS]), "examples")


VIEWS = {
    "In use": _in_use,
    "Rising and fading": _rising_and_fading,
    "Metrics and criteria": _metrics_and_criteria,
    "Judges": lambda task: agreement.judge_values(task.page, task.papers),
    "Raters": _raters,
    "Examples": _examples,
}
