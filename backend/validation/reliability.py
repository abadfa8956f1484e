"""How well readers agree with each other, and annotators with each other."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import krippendorff
import numpy as np
import pandas as pd

from backend.analysis.shares import method_shares
from backend.store.filters import Filters
from backend.store.papers import Papers
from backend.store.view import View
from backend.validation.labels import Labels
from extraction.readers.model.reader import VERIFIED
from extraction.readers.voting import VOTE

ALL = "all"
COLUMNS = ["field", "first", "second", "n", "agreement", "kappa", "alpha"]
# These are made from other readers' answers, so they would inflate the agreement of all.
_DERIVED = (VOTE, VERIFIED, "study", "study:vote", "study:verified")


def between_annotators(labels: Labels) -> pd.DataFrame:
    """Of their own labels, before any was resolved."""
    own = {name: labels.by(name) for name in labels.annotators}
    tables = {
        field: pd.DataFrame(
            {
                name: {p: v for (p, f), v in found.items() if f == field}
                for name, found in own.items()
            }
        )
        for field in labels.questionnaire.questions
    }
    return _table(tables, labels.annotators)


def between_readers(view: View, papers: Papers) -> pd.DataFrame:
    own = _own_answers(view, papers)
    tables = {
        field: pd.DataFrame({reader: found.column(field) for reader, found in own.items()})
        for field in view.questionnaire.questions
    }
    return _table(tables, [reader for reader in own if reader not in _DERIVED])


def yes_rates(view: View, papers: Papers) -> pd.DataFrame:
    """How often each reader says yes."""
    questions = list(filter(view.questionnaire.is_yes_no, view.questionnaire.questions))
    tables = [
        method_shares(p, methods=questions).assign(reader=r)
        for r, p in _own_answers(view, papers).items()
    ]
    return (
        pd.concat(tables, ignore_index=True).rename(columns={"method": "field"})
        if tables
        else pd.DataFrame()
    )


def _own_answers(view: View, papers: Papers) -> dict[str, Papers]:
    """Every reader's records have the same papers in the same rows."""
    return {
        reader: view.records(Filters(reader=reader), corrected=False).papers.where(papers.rows)
        for reader in view.own_readers
    }


def _table(tables: Mapping[str, pd.DataFrame], independent: Sequence[str]) -> pd.DataFrame:
    """Each table has a row a paper and a column a rater."""
    rows: list[tuple[Any, ...]] = []
    for field, table in tables.items():
        codes = pd.factorize(table.to_numpy(object).ravel())[0].reshape(table.shape)
        ratings = pd.DataFrame(np.where(codes < 0, np.nan, codes), columns=table.columns)
        for first, second in combinations(table.columns, 2):
            if len(both := ratings[[first, second]].dropna()):
                same = (both[first] == both[second]).mean()
                rows.append((field, first, second, len(both), same, _kappa(both), _alpha(both)))
        together = ratings[list(independent)].dropna(thresh=2).dropna(axis=1, how="all")
        if together.shape[1] > 2:
            same = (together.min(axis=1) == together.max(axis=1)).mean()
            rows.append((field, ALL, ALL, len(together), same, np.nan, _alpha(together)))
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[:3], "string"))


def _varies(ratings: pd.DataFrame) -> bool:
    """Where everyone always says the same, agreement beyond chance is undefined."""
    return bool(ratings.min(axis=None) != ratings.max(axis=None))


def _kappa(pair: pd.DataFrame) -> float:
    from sklearn.metrics import cohen_kappa_score  # Slow to import.

    return float(cohen_kappa_score(*pair.to_numpy(int).T)) if _varies(pair) else np.nan


def _alpha(ratings: pd.DataFrame) -> float:
    if not _varies(ratings):
        return np.nan
    return float(krippendorff.alpha(ratings.to_numpy().T, level_of_measurement="nominal"))
