"""The study's three findings, asked anew of any selection. Each says only what its papers show."""

from dataclasses import dataclass

import pandas as pd

from backend.analysis import trends
from backend.analysis.shares import shares, with_share
from evalatlas import figures
from evalatlas.figures import Figure
from evalatlas.selection import Selection

__all__ = ["Finding", "judges_validated", "old_metrics", "tasks_diverge"]

_OLD_METRICS = ("BLEU", "ROUGE")
_TASKS = 4
# With fewer papers a share gets no verdict.
_LEAST_PAPERS = 10
_PERSISTING = 0.25


@dataclass(frozen=True)
class Finding:
    """A ``headline``, the ``sentence`` with its numbers, and the figure that shows them."""

    headline: str
    sentence: str
    figure: Figure

    def __repr__(self) -> str:
        return f"<Finding: {self.headline}. {self.sentence}>"


def tasks_diverge(selection: Selection) -> Finding:
    """The share of recent papers with an LLM judge, in each of the commonest tasks."""
    field, recent = "uses_llm_judge", figures.recent(selection)
    papers = recent._papers.answered(field)
    tasks = figures.tasks_of(recent.answered(field))[:_TASKS]
    parts = {task: papers.having("tasks", task) for task in tasks}
    rows = [(task, len(own), len(own.naming(field))) for task, own in parts.items()]
    table = _with_shares(rows, "task").sort_values("share", ascending=False, kind="stable")
    figure = Figure(
        table=table,
        counted=recent._narrowed(papers.having("tasks", *parts)),
        smallest=min(table["n"], default=None),
        fields=("tasks", field),
        _behind=lambda row: (parts[row.task].naming(field), [(field, None)]),
    )
    firm = table[table["n"] >= _LEAST_PAPERS]
    if len(firm) < 2:
        return Finding("Do tasks diverge?", "Too few papers or tasks are selected to tell.", figure)
    most, least = firm.iloc[0], firm.iloc[-1]
    years = " and ".join(figures.recent_years(selection))
    opening = f"In {years}, an" if years else "An"
    return Finding(
        "Tasks diverge" if most.low > least.high else "Tasks do not clearly diverge",
        f"{opening} LLM judge is used by {most.share:.0%} of the papers"
        f" on {most.task}, and by {least.share:.0%} of those on {least.task}.",
        figure,
    )


def old_metrics(selection: Selection) -> Finding:
    """Of the papers with automatic metrics, the yearly share that uses BLEU or ROUGE."""
    papers = selection._papers.answered("metrics").naming("uses_metrics")
    terms = selection.terms_named("metrics", *_OLD_METRICS)
    years = {year: papers.having("year", year) for year in trends.known_years(papers)}
    rows = [(year, len(own), len(own.having("metrics", *terms))) for year, own in years.items()]
    table = _with_shares(rows, "year")
    figure = Figure(
        table=table,
        counted=selection._narrowed(papers.having("year", *years)),
        smallest=min(table["n"], default=None),
        fields=("metrics",),
        _behind=lambda row: (
            years[row.year].having("metrics", *terms),
            [("metrics", term) for term in terms],
        ),
    )
    firm = table[table["n"] >= _LEAST_PAPERS]
    if firm.empty:
        return Finding("Do old metrics persist?", "Too few papers are selected to tell.", figure)
    first, last = firm.iloc[0], firm.iloc[-1]
    before = f", against {first.share:.0%} in {first.year}" if len(firm) > 1 else ""
    headline = "Old metrics fade, but persist" if last.high < first.low else "Old metrics persist"
    return Finding(
        headline if last.share >= _PERSISTING else "Few papers use old metrics",
        f"In {last.year}, {last.share:.0%} of the papers with automatic metrics use BLEU or"
        f" ROUGE{before}.",
        figure,
    )


def judges_validated(selection: Selection) -> Finding:
    """Of the papers with an LLM judge, the share that compares it with people."""
    figure, judged = figures.funnel(selection), selection._papers.naming("uses_llm_judge")
    table = shares(judged, "validates_judge", ["validates_judge"])
    if table.empty or table["n"].iloc[0] < _LEAST_PAPERS:
        return Finding("Are judges validated?", "Too few selected papers use one to tell.", figure)
    row = table.iloc[0]
    headline = "Are most judges validated? Too close to tell"
    if row.high < 0.5:
        is_rare = row.share < 1 / 3
        headline = "Judges are rarely validated" if is_rare else "Most judges are not validated"
    elif row.low > 0.5:
        headline = "Most judges are validated"
    return Finding(
        headline,
        f"Of {row.n:,} papers with an LLM judge, {row.n_yes:,} ({row.share:.0%}) compare its"
        " verdicts with people's.",
        figure,
    )


def _with_shares(rows: list[tuple[str, int, int]], group: str) -> pd.DataFrame:
    return with_share(pd.DataFrame(rows, columns=[group, "n", "n_yes"]))
