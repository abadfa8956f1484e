"""The object that ``evalatlas.open_store()`` returns."""

from pathlib import Path
from typing import Any, Literal

import pandas as pd

from backend.analysis.associations import DEFAULT_PAIR
from backend.exchange.exports import export_table
from backend.records import corrections
from backend.records.filters import Filters
from backend.records.view import View, revision_of


class Atlas:
    """A store. Every call sees its latest state, also while a batch is writing.

    Tables are pandas DataFrames with the columns of ``evalatlas export``, and take its filters as
    keywords: ``judge_model="GPT-4"``, ``year=[2024, 2025]``, ``study_scope=True``. A name that does
    not exist raises UsageError.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._last_view = View(directory)

    def table(self, name: str, **arguments: Any) -> pd.DataFrame:
        """The export table called ``name``."""
        options = {k: arguments.pop(k) for k in ("pair", "among", "min_papers") if k in arguments}
        return export_table(self._view(), name, Filters.of(**arguments), **options)

    def papers(self, **filters: Any) -> pd.DataFrame:
        return self.table("papers", **filters)

    def evidence(self, **filters: Any) -> pd.DataFrame:
        return self.table("evidence", **filters)

    def adoption(self, **filters: Any) -> pd.DataFrame:
        return self.table("adoption", **filters)

    def associations(
        self,
        pair: str = DEFAULT_PAIR,
        *,
        among: str = "default",
        min_papers: int = 1,
        **filters: Any,
    ) -> pd.DataFrame:
        return self.table("associations", pair=pair, among=among, min_papers=min_papers, **filters)

    def judge_agreement(self, **filters: Any) -> pd.DataFrame:
        return self.table("judge-agreement", **filters)

    def stated_pairs(self, **filters: Any) -> pd.DataFrame:
        return self.table("stated-pairs", **filters)

    def corrections(self, **filters: Any) -> pd.DataFrame:
        return self.table("corrections", **filters)

    def terms(self, **filters: Any) -> pd.DataFrame:
        return self.table("terms", **filters)

    def text(self, paper: str) -> str | None:
        """The paper's current parsed text, or None if the store has only results for it."""
        view = self._view()
        hashes = view.paper(paper, Filters())["text_hash"].dropna().tolist()
        texts: list[str] = view.snapshot.lookup("texts", "text_hash", hashes)["text"].to_pylist()
        return texts[0] if texts else None

    def status(self) -> dict[str, Any]:
        """What ``evalatlas status --json`` prints."""
        return self._view().status()

    def correct(
        self,
        paper: str,
        field: str,
        value: Any,
        *,
        op: Literal["set", "add", "remove", "confirm"] = "set",
        who: str | None = None,
        why: str = "",
    ) -> str:
        """Log a correction and return its id. ``add`` and ``remove`` take one item of a list."""
        return corrections.correct(self._view(), paper, field, value, op, who=who, why=why).id

    def undo(self, correction_id: str, *, who: str | None = None, why: str = "") -> str:
        """Log that a correction no longer holds, and return the new entry's id."""
        return corrections.undo(self._view(), correction_id, who=who, why=why).id

    def _view(self) -> View:
        if revision_of(self.directory) != self._last_view.revision:
            self._last_view = View(self.directory, self._last_view)
        return self._last_view
