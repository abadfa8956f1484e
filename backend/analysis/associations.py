"""Which terms appear in the same papers more often than chance has it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from extraction.errors import UsageError
from extraction.schema import DETAILS, QUESTION_OF, QUESTIONS

DEFAULT_PAIR = "metrics:human_criteria"
AMONG = ("default", "all")
PAIRABLE = (
    *(name for name, question in QUESTIONS.items() if question.is_yes_no),
    *(name for name, d in DETAILS.items() if d.is_list and d.kind != "agreement"),
)
MAX_PAIRS = 5_000_000
_Z_95 = 1.959963984540054


def associations(
    papers: pd.DataFrame, pair: str = DEFAULT_PAIR, among: str = "default", min_papers: int = 1
) -> pd.DataFrame:
    """A row for every pair of terms that are each in ``min_papers`` papers or more.

    LR = P(b | a) / P(b | not a), with the Katz interval. Where a cell is zero, half a paper is
    added to each cell and ``smoothed`` is true; terms that never meet keep an LR of 0.
    Where every paper has ``a`` there is nothing to compare with, and the LR is missing.
    ``q`` is the Benjamini-Hochberg value of the G-squared test over all the rows.
    """
    from scipy import stats  # Slow to import, and most commands need no statistics.

    first, second = _fields(pair)
    papers = population(papers, pair, among)
    names_a, has_a = _incidence(papers, first, min_papers)
    names_b, has_b = _incidence(papers, second, min_papers)
    if len(names_a) * len(names_b) > MAX_PAIRS:
        raise UsageError(f"{pair} has over {MAX_PAIRS:,} pairs; raise the minimum of papers a term")
    table = pd.DataFrame(
        {
            "a": pd.array(np.repeat(names_a, len(names_b)), dtype="string"),
            "b": pd.array(np.tile(names_b, len(names_a)), dtype="string"),
            "n": len(papers),
            "n_a": np.repeat(has_a.sum(axis=0), len(names_b)),
            "n_b": np.tile(has_b.sum(axis=0), len(names_a)),
            "n_both": (has_a.T @ has_b).toarray().ravel(),
        }
    )
    if first == second:
        table = table[table["a"] != table["b"]]
    n, n_a, n_b, both = (table[name].to_numpy(float) for name in ("n", "n_a", "n_b", "n_both"))
    smoothed = ((both == 0) | (both == n_b)) & (n_a < n)
    lr, low, high = _likelihood_ratio(n, n_a, n_b, both, 0.5 * smoothed)
    # Smoothing would give two rare terms that never meet a large LR, so it only bounds theirs.
    lr, low = (np.where(smoothed & (both == 0), 0.0, column) for column in (lr, low))
    g2 = _g_squared(n, n_a, n_b, both)
    q = stats.false_discovery_control(stats.chi2.sf(g2, 1)) if len(g2) else g2
    table = table.assign(lr=lr, lr_low=low, lr_high=high, g2=g2, q=q, smoothed=smoothed)
    return table.sort_values(["n_both", "a", "b"], ascending=[False, True, True], ignore_index=True)


def population(papers: pd.DataFrame, pair: str, among: str = "default") -> pd.DataFrame:
    """The papers that answered both fields, and by default name a criterion if one is criteria."""
    if among not in AMONG:
        raise UsageError(f"among takes {' or '.join(AMONG)}, not {among!r}")
    fields = _fields(pair)
    papers = papers[list(dict.fromkeys(["paper_id", *fields, *map(QUESTION_OF.get, fields)]))]
    for field in fields:
        papers = papers[papers[QUESTION_OF[field]].notna()]
        if among == "default" and field in DETAILS and DETAILS[field].kind == "criterion":
            papers = papers.loc[[bool(terms) for terms in papers[field]]]
    return papers


def _fields(pair: str) -> tuple[str, str]:
    first, _, second = (part.strip() for part in pair.partition(":"))
    if first not in PAIRABLE or second not in PAIRABLE:
        raise UsageError(f"a pair is written FIELD:FIELD, from {', '.join(PAIRABLE)}; not {pair!r}")
    return first, second


def _incidence(papers: pd.DataFrame, field: str, min_papers: int) -> tuple[NDArray[Any], Any]:
    """The terms, and a sparse papers-by-terms matrix. A question's one term is its own name."""
    from scipy import sparse

    lists = papers[field] if field in DETAILS else [[field] if yes else [] for yes in papers[field]]
    rows = np.repeat(np.arange(len(papers)), [len(terms) for terms in lists])
    columns, names = pd.factorize(np.array([t for terms in lists for t in terms], dtype=object))
    matrix = sparse.csc_array(
        (np.ones(len(rows), dtype=np.int64), (rows, columns)), shape=(len(papers), len(names))
    )
    frequent = np.flatnonzero(matrix.sum(axis=0) >= min_papers)
    return names[frequent], matrix[:, frequent]


Counts = NDArray[np.float64]


def _likelihood_ratio(
    n: Counts, n_a: Counts, n_b: Counts, both: Counts, half: Counts
) -> tuple[Counts, Counts, Counts]:
    with_a, without_a = both + half, n_b - both + half
    total_a = n_a + 2 * half
    total_rest = np.where(n_a < n, n - n_a + 2 * half, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        lr = (with_a / total_a) / (without_a / total_rest)
        spread = np.exp(_Z_95 * np.sqrt(1 / with_a - 1 / total_a + 1 / without_a - 1 / total_rest))
    return lr, lr / spread, lr * spread


def _g_squared(n: Counts, n_a: Counts, n_b: Counts, both: Counts) -> Counts:
    from scipy.special import rel_entr

    observed = np.array([both, n_a - both, n_b - both, n - n_a - n_b + both])
    expected = np.array([n_a * n_b, n_a * (n - n_b), (n - n_a) * n_b, (n - n_a) * (n - n_b)]) / n
    g2: Counts = np.maximum(2 * rel_entr(observed, expected).sum(axis=0), 0)
    return g2
