"""Where a result falls among the values that papers report for their judges."""

import pandas as pd

from backend.analysis.reported import reported_values
from backend.store.papers import Papers
from backend.workbench.table import HUMAN
from backend.workbench.validating.comparing import LENGTH, OUTPUT
from extraction.terms import normalise
from extraction.terms.criteria import meaning

_FIGURES = {"values": "Int64", "papers": "Int64", "lower": "Int64", "median": "Float64"}
SAME, WIDER = "reported", "wider"


def placed(results: pd.DataFrame, papers: Papers, criterion: str | None) -> pd.DataFrame:
    """Adds the values with the same statistic, level and criterion, and those on any criterion.

    Few papers state a level. A value without one counts as about outputs.
    """
    reported = reported_values(papers, "judge_agreement")
    topics = reported["criterion"].fillna("").map(meaning)
    rows = []
    for row in results.itertuples():
        name = normalise("criterion", criterion or row.human.removeprefix(HUMAN).replace("_", " "))
        is_wanted = row.metric != LENGTH and not pd.isna(row.value)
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
