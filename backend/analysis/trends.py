"""How evaluation changes over the years, and what is usual in a task."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from backend.analysis.likelihood import with_likelihood
from backend.analysis.shares import population, shares, with_share
from backend.records.selection import Mask, Papers
from backend.sources.values import UNKNOWN
from extraction.schema import PRACTICES

# The lower ends of the ranges that sizes are counted in.
_RANGES = {
    "human_evaluators": (1, 2, 3, 4, 6, 11, 31),
    "human_items": (1, 50, 100, 200, 500, 1000),
}
# A collection's share of a year's papers may vary by less than this.
_UNEVEN = 0.1


def known_years(papers: Papers) -> list[str]:
    return sorted(year for year in papers.commonest("year") if year != UNKNOWN)


def distinct_terms(papers: Papers, fields: Sequence[str]) -> pd.DataFrame:
    """By year and field: the number of different terms, and of papers that name one.

    A year in which no paper was read for the field has no row.
    """
    years = papers.terms("year")
    years = years.only(years.matrix.sum(axis=0) > 0)
    tables = [
        pd.DataFrame(
            {
                "field": field,
                "year": years.names,
                "n_terms": np.diff((years.matrix.T @ papers.terms(field).matrix).tocsr().indptr),
                "n_papers": years.matrix.T @ (papers.lengths(field) > 0),
            }
        )[years.matrix.T @ _is_answered(papers, field) > 0]
        for field in fields
    ]
    return pd.concat(tables, ignore_index=True)


def _is_answered(papers: Papers, field: str) -> Mask:
    return np.isin(papers.rows, papers.answered(field).rows, kind="table")


def papers_by_year(papers: Papers, field: str) -> pd.DataFrame:
    """The number of papers, with a row for each of the field's terms and a column for each year."""
    groups, years = papers.terms(field), papers.terms("year")
    groups, years = (terms.only(terms.matrix.sum(axis=0) > 0) for terms in (groups, years))
    counts = (groups.matrix.T @ years.matrix).toarray()
    return pd.DataFrame(counts, pd.Index(groups.names, name=field), years.names)


def uneven_collections(papers: Papers, names: Sequence[str]) -> list[str]:
    """These collections, largest first, if their mix differs between years. Else none."""
    papers = papers.having("year", *known_years(papers))
    counts = papers_by_year(papers, "collections")
    counts = counts[counts.index.isin(names)]
    mix = counts / papers.counts("year").reindex(counts.columns)
    is_uneven = len(counts) > 1 and (mix.max(axis=1) - mix.min(axis=1)).max() >= _UNEVEN
    return list(counts.sum(axis=1).sort_values(ascending=False).index) if is_uneven else []


def volumes(papers: Papers, fields: Sequence[str]) -> pd.DataFrame:
    """By venue and year: papers, the share of those that generate text, and distinct terms."""
    keys = papers.frame("venue", "year").astype("string").fillna(UNKNOWN).groupby(["venue", "year"])
    table = keys.size().rename("papers").reset_index()
    members = sparse.eye_array(len(table), dtype=np.int32, format="csr")[keys.ngroup().to_numpy()].T
    table["n"] = members @ papers.column("is_nlg").notna().to_numpy()
    table["n_yes"] = members @ papers.lengths("is_nlg")
    table = with_share(table)
    for field in fields:
        counts = np.diff((members @ papers.terms(field).matrix).tocsr().indptr)
        table[field] = pd.Series(counts, dtype="Int64").where(
            members @ _is_answered(papers, field) > 0
        )
    return table


def rankings(papers: Papers, task: str, field: str, most: int) -> pd.DataFrame:
    """Each year's commonest terms in a task, ranked by their LR against that year's other papers.

    Where a year has no other papers there is no LR, and the order is by count.
    """
    papers = population(papers, "tasks", field)
    years, terms, own = papers.terms("year"), papers.terms(field), papers.has("tasks", task)
    with_term = (years.matrix.T @ terms.matrix).toarray()
    both = (years.matrix[own].T @ terms.matrix[own]).toarray()
    top = np.argsort(-both, axis=1, kind="stable")[:, :most]
    year, term = np.repeat(np.arange(len(top)), top.shape[1]), top.ravel()
    table = pd.DataFrame(
        {
            "year": pd.array(years.names[year], dtype="string"),
            "term": pd.array(terms.names[term], dtype="string"),
            "n": years.matrix.sum(axis=0)[year],
            "n_a": years.matrix[own].sum(axis=0)[year],
            "n_b": with_term[year, term],
            "n_both": both[year, term],
        }
    )
    table = with_likelihood(table[table["n_both"] > 0])
    share = with_share(pd.DataFrame({"n": table["n_a"], "n_yes": table["n_both"]}))
    table = table.join(share[["share", "low", "high"]])
    table = table.sort_values(["year", "lr"], ascending=[True, False], kind="stable")
    return table.assign(rank=table.groupby("year").cumcount() + 1).reset_index(drop=True)


def changes(papers: Papers, field: str, recent: Sequence[str], most: int) -> pd.DataFrame:
    """The share of each of the commonest terms in the ``recent`` years and in the years before.

    The LR is the ratio of the two. Empty unless both periods have papers.
    """
    papers = population(papers.having("year", *known_years(papers)), field)
    is_recent, terms = papers.has("year", *recent), papers.commonest(field, most)
    now, before = (shares(papers.where(m), field, terms) for m in (is_recent, ~is_recent))
    table = now.merge(before, on="term", suffixes=("_recent", "_earlier"))
    counts = {
        "n": len(papers),
        "n_a": table["n_recent"],
        "n_b": table["n_yes_recent"] + table["n_yes_earlier"],
        "n_both": table["n_yes_recent"],
    }
    table = with_likelihood(table.assign(**counts)).drop(columns=list(counts))
    table["change"] = table["share_recent"] - table["share_earlier"]
    return table.sort_values("change", ascending=False, kind="stable", ignore_index=True)


def stating_size(papers: Papers, field: str) -> Papers:
    return papers.where((papers.column(field) > 0).to_numpy(bool, na_value=False))


def size_ranges(papers: Papers, field: str) -> pd.DataFrame:
    """The share of papers in each size range, among those that state a size.

    ``last`` is missing for the top range.
    """
    firsts = np.array(_RANGES[field])
    sizes = stating_size(papers, field).column(field).to_numpy(np.int64)
    table = pd.DataFrame({"first": firsts, "last": pd.array([*(firsts[1:] - 1), None], "Int64")})
    counts = np.bincount(np.searchsorted(firsts, sizes, side="right") - 1, minlength=len(firsts))
    return with_share(table.assign(n=len(sizes), n_yes=counts))


def in_range(papers: Papers, field: str, first: int, last: int | None) -> Papers:
    kept = papers.column(field).between(first, np.inf if last is None else last)
    return papers.where(kept.to_numpy(bool, na_value=False))


def most_complete(papers: Papers, most: int) -> Papers:
    """The papers that record the most about their evaluation. Ties go to the newest."""
    lists = (*PRACTICES, "human_criteria", "judge_criteria", "human_agreement", "judge_agreement")
    score = sum(np.sign(papers.lengths(field)) for field in lists)
    score += papers.frame(*_RANGES).notna().to_numpy().sum(axis=1)
    years = papers.column("year").to_numpy(np.int64, na_value=0)
    return papers.where(np.lexsort((-years, -score))[:most])
