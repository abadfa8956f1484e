"""Heatmaps of associations, for the Associations page and the task guide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from backend.analysis.associations import associations, clustered, salient, untested_pairs
from backend.analysis.shares import population
from backend.records.selection import Papers
from evalatlas.ui import phrases, text
from evalatlas.ui.charts.heatmap import heatmap
from evalatlas.ui.downloads import downloads
from evalatlas.ui.figure import Figure, empty
from evalatlas.ui.frame import Page
from evalatlas.ui.tracing import Behind, with_all
from extraction.errors import UsageError

CO_USE = (
    "The likelihood ratio (LR) says how many times likelier a column's term is in papers with the"
    " row's term than in those without. It means co-use, not that a metric measures a criterion."
)
_KEY = (
    "Like rows and columns stand together. A faint cell may be chance (q ≥ 0.05). 0 means no paper,"
    " and a blank that none on that side has the term."
)
_TASK_KEY = (
    " In a dashed cell task explains the link: at least half of the log LR goes when only papers on"
    " the same tasks are compared."
)
_ROWS, _COLUMNS = 18, 22
# Unless the user sets a minimum, it rises until a side has no more terms than this.
_MOST_TERMS = 120
_USUAL_MINIMUM, _SMALL = 5, 200
_HEADINGS = {
    "side": "Side", "row": "Row", "column": "Column", "n_both": "Both", "n_a": "With row",
    "n_b": "With column", "n": "Papers", "lr": "LR", "lr_task": "Task-adjusted LR",
    "task_explains": "Task explains", "lr_low": "LR from", "lr_high": "LR to", "g2": "G²", "q": "q",
    "lr_task_low": "Adjusted from", "lr_task_high": "Adjusted to", "smoothed": "Zero smoothed",
}  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Heatmap:
    """``sides`` gives the field of each block of columns, by its heading."""

    name: str
    title: str
    papers: Papers
    field: str
    sides: Mapping[str, str]
    among: str = "default"
    minimum: int | None = None
    adjusted: bool = False
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()

    def show(self, page: Page) -> None:
        counted = {
            s: population(self.papers, self.field, f, among=self.among)
            for s, f in self.sides.items()
        }
        least = {side: self.minimum or self._minimum(side, p) for side, p in counted.items()}
        try:
            tables = {
                side: associations(counted[side], f"{self.field}:{field}", self.among, least[side])
                for side, field in self.sides.items()
            }
        except UsageError as error:
            text.notice(f"{error}.", "bad")
            return
        which = "; ".join(
            f"{f'{len(counted[side]):,} ' * (len(counted) > 1)}that"
            f" {phrases.population(self.field, field, among=self.among)}"
            for side, field in self.sides.items()
        )
        which = f"({which})" if len(counted) > 1 else which
        pairs = pd.concat([t.assign(side=side) for side, t in tables.items()], ignore_index=True)
        cells = self._cells(pairs, counted)
        if cells.empty:
            st.subheader(self.title, anchor=False)
            empty(f"{which}, with terms in {min(least.values()):,} or more of them")
            return
        tested = " and ".join(
            f"{len(t):,} pairs of terms in {least[side]:,} or more papers"
            + f" ({side})" * bool(side)
            for side, t in tables.items()
        )
        key = _KEY + _TASK_KEY * self._is_adjustable
        self._figure(page, cells, counted, which, f"{key} q is over {tested}.")
        with st.expander("Every pair, for download"):
            for side, table in tables.items():
                label = phrases.label(self.sides[side])
                downloads(f"associations-{self.sides[side]}", label, table.copy)

    @property
    def _is_adjustable(self) -> bool:
        return "tasks" not in (self.field, *self.sides.values())

    def _minimum(self, side: str, papers: Papers) -> int:
        """Low enough for the terms that were asked for."""
        counts = [papers.counts(field) for field in (self.field, self.sides[side])]
        crowded = [int(c.iloc[_MOST_TERMS]) + 1 for c in counts if len(c) > _MOST_TERMS]
        asked = [
            int(c[t])
            for c, terms in zip(counts, (self.rows, self.columns), strict=True)
            for t in terms
            if t in c
        ]
        return min([max([_USUAL_MINIMUM if len(papers) >= _SMALL else 1, *crowded]), *asked])

    def _cells(self, pairs: pd.DataFrame, counted: dict[str, Papers]) -> pd.DataFrame:
        rows = list(self.rows) or salient(pairs, "a", _ROWS)
        columns = list(self.columns) or salient(pairs, "b", _COLUMNS // len(self.sides))
        cells = pairs[pairs["a"].isin(rows) & pairs["b"].isin(columns)]
        parts = []
        for side, field in self.sides.items():
            parts.append(cells[cells["side"] == side])
            # A term may be common on one side and under the minimum on the other.
            if len(self.sides) > 1 and len(parts[-1]) < len(rows) * len(columns):
                parts.append(
                    untested_pairs(counted[side], self.field, field, rows, columns).assign(
                        side=side
                    )
                )
        return pd.concat(parts, ignore_index=True).drop_duplicates(["side", "a", "b"])

    def _figure(
        self, page: Page, cells: pd.DataFrame, counted: dict[str, Papers], which: str, reading: str
    ) -> None:
        other = next(iter(self.sides.values()))
        row_name, column_name = partial(phrases.term, self.field), partial(phrases.term, other)
        named = cells.assign(row=cells["a"].map(row_name), column=cells["b"].map(column_name))

        def behind(row: pd.Series) -> Behind:
            return with_all(counted[row.side], (self.field, row.a), (self.sides[row.side], row.b))

        labels = [
            f"{r.row} with {r.column}{f' ({r.side})' * bool(r.side)}:"
            f" {phrases.count(r.n_both, 'paper')}."
            f" Of {r.n:,} counted, {r.n_a:,} have the first and {r.n_b:,} the second."
            f" {phrases.ratio(r)}"
            for r in named.itertuples()
        ]
        Figure(
            name=self.name,
            title=self.title,
            table=cells,
            drawn={"row": named["row"], "column": named["column"], "label": labels},
            chart=partial(
                heatmap,
                rows=clustered(named, "row", ["side", "column"]),
                columns=clustered(named, "column", ["side", "row"]),
                adjusted=self.adjusted,
            ),
            behind=behind,
            counted=self.papers.within(*counted.values()),
            which=which,
            reading=reading,
            smallest=min(map(len, counted.values())),
        ).show(page)
        _table(named, len(self.sides) > 1, self._is_adjustable)


def _table(cells: pd.DataFrame, has_sides: bool, is_adjustable: bool) -> None:
    text.plain(
        "The same cells, firmest first"
        + ", with the task-adjusted LR beside the pooled one" * is_adjustable,
        "label",
    )
    config = {
        name: st.column_config.NumberColumn(heading, format="%.3f" if name == "q" else "%.2f")
        if cells[name].dtype == float
        else heading
        for name, heading in _HEADINGS.items()
    }
    shown = cells.sort_values("g2", ascending=False)[
        [n for n in list(_HEADINGS)[not has_sides :] if is_adjustable or "task" not in n]
    ]
    st.dataframe(
        shown,
        hide_index=True,
        height=min(35 * len(shown) + 38, 283),
        column_config=config,
        placeholder="–",
    )
