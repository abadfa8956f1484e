"""A validation's figures beside the values that papers report for their judges."""

import pandas as pd

from backend.analysis.agreement import reported_values
from backend.records.selection import Papers
from backend.workbench.outcome import Part, format_number
from backend.workbench.table import HUMAN
from backend.workbench.validation.figures import BASELINES, OUTPUT, shown_name
from extraction.terms import normalise
from extraction.terms.qcet import meaning

_FIGURES = {"values": "Int64", "papers": "Int64", "lower": "Int64", "median": "Float64"}
SAME = "reported"
WIDER = "wider"


def with_reported_values(
    results: pd.DataFrame, papers: Papers, criterion: str | None
) -> pd.DataFrame:
    """Adds what papers report for the same statistic and level, on this criterion and on any.

    Few papers state a level. A value without one counts as about outputs.
    """
    reported = reported_values(papers, "judge_agreement")
    topics = reported["criterion"].fillna("").map(meaning)
    rows = []
    for row in results.itertuples():
        name = normalise("criterion", criterion or row.human.removeprefix(HUMAN).replace("_", " "))
        is_wanted = row.metric not in BASELINES and not pd.isna(row.value)
        alike = (reported["statistic"] == row.statistic) & is_wanted
        is_wider = reported["level"].fillna(OUTPUT) == row.level
        is_same = is_wider & (topics == meaning(name))
        sets = (reported[(alike & kept).fillna(False)] for kept in (is_same, is_wider))
        rows.append([name, *(x for values in sets for x in _figures(values, row.value))])
    kinds = {f"{scope}_{name}": kind for scope in (SAME, WIDER) for name, kind in _FIGURES.items()}
    kinds = {"criterion": "string", **kinds}
    return results.join(pd.DataFrame(rows, columns=list(kinds)).astype(kinds))


def _figures(values: pd.DataFrame, own: float) -> tuple[object, ...]:
    numbers = values["value"]
    lower = (numbers < round(own, 3)).sum()
    return (
        len(values),
        values["paper_id"].nunique(),
        lower,
        numbers.median() if len(values) else None,
    )


def summarise(results: pd.DataFrame) -> Part:
    heading = "Among the values that papers report for their judges"
    found = results[results[f"{WIDER}_values"] > 0]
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
        source = f"{papers} paper{'' if papers == 1 else 's'}, median {format_number(median)}"
        return f"above {lower} of {count} ({source})"

    rows = [
        {
            "Result": f"{row['criterion']}, {shown_name(row['metric'])}",
            "Statistic": f"{row['statistic']}, {row['level']}",
            "Value": format_number(row["value"]),
            "On this criterion": place(row, SAME),
            "On any criterion": place(row, WIDER),
        }
        for _, row in found.iterrows()
    ]
    text = (
        f"A value with no stated level counts as {OUTPUT} level. Papers use other data, so this is"
        " context and no test."
    )
    return Part(heading, text, pd.DataFrame(rows))
