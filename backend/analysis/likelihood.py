"""The likelihood ratio P(b | a) / P(b | not a) and its tests, for many 2x2 tables at once."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

Counts = NDArray[np.float64]
Z_95 = float(special.ndtri(0.975))
SIGNIFICANT = 0.05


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
