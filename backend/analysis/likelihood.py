"""The likelihood ratio P(b | a) / P(b | not a), its tests and its adjustment for task.

The formulas are written out over arrays because SciPy takes one pair at a time: 2,000 pairs take
2 ms here and 950 ms there. The tests hold them to SciPy and statsmodels.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special

Counts = NDArray[np.float64]
Z_95 = float(special.ndtri(0.975))
SIGNIFICANT = 0.05

_ROUNDING = 1e-9
# Task explains a pair when adjusting for it leaves at most this much of the log LR.
_LEFT_OVER = 0.5


def with_likelihood(table: pd.DataFrame) -> pd.DataFrame:
    """Adds the LR, its Katz interval, G-squared and q to rows with n, n_a, n_b and n_both.

    Where a cell is zero, half a paper is added to each cell and ``smoothed`` is true; terms that
    never meet keep an LR of 0. Where every paper has ``a`` there is nothing to compare with, and
    the LR is missing. ``q`` is the Benjamini-Hochberg value over all the rows.
    """
    from scipy import stats  # Slow to import, and most commands need no statistics.

    n, n_a, n_b, both = (table[name].to_numpy(float) for name in ("n", "n_a", "n_b", "n_both"))
    smoothed = ((both == 0) | (both == n_b)) & (n_a < n)
    lr, low, high = _likelihood_ratio(n, n_a, n_b, both, 0.5 * smoothed)
    # Smoothing would give two rare terms that never meet a large LR, so it only bounds theirs.
    lr, low = (np.where(smoothed & (both == 0), 0.0, column) for column in (lr, low))
    g2 = _g_squared(n, n_a, n_b, both)
    p = special.erfc(np.sqrt(g2 / 2))  # The chi-squared tail for one degree of freedom.
    q = stats.false_discovery_control(p) if len(p) > 1 else p
    added = {"lr": lr, "lr_low": low, "lr_high": high, "g2": g2, "q": q, "smoothed": smoothed}
    return pd.concat([table, pd.DataFrame(added, table.index)], axis=1)


def _likelihood_ratio(
    n: Counts, n_a: Counts, n_b: Counts, both: Counts, half: Counts
) -> tuple[Counts, Counts, Counts]:
    with_a, without_a = both + half, n_b - both + half
    total_a = n_a + 2 * half
    total_rest = np.where(n_a < n, n - n_a + 2 * half, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        lr = (with_a / total_a) / (without_a / total_rest)
        spread = np.exp(Z_95 * np.sqrt(1 / with_a - 1 / total_a + 1 / without_a - 1 / total_rest))
    return lr, lr / spread, lr * spread


def _g_squared(n: Counts, n_a: Counts, n_b: Counts, both: Counts) -> Counts:
    observed = np.array([both, n_a - both, n_b - both, n - n_a - n_b + both])
    expected = np.array([n_a * n_b, n_a * (n - n_b), (n - n_a) * n_b, (n - n_a) * (n - n_b)]) / n
    g2: Counts = np.maximum(2 * special.rel_entr(observed, expected).sum(axis=0), 0)
    return g2


def task_sums(has_a: Any, has_b: Any, task_sets: NDArray[Any]) -> dict[str, Counts]:
    """The Mantel-Haenszel sums over task sets: numerator, denominator and variance term.

    Each has an item for every pair of columns, ordered by ``a`` and then ``b``.
    """
    (n, width_a), width_b = has_a.shape, has_b.shape[1]
    size = np.bincount(task_sets).astype(float)
    members = sparse.csr_array((np.ones(n), (task_sets, np.arange(n))), shape=(len(size), n))
    with_a, with_b = (members @ has_a).tocoo(), members @ has_b

    def over_sets(weights: Counts) -> Any:
        weighted = sparse.csr_array((weights, with_a.coords), shape=with_a.shape)
        return (weighted.T @ with_b).toarray().ravel()

    share = with_a.data / size[with_a.row]
    expected, spread = over_sets(share), over_sets(share * (1 - share))

    # The other terms are zero unless the pair meets in the task set.
    entries = has_a.tocoo()
    cells, cell_of = np.unique(
        task_sets[entries.row].astype(np.int64) * width_a + entries.col, return_inverse=True
    )
    by_cell = sparse.csr_array((entries.data, (cell_of, entries.row)), shape=(len(cells), n))
    met = (by_cell @ has_b).tocoo()
    task_set, a = np.divmod(cells[met.row], width_a)
    both, total = met.data.astype(float), size[task_set]
    share = np.bincount(cell_of)[met.row] / total
    with_b.sort_indices()
    only_b = with_b[task_set, met.col] - both if len(both) else both

    def over_meetings(weights: Counts) -> Any:
        return np.bincount(a * width_b + met.col, weights, width_a * width_b)

    return {
        "above": over_meetings(both * (1 - share)),
        "below": expected - over_meetings(both * share),
        "spread": spread - over_meetings(both * only_b / total),
    }


def with_task_adjustment(table: pd.DataFrame) -> pd.DataFrame:
    """Turns the columns of ``task_sums`` into the adjusted LR and its Greenland-Robins interval.

    Zero counts are treated as in the pooled LR. The adjusted LR is missing where no task set has
    papers both with and without ``a`` and one with ``b``.
    """
    n, n_a, n_b, both, above, below, spread = (
        table[name].to_numpy(float)
        for name in ("n", "n_a", "n_b", "n_both", "above", "below", "spread")
    )
    share = n_a / n
    is_known = above + below > _ROUNDING
    never = above < _ROUNDING
    above, below, smoothed = _smoothed(above, below, share)
    with np.errstate(divide="ignore", invalid="ignore"):
        lr = np.where(is_known, above / below, np.nan)
        variance = np.maximum(spread + smoothed * share * (1 - share), 0) / (above * below)
        margin = np.exp(Z_95 * np.sqrt(variance))
        pooled = np.divide(*_smoothed(both * (1 - share), (n_b - both) * share, share)[:2])
        left_over = np.log(lr) / np.log(pooled)
    low, high = np.where(never & is_known, 0.0, lr / margin), lr * margin
    # A wide interval that still holds the pooled LR shows nothing about task.
    has_moved = (left_over <= _LEFT_OVER) & ~table["lr"].between(low, high).to_numpy()
    is_firm = table["q"].to_numpy() < SIGNIFICANT
    return table.drop(columns=["above", "below", "spread"]).assign(
        lr_task=np.where(never & is_known, 0.0, lr),
        lr_task_low=low,
        lr_task_high=high,
        task_smoothed=smoothed & is_known,
        task_explains=is_firm & (has_moved | (~is_known & (both > 0))),
    )


def _smoothed(above: Counts, below: Counts, share: Counts) -> tuple[Counts, Counts, Any]:
    """The two sums smoothed where either is zero, and a mask of those places.

    Smoothing adds half a paper with ``b`` to those with ``a`` and to those without.
    """
    is_zero = np.minimum(above, below) < _ROUNDING
    return above + is_zero * (1 - share) / 2, below + is_zero * share / 2, is_zero
