"""How many papers say that a metric measures a criterion."""

import pandas as pd

from backend.store.papers import Papers
from extraction.stated_pairs import StatedPair

FIELD = "metric_criteria"
_TYPES = {"metric": "string", "criterion": "string", "n_stated": "Int64", "n_metric": "Int64"}


def stated_pairs(papers: Papers) -> pd.DataFrame:
    """Commonest first. ``n_metric`` counts the papers that use the metric, whatever they say."""
    users = papers.counts("metrics")
    rows = [
        (*pair, n, users.get(pair.metric, 0))
        for item, n in papers.counts(FIELD).items()
        if (pair := StatedPair.parse(str(item)))
    ]
    return pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)


def most_stated(pairs: pd.DataFrame, column: str, limit: int) -> list[str]:
    """The metrics or criteria with the most statements, in that order."""
    totals = pairs.groupby(column)["n_stated"].sum().sort_values(ascending=False, kind="stable")
    return list(totals.index[:limit])
