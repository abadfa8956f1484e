"""Which pairs of terms a heatmap tests, and which of them it shows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from backend.analysis.associations import associations, untested_pairs
from backend.analysis.likelihood import SIGNIFICANT
from backend.analysis.shares import population
from backend.records.selection import Papers

# LRs beyond this, or below its inverse, look alike.
LR_LIMIT = 8
_ROWS = 18
_COLUMNS = 22
# Unless the user sets a minimum of papers per term, it rises until no more terms than this pass.
_MOST_TERMS = 120
_USUAL_MINIMUM = 5
# With fewer papers, every term is tested.
_FEW_PAPERS = 200


class Side(NamedTuple):
    """A block of columns. Its q-values are over all its ``pairs``, shown or not."""

    field: str
    papers: Papers
    min_papers: int
    pairs: pd.DataFrame


def tested_side(
    papers: Papers,
    fields: tuple[str, str],
    among: str,
    min_papers: int | None,
    wanted: tuple[Sequence[str], Sequence[str]],
) -> Side:
    """The pairs of two fields. ``wanted`` are row and column terms that must be among them."""
    papers = population(papers, *fields, among=among)
    if not min_papers:
        counts = [papers.counts(field) for field in fields]
        asked = [
            int(c[t]) for c, terms in zip(counts, wanted, strict=True) for t in terms if t in c
        ]
        min_papers = min([automatic_minimum(papers, fields, _USUAL_MINIMUM, _MOST_TERMS), *asked])
    pairs = associations(papers, ":".join(fields), among, min_papers)
    return Side(fields[1], papers, min_papers, pairs)


def automatic_minimum(papers: Papers, fields: Sequence[str], usual: int, most_terms: int) -> int:
    """The minimum of papers per term: ``usual``, or more if too many terms would pass."""
    counts = map(papers.counts, fields)
    crowded = [int(c.iloc[most_terms]) + 1 for c in counts if len(c) > most_terms]
    return max([usual if len(papers) >= _FEW_PAPERS else 1, *crowded])


def shown_cells(
    field: str, sides: Mapping[str, Side], rows: Sequence[str], columns: Sequence[str]
) -> pd.DataFrame:
    """The cells of these rows and columns. Without any, those of the most telling terms."""
    pairs = pd.concat([s.pairs.assign(side=name) for name, s in sides.items()], ignore_index=True)
    rows = list(rows) or salient(pairs, "a", _ROWS)
    columns = list(columns) or salient(pairs, "b", _COLUMNS // len(sides))
    cells = pairs[pairs["a"].isin(rows) & pairs["b"].isin(columns)]
    parts = []
    for name, side in sides.items():
        parts.append(cells[cells["side"] == name])
        # A term may be common on one side and under the minimum on the other.
        if len(sides) > 1 and len(parts[-1]) < len(rows) * len(columns):
            rare = untested_pairs(side.papers, field, side.field, rows, columns)
            parts.append(rare.assign(side=name))
    return pd.concat(parts, ignore_index=True).drop_duplicates(["side", "a", "b"])


def salient(pairs: pd.DataFrame, side: str, most: int) -> list[str]:
    """The commonest terms, and for up to a third of the places those with the firmest links."""
    terms = pairs[[side, f"n_{side}"]].drop_duplicates()
    by_count = terms.sort_values([f"n_{side}", side], ascending=[False, True])[side].unique()
    common = list(by_count[: most - most // 3])
    linked = pairs[(pairs["q"] < SIGNIFICANT) & (pairs["lr"] > 1)]
    firmest = linked.sort_values("g2", ascending=False, kind="stable")[side].unique()
    return list(dict.fromkeys([*common, *firmest[:most], *by_count[:most]]))[:most]


def clustered(cells: pd.DataFrame, side: str, across: list[str]) -> list[str]:
    """The terms of ``side``, with similar log LRs side by side (average linkage)."""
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
