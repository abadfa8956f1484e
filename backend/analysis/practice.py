"""What a task's papers can tell someone who plans an evaluation."""

import numpy as np
import pandas as pd

from backend.analysis.shares import with_share
from backend.store.papers import Papers
from extraction.schema import PRACTICES

# The lower ends of the ranges that sizes are counted in.
_RANGES = {
    "human_evaluators": (1, 2, 3, 4, 6, 11, 31),
    "human_items": (1, 50, 100, 200, 500, 1000),
}


def stating(papers: Papers, field: str) -> Papers:
    return papers.where((papers.column(field) > 0).to_numpy(bool, na_value=False))


def size_ranges(papers: Papers, field: str) -> pd.DataFrame:
    """Of the papers that state a size, the share in each range. ``last`` is missing at the top."""
    firsts = np.array(_RANGES[field])
    sizes = stating(papers, field).column(field).to_numpy(np.int64)
    table = pd.DataFrame({"first": firsts, "last": pd.array([*(firsts[1:] - 1), None], "Int64")})
    counts = np.bincount(np.searchsorted(firsts, sizes, side="right") - 1, minlength=len(firsts))
    return with_share(table.assign(n=len(sizes), n_yes=counts))


def in_range(papers: Papers, field: str, first: int, last: int | None) -> Papers:
    kept = papers.column(field).between(first, np.inf if last is None else last)
    return papers.where(kept.to_numpy(bool, na_value=False))


def fullest(papers: Papers, most: int) -> Papers:
    """Those that record the most of their evaluation, and of equals the newest."""
    lists = (*PRACTICES, "human_criteria", "judge_criteria", "human_agreement", "judge_agreement")
    score = sum(np.sign(papers.lengths(field)) for field in lists)
    score += papers.frame(*_RANGES).notna().to_numpy().sum(axis=1)
    years = papers.column("year").to_numpy(np.int64, na_value=0)
    return papers.where(np.lexsort((-years, -score))[:most])
