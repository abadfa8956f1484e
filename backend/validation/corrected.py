"""Shares corrected for the reader's errors, by prediction-powered inference.

For a yes/no answer, the power-tuned estimate (Angelopoulos et al. 2023, PPI++) comes to this: of
the papers on which the reader says yes, take the share that the labels confirm; of the others, the
share that it missed; and weigh the two by how often it says yes. Errors are few, so a normal
interval would be too short. The three shares' Wilson intervals are combined instead (MOVER).
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backend.analysis.shares import adoption, with_share
from backend.store.filters import Filters
from backend.store.papers import Papers
from backend.store.values import UNKNOWN
from backend.store.view import View
from backend.validation.labels import Item
from backend.validation.samples import Sample, population_of, samples
from extraction.schema import YES

LEAST_LABELS = 10
COLUMNS = {"sample": "string", "n_labelled": "Int64"} | dict.fromkeys(
    ("corrected", "corrected_low", "corrected_high"), "Float64"
)


class Basis(NamedTuple):
    """A sample, its settled labels, and the uncorrected answers of the papers it can speak for."""

    sample: Sample
    settled: dict[Item, Any]
    papers: Papers


def corrected_share(
    said_yes: int, n: int, said: NDArray[Any], truth: NDArray[Any]
) -> tuple[float, float, float]:
    """(estimate, low, high), from the reader's count over all papers and a labelled sample."""
    counts = {
        "n_yes": [truth[said].sum(), truth[~said].sum(), said_yes],
        "n": [said.sum(), (~said).sum(), n],
    }
    # With no label for one of its answers, the reader is believed but anything is possible.
    table = with_share(pd.DataFrame(counts)).fillna(
        {"share": pd.Series([1, 0]), "low": 0, "high": 1}
    )
    share, low, high = (table[name].to_numpy() for name in ("share", "low", "high"))
    confirmed, missed, rate = share
    slopes = np.array([rate, 1 - rate, confirmed - missed])
    estimate = rate * confirmed + (1 - rate) * missed
    moves = slopes * np.array([low - share, high - share])
    down, up = np.linalg.norm(moves.min(axis=0)), np.linalg.norm(moves.max(axis=0))
    return float(estimate), float(max(estimate - down, 0)), float(min(estimate + up, 1))


def basis_for(view: View, filters: Filters, papers: Papers) -> Basis | None:
    """Of the samples that were drawn from all of ``papers``, the one with the most labels here."""
    read = papers.having("status", "read", "partial")
    options = []
    for sample in samples(view.directory).values():
        settled = sample.labels(view.questionnaire).settled()
        ids = set(read.with_ids(sample.papers).column("paper_id")) if settled else set()
        if settled := {item: value for item, value in settled.items() if item[0] in ids}:
            # Corrections are left out: one that follows a label would hide the reader's error.
            own = view.records(filters, corrected=False).papers.where(
                read.with_ids(population_of(sample)).rows
            )
            options.append(Basis(sample, settled, own))
    return max(options, key=lambda basis: (len(basis.papers), len(basis.settled)), default=None)


def corrected_rows(basis: Basis, papers: Papers, methods: list[str]) -> Iterator[dict[str, Any]]:
    """For each method with enough labels among ``papers``, if the sample can speak for them all."""
    covered = basis.papers.within(papers)
    if len(covered) < len(papers.having("status", "read", "partial")):
        return
    drawn = covered.with_ids(basis.sample.papers)
    for method in methods:
        answered, everyone = drawn.answered(method), covered.answered(method)
        rows = zip(answered.column("paper_id"), answered.column(method), strict=True)
        pairs = [
            (said, basis.settled[p, method] == YES)
            for p, said in rows
            if (p, method) in basis.settled
        ]
        if len(pairs) >= LEAST_LABELS:
            figures = corrected_share(
                len(everyone.naming(method)), len(everyone), *np.array(pairs, bool).T
            )
            yield {
                "method": method,
                **dict(zip(COLUMNS, (basis.sample.name, len(pairs), *figures), strict=True)),
            }


def corrected_adoption(
    papers: Papers, basis: Basis | None, methods: Sequence[str] = ()
) -> pd.DataFrame:
    """The adoption table.

    Each year is corrected by its own labels, since errors change with time.
    """
    table = adoption(papers, methods)
    rows = [
        row | {"year": None if year == UNKNOWN else int(year)}
        for year in (papers.commonest("year") if basis else ())
        if basis
        for row in corrected_rows(
            basis, papers.having("year", year), list(table["method"].unique())
        )
    ]
    types = {"year": "Int64", "method": "string"} | COLUMNS
    if not rows:
        empty = {name: pd.array([None] * len(table), kind) for name, kind in COLUMNS.items()}
        return pd.concat([table, pd.DataFrame(empty, table.index)], axis=1)
    return table.merge(
        pd.DataFrame(rows, columns=list(types), dtype=object).astype(types),
        "left",
        ["year", "method"],
    )
