"""Which terms appear in the same papers more often than chance has it."""

import numpy as np
import pandas as pd

from backend.analysis.likelihood import (
    task_sums,
    with_likelihood,
    with_task_adjustment,
)
from backend.analysis.shares import population
from backend.records.selection import QCET_FIELDS, Papers, Terms
from extraction.errors import UsageError
from extraction.questionnaire import Questionnaire
from extraction.schema import STATED_PAIRS, StatedPair

DEFAULT_PAIR = "metrics:human_criteria"
MAX_PAIRS = 5_000_000

_STATED_TYPES = {
    "metric": "string",
    "criterion": "string",
    "n_stated": "Int64",
    "n_metric": "Int64",
}


def pairable(questionnaire: Questionnaire) -> list[str]:
    lists = (n for n, d in questionnaire.details.items() if d.is_list and d.kind != "agreement")
    return [*questionnaire.questions, *lists, *QCET_FIELDS]


def associations(
    papers: Papers, pair: str = DEFAULT_PAIR, among: str = "default", min_papers: int = 1
) -> pd.DataFrame:
    """A row for every pair of terms that are each in ``min_papers`` papers or more."""
    first, second = _fields(pair, pairable(papers.index.questionnaire))
    papers = population(papers, first, second, among=among)
    terms_a, terms_b = (_frequent(papers, field, min_papers) for field in (first, second))
    if len(terms_a.names) * len(terms_b.names) > MAX_PAIRS:
        raise UsageError(f"{pair} has over {MAX_PAIRS:,} pairs; raise the minimum of papers a term")
    return _pairs(papers, first, second, terms_a, terms_b)


def untested_pairs(
    papers: Papers, first: str, second: str, rows: list[str], columns: list[str]
) -> pd.DataFrame:
    """These terms however rare they are, without q, which needs the whole table."""
    terms_a, terms_b = (_frequent(papers, field, 1) for field in (first, second))
    chosen = terms_a.only(terms_a.among(rows)), terms_b.only(terms_b.among(columns))
    return _pairs(papers, first, second, *chosen).assign(q=np.nan, task_explains=False)


def _pairs(papers: Papers, first: str, second: str, terms_a: Terms, terms_b: Terms) -> pd.DataFrame:
    (names_a, has_a), (names_b, has_b) = terms_a, terms_b
    a, b = np.divmod(np.arange(len(names_a) * len(names_b)), max(len(names_b), 1))
    table = pd.DataFrame(
        {
            "a": pd.array(names_a, dtype="string").take(a),
            "b": pd.array(names_b, dtype="string").take(b),
            "n": len(papers),
            "n_a": has_a.sum(axis=0)[a].astype(np.int64),
            "n_b": has_b.sum(axis=0)[b].astype(np.int64),
            "n_both": (has_a.T @ has_b).toarray().ravel().astype(np.int64),
            **task_sums(has_a, has_b, papers.index.task_sets[papers.rows]),
        }
    )
    if first == second:
        table = table[a != b]
    table = with_task_adjustment(with_likelihood(table))
    if "tasks" in (first, second):  # A task cannot be compared within itself.
        table["task_explains"] = False
    return table.sort_values("n_both", ascending=False, kind="stable", ignore_index=True)


def method_leanings(papers: Papers, min_papers: int) -> pd.DataFrame:
    """A row a metric: its LR in papers with human evaluation, and in papers with a judge."""
    papers = population(papers, "uses_human_eval", "uses_llm_judge")
    human, judge = (
        associations(papers, f"{method}:metrics", min_papers=min_papers)
        .drop(columns="a")
        .rename(columns={"b": "metric", "n_b": "n_metric"})
        .set_index(["metric", "n", "n_metric"])
        .add_prefix(prefix)
        for prefix, method in (("human_", "uses_human_eval"), ("judge_", "uses_llm_judge"))
    )
    table = human.join(judge).reset_index()
    return table.sort_values(["n_metric", "metric"], ascending=[False, True], ignore_index=True)


def spearman(first: pd.Series, second: pd.Series) -> tuple[float, float, int] | None:
    """(rho, p, n) over the rows that have both, or None where it is undefined."""
    from scipy import stats  # Slow to import, and most commands need no statistics.

    known = first.notna() & second.notna()
    if known.sum() < 3 or min(first[known].nunique(), second[known].nunique()) < 2:
        return None
    result = stats.spearmanr(first[known], second[known])
    return float(result.statistic), float(result.pvalue), int(known.sum())


def _fields(pair: str, allowed: list[str]) -> tuple[str, str]:
    first, _, second = (part.strip() for part in pair.partition(":"))
    if first not in allowed or second not in allowed:
        raise UsageError(f"a pair is written FIELD:FIELD, from {', '.join(allowed)}; not {pair!r}")
    return first, second


def _frequent(papers: Papers, field: str, min_papers: int) -> Terms:
    terms = papers.terms(field)
    return terms.only(terms.matrix.sum(axis=0) >= max(min_papers, 1))


def stated_pairs(papers: Papers) -> pd.DataFrame:
    """Commonest first. ``n_metric`` counts the papers that use the metric, whatever they say."""
    users = papers.counts("metrics")
    rows = [
        (*pair, n, users.get(pair.metric, 0))
        for item, n in papers.counts(STATED_PAIRS).items()
        if (pair := StatedPair.parse(str(item)))
    ]
    return pd.DataFrame(rows, columns=list(_STATED_TYPES)).astype(_STATED_TYPES)


def most_stated(pairs: pd.DataFrame, column: str, limit: int) -> list[str]:
    """The metrics or criteria with the most statements, in that order."""
    totals = pairs.groupby(column)["n_stated"].sum().sort_values(ascending=False, kind="stable")
    return list(totals.index[:limit])
