"""A whole validation, and its summary."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from backend.batch.job import Progress
from backend.store.papers import Papers
from backend.workbench.outcome import Outcome, Part, figure
from backend.workbench.table import HUMAN, METRIC, Table
from backend.workbench.validating import literature
from backend.workbench.validating.comparing import LENGTH, OUTPUT, Comparison, Request
from backend.workbench.validating.statistics import KENDALL, PEARSON, SPEARMAN


def validate(
    table: Table, request: Request, papers: Papers, criterion: str | None, progress: Progress
) -> Outcome:
    comparison = Comparison(table, request, progress)
    results = literature.placed(comparison.run(), papers, criterion)
    notes = comparison.notes
    if results["value"].isna().any():
        notes.append("A dash stands where a column does not vary, so that nothing can be computed.")
    summary = [*_results(results), _method(results, request), _literature(results)]
    return Outcome(results.round(6), summary, notes)


def _name(metric: str) -> str:
    return f"{LENGTH} (baseline)" if metric == LENGTH else metric.removeprefix(METRIC)


def _results(results: pd.DataFrame) -> Iterator[Part]:
    is_score = results["statistic"].isin([PEARSON, SPEARMAN, KENDALL])
    results = results.assign(level=results["level"].where(is_score, "labels"))
    for human, own in results.groupby("human", sort=False):
        for level, part in own.groupby("level", sort=False):
            rows: list[dict[str, Any]] = []
            for row in part.itertuples():
                if row.statistic == part["statistic"].iloc[0]:
                    rows.append({"Metric": _name(row.metric), "n": f"{row.n:,}"})
                interval = f" [{figure(row.low)}, {figure(row.high)}]" * (not pd.isna(row.low))
                rows[-1][row.statistic + "-b" * (row.statistic == KENDALL)] = (
                    figure(row.value) + interval
                )
                if row.statistic == KENDALL and not pd.isna(row.vs_length):
                    rows[-1]["Against length"] = row.vs_length
            heading = "as labels" if level == "labels" else f"{level} level"
            yield Part(
                f"{human.removeprefix(HUMAN)}, {heading}", table=pd.DataFrame(rows).fillna("–")
            )


def _method(results: pd.DataFrame, request: Request) -> Part:
    text = f"Brackets are 95% intervals from {request.resamples:,} resamples of the items." * bool(
        results["low"].notna().any()
    )
    if (results["metric"] == LENGTH).any():
        text += (
            " Shortness is minus the output's length. Against length compares the size of each τ"
            " with its τ, on the same resamples."
        )
    return Part("", text.strip())


def _literature(results: pd.DataFrame) -> Part:
    heading = "Among the values that papers report for their judges"
    found = results[results[f"{literature.WIDER}_values"] > 0]
    if not len(found):
        return Part(
            heading,
            "The store has none for these statistics. `evalatlas import study` loads the study's.",
        )

    def place(row: pd.Series, scope: str) -> str:
        lower, count, papers, median = row[
            [f"{scope}_{n}" for n in ("lower", "values", "papers", "median")]
        ]
        if not count:
            return "none reported"
        source = f"{papers} paper{'s' * (papers != 1)}, median {figure(median)}"
        return f"above {lower} of {count} ({source})"

    rows = [
        {
            "Result": f"{row['criterion']}, {_name(row['metric'])}",
            "Statistic": f"{row['statistic']}, {row['level']}",
            "Value": figure(row["value"]),
            "On this criterion": place(row, literature.SAME),
            "On any criterion": place(row, literature.WIDER),
        }
        for _, row in found.iterrows()
    ]
    text = (
        f"A value with no stated level counts as {OUTPUT} level. Papers use other data, so this is"
        " context and no test."
    )
    return Part(heading, text, pd.DataFrame(rows))
