"""The task guide: what a task's papers do, for someone who plans an evaluation."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from evalatlas import Selection, figures
from evalatlas.figures import SIGNIFICANT
from evalatlas.schema import LABELS
from evalatlas.ui import overview
from evalatlas.ui.associations import show_heatmap
from evalatlas.ui.charts import shares as charts
from evalatlas.ui.charts.style import colour_of
from evalatlas.ui.components import captions, controls, paper_list, text
from evalatlas.ui.components.figure import show_figure
from evalatlas.ui.components.frame import Page
from evalatlas.ui.judges import judge_values, rater_values

_TESTED = 40


@dataclass(frozen=True)
class Task:
    """A task and its selected papers."""

    name: str
    papers: Selection

    @property
    def subject(self) -> str:
        return f" in {self.name}"

    @property
    def period(self) -> str:
        return " and ".join(figures.recent_years(self.papers)) or "unknown years"


def show(page: Page) -> None:
    name = controls.one_task(page)
    text.note(
        "This guide reports what papers do, and a popular method may not suit your system. Choose"
        " your criteria first, then check each measure against people."
    )
    view = controls.segments("View", "view", VIEWS, label_visibility="collapsed")
    view(Task(name, page.papers.but(task=name).having("tasks", name)))


def _in_use(task: Task) -> None:
    figure = figures.in_use(task.papers)
    table = figure.table
    overview.tiles(figure.counted, "Recent papers", task.period)
    show_figure(
        figure,
        name="in-use",
        title=f"What recent papers use{task.subject}",
        drawn={
            "panel": table["field"].map(LABELS),
            "name": table["term"],
            "label": [
                f"{LABELS[r.field]}, {r.term}: {captions.share_of(r)}" for r in table.itertuples()
            ],
        },
        chart=lambda rows: charts.bars(rows, colour_of(rows["field"].iloc[0]), table["high"].max()),
        which=f"on {task.name} from {task.period}",
        reading="A criterion counts among the papers that name one, and any other term among those"
        " whose reader records it.",
        method=captions.WHISKERS,
        columns=2,
    )


def _rising_and_fading(task: Task) -> None:
    figure = figures.rising_and_fading(task.papers, _TESTED)
    table = figure.table
    show_figure(
        figure,
        name="rising-and-fading",
        title=f"What is rising and what is fading{task.subject}",
        drawn={
            "panel": [
                f"{LABELS[r.field]} ({r.n_earlier:,} earlier papers, {r.n_recent:,} recent)"
                for r in table.itertuples()
            ],
            "firm": table["q"] < SIGNIFICANT,
            "label": [
                f"{r.term}. Earlier:"
                f" {captions.share(r.n_yes_earlier, r.n_earlier, r.low_earlier, r.high_earlier)}."
                " Recently:"
                f" {captions.share(r.n_yes_recent, r.n_recent, r.low_recent, r.high_recent)}."
                f" {captions.ratio(r)}"
                for r in table.itertuples()
            ],
        },
        chart=lambda rows: charts.arrows(rows, colour_of(rows["field"].iloc[0])),
        which=f"on {task.name}, comparing {task.period} with the years before",
        reading="Each arrow runs from the earlier share to the recent one. A faint one may be"
        " chance.",
        method=f"These are the largest changes among each field's {_TESTED} commonest terms. An"
        " arrow is faint where q ≥ 0.05.",
        over_years=True,
    )


def _metrics_and_criteria(task: Task) -> None:
    title = f"Which metrics go with which criteria{task.subject}"
    show_heatmap(figures.metrics_and_criteria(task.papers), "metrics-and-criteria", title)


def _raters(task: Task) -> None:
    figure = figures.sizes(task.papers)
    table = figure.table
    names = [
        f"{r.first} or more"
        if pd.isna(r.last)
        else "–".join(dict.fromkeys(map(str, (r.first, r.last))))
        for r in table.itertuples()
    ]
    headings = {
        field: f"{LABELS[field]}: median {median:,g}, middle half {low:,g}–{high:,g}"
        for field, (low, median, high) in figure.quartiles.items()
    }
    rows = zip(names, table.itertuples(), strict=True)
    show_figure(
        figure,
        name="raters-and-items",
        title=f"How many raters and items{task.subject}",
        drawn={
            "panel": table["field"].map(headings),
            "name": names,
            "label": [f"{LABELS[r.field]}, {name}: {captions.share_of(r)}" for name, r in rows],
        },
        chart=partial(charts.bars, colour=colour_of("uses_human_eval"), top=table["high"].max()),
        which=f"on {task.name} in which a number of raters or items was found",
        reading="Readers often get these numbers wrong, so check the quotes. A usual size may still"
        " be too small to tell your systems apart.",
        method=f"The published study recorded neither number. {captions.WHISKERS}",
        columns=2,
    )
    rater_values(task.papers, task.subject)


def _examples(task: Task) -> None:
    st.subheader("Papers that report their evaluation most fully", anchor=False)
    text.note(
        f"Of the {captions.count(len(task.papers), 'selected paper')} on {task.name}, the newest of"
        " those that record the most methods, criteria, sizes and agreement. That is"
        " completeness, not quality."
    )
    paper_list.show(figures.most_complete(task.papers), "examples")


VIEWS = {
    "In use": _in_use,
    "Rising and fading": _rising_and_fading,
    "Metrics and criteria": _metrics_and_criteria,
    "Judges": lambda task: judge_values(task.papers, task.subject),
    "Raters": _raters,
    "Examples": _examples,
}
