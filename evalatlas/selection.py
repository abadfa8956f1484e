"""A selection of papers: what filters give, and what tables and figures are made from."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from backend.analysis.shares import population
from backend.annotation.queue import review_queue
from backend.exchange.exports import bibtex, export_table
from backend.records.filters import FilterOptions, Filters, matching
from backend.records.quotes import current_quotes
from backend.records.selection import Papers
from backend.records.view import View


class Selection:
    """Some papers of a store, as they were when ``Atlas.select`` was called."""

    def __init__(self, view: View, filters: Filters, papers: Papers | None = None) -> None:
        self.filters = filters
        self._view = view
        self._papers = view.papers(filters) if papers is None else papers
        self._is_narrowed = papers is not None

    def __len__(self) -> int:
        return len(self._papers)

    def __getitem__(self, positions: slice) -> "Selection":
        return self._narrowed(self._papers.where(positions))

    def __repr__(self) -> str:
        return f"<Selection of {len(self):,} papers; filters: {self.filters.describe() or 'none'}>"

    @property
    def ids(self) -> list[str]:
        return list(self._papers.column("paper_id").tolist())

    @property
    def reader(self) -> str:
        """The reader whose answers these are."""
        return self.filters.reader_for(self._view.collections)

    def but(self, **changes: Unpack[FilterOptions]) -> "Selection":
        """The papers that pass the same filters with some replaced."""
        return Selection(self._view, self.filters.but(**changes))

    def read(self) -> "Selection":
        """Those that a reader has answered anything of."""
        return self._narrowed(self._papers.read())

    def having(self, field: str, *terms: str) -> "Selection":
        """Those with any of these terms. With no terms: with any term at all, or with a yes."""
        papers = self._papers
        return self._narrowed(papers.having(field, *terms) if terms else papers.naming(field))

    def answered(self, field: str) -> "Selection":
        """Those with an answer to the field's question."""
        return self._narrowed(self._papers.answered(field))

    def denominator(self, field: str) -> "Selection":
        """Those that a share of the field is counted among."""
        return self._narrowed(population(self._papers, field))

    def counts(self, field: str) -> pd.Series:
        """The number of papers with each of the field's terms, commonest first."""
        return self._papers.counts(field)

    def commonest(self, field: str, most: int | None = None) -> list[str]:
        return self._papers.commonest(field, most)

    def terms_named(self, field: str, *names: str) -> list[str]:
        """The store's terms that these names stand for, in any letter case or as synonyms."""
        return matching(self._papers.whole, [field], names)

    def records(self, *columns: str) -> pd.DataFrame:
        """These columns of the papers' records. It is quicker than ``table("papers")``."""
        return self._papers.frame(*columns).reset_index(drop=True)

    def table(self, name: str = "papers", **options: Any) -> pd.DataFrame:
        """The table of ``evalatlas export`` that has this name."""
        filters = self.filters.but(paper_id=self.ids) if self._is_narrowed else self.filters
        return export_table(self._view, name, filters, **options)

    def quotes(self) -> pd.DataFrame:
        """The same as ``table("evidence")``."""
        records = self._view.records(self.filters)
        return current_quotes(self._view.snapshot, records, self._papers.frame())

    def spellings(self, field: str) -> pd.DataFrame:
        """Each ``term`` of the field with each ``spelling``, and its number of papers, ``n``."""
        return self._view.spellings(self.filters, field).counts(self._papers)

    def bibtex(self) -> str:
        return bibtex(self._papers).decode()

    def review_queue(self, questions: Sequence[str] = ()) -> pd.DataFrame:
        """The answers that nobody has checked, the likeliest to be wrong first."""
        view, reader = self._view, self.reader
        queue = view.cached(("queue", reader), lambda: review_queue(view, reader))
        wanted = np.isin(queue["row"], self._papers.rows, kind="table")
        if questions:
            wanted &= queue["question"].isin(questions).to_numpy()
        return queue[wanted].drop(columns="row").reset_index(drop=True)

    def _narrowed(self, papers: Papers) -> "Selection":
        return Selection(self._view, self.filters, papers)
