"""Choosing and ordering the rows and columns of a heatmap of associations."""

import numpy as np
import pandas as pd

from backend.analysis.likelihood import SIGNIFICANT

# LRs beyond this, or below its inverse, look alike.
LR_LIMIT = 8


def salient(pairs: pd.DataFrame, side: str, most: int) -> list[str]:
    """The commonest terms, and for up to a third of the places those with the firmest links."""
    terms = pairs[[side, f"n_{side}"]].drop_duplicates()
    by_count = terms.sort_values([f"n_{side}", side], ascending=[False, True])[side].unique()
    common = list(by_count[: most - most // 3])
    linked = pairs[(pairs["q"] < SIGNIFICANT) & (pairs["lr"] > 1)]
    firmest = linked.sort_values("g2", ascending=False, kind="stable")[side].unique()
    return list(dict.fromkeys([*common, *firmest[:most], *by_count[:most]]))[:most]


def clustered(cells: pd.DataFrame, side: str, across: list[str]) -> list[str]:
    """The terms of ``side``, with those of like log LRs next to each other (average linkage)."""
    from scipy.cluster import hierarchy  # Slow to import, and only heatmaps need it.

    rows, names = pd.factorize(cells[side], sort=True)
    if len(names) < 3:
        return list(names)
    columns = cells.groupby(across).ngroup().to_numpy()
    profiles = np.zeros((len(names), columns.max() + 1))
    # Two rare terms that never meet say nothing, and must not cluster as if they repelled.
    lr = cells["lr"].where((cells["n_both"] > 0) | (cells["q"] < SIGNIFICANT)).fillna(1)
    profiles[rows, columns] = np.log(lr.clip(1 / LR_LIMIT, LR_LIMIT))
    tree = hierarchy.linkage(profiles, "average", optimal_ordering=True)
    return list(names[hierarchy.leaves_list(tree)])
