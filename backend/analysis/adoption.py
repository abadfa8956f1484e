"""How many papers use each way of evaluating, by year."""

import pandas as pd

from extraction.schema import METHODS

_TYPES = {
    "year": "Int64", "method": "string", "n": "Int64", "n_yes": "Int64",
    "share": "Float64", "low": "Float64", "high": "Float64",
}  # fmt: skip


def adoption(papers: pd.DataFrame) -> pd.DataFrame:
    """``n`` counts the papers that answered: failed and unread ones are never a "no"."""
    rows = []
    for year, group in papers[["year", *METHODS]].groupby("year", dropna=False):
        for method in METHODS:
            if n := int(group[method].count()):
                yes = int(group[method].sum())
                rows.append((year, method, n, yes, yes / n, *wilson(yes, n)))
    return pd.DataFrame(rows, columns=list(_TYPES), dtype=object).astype(_TYPES)


def wilson(yes: int, n: int) -> tuple[float, float]:
    """The 95% Wilson interval of a share."""
    from scipy.stats import binomtest  # Slow to import, and most commands need no statistics.

    interval = binomtest(yes, n).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)
