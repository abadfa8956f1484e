"""Shares of papers, each with its denominator and its 95% Wilson interval."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from backend.analysis.likelihood import Z_95
from backend.records.selection import QCET_FIELDS, Papers
from extraction.errors import UsageError
from extraction.schema import DETAILS, PRACTICES

AMONG = ("default", "all")

_ADOPTION = {
    "year": "Int64", "method": "string", "n": "Int64", "n_yes": "Int64",
    "share": "Float64", "low": "Float64", "high": "Float64",
}  # fmt: skip


def is_criteria(field: str) -> bool:
    return field in QCET_FIELDS or (field in DETAILS and DETAILS[field].kind == "criterion")


def population(papers: Papers, *fields: str, among: str = "default") -> Papers:
    """The papers that answered the fields. For criteria, by default, those that name one."""
    if among not in AMONG:
        raise UsageError(f"among takes {' or '.join(AMONG)}, not {among!r}")
    for field in fields:
        papers = papers.answered(field)
        if among == "default" and is_criteria(field):
            papers = papers.naming(field)
    return papers


def with_share(table: pd.DataFrame) -> pd.DataFrame:
    """The table with ``share`` and its Wilson interval, from its ``n`` and ``n_yes``.

    SciPy takes one row at a time: 2,000 rows take 1 ms here and 1,700 ms there.
    """
    n, yes = table["n"].to_numpy(float), table["n_yes"].to_numpy(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = yes / n
        centre = (yes + Z_95**2 / 2) / (n + Z_95**2)
        margin = Z_95 * np.sqrt(yes * (1 - share) + Z_95**2 / 4) / (n + Z_95**2)
    low, high = np.where(share == 0, 0, centre - margin), np.where(share == 1, 1, centre + margin)
    return pd.concat(
        [table, pd.DataFrame({"share": share, "low": low, "high": high}, table.index)], axis=1
    )


def shares(papers: Papers, field: str, terms: Sequence[str], by: str | None = None) -> pd.DataFrame:
    """A table of each term's share of the papers.

    With ``by``, there is a row for each term in each group of ``by`` that has papers.
    """
    papers = population(papers, field)
    found = papers.terms(field)
    found = found.only(found.among(set(terms)))
    if by:
        groups = papers.terms(by)
        groups = groups.only(groups.matrix.sum(axis=0) > 0)
        names, sizes = groups.names, groups.matrix.sum(axis=0)
        counts = (groups.matrix.T @ found.matrix).toarray()
    else:
        names = np.array([""] if papers else [], object)
        sizes = np.full(len(names), len(papers))
        counts = found.matrix.sum(axis=0)[np.newaxis][: len(names)]
    # A term that no paper has takes the column of zeros at the end.
    counts = np.pad(counts, ((0, 0), (0, 1)))[:, pd.Index(found.names).get_indexer(list(terms))]
    table = pd.DataFrame(
        {
            **({by: pd.array(np.repeat(names, len(terms)), dtype="string")} if by else {}),
            "term": pd.array(list(terms) * len(names), dtype="string"),
            "n": np.repeat(sizes, len(terms)).astype(np.int64),
            "n_yes": counts.ravel().astype(np.int64),
        }
    )
    return with_share(table)


def method_shares(
    papers: Papers, by: str | None = None, methods: Sequence[str] = PRACTICES
) -> pd.DataFrame:
    table = pd.concat([shares(papers, method, [method], by) for method in methods])
    table = table.sort_values(by, kind="stable") if by else table
    return table.rename(columns={"term": "method"}).reset_index(drop=True)


def adoption(papers: Papers, methods: Sequence[str] = ()) -> pd.DataFrame:
    """How many papers use each way of evaluating, by year."""
    questionnaire = papers.index.questionnaire
    table = method_shares(
        papers, "year", methods or [*PRACTICES, *filter(questionnaire.is_yes_no, questionnaire.own)]
    )
    return table.assign(year=pd.to_numeric(table["year"], errors="coerce")).astype(_ADOPTION)
