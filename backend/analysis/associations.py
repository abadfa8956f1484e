"""Which terms appear in the same papers more often than by chance, and which a heatmap shows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from backend.analysis.likelihood import (
    SIGNIFICANT,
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
# LRs beyond this, or below its inverse, look alike.
LR_LIMIT = 8
_ROWS = 18
_COLUMNS = 22
# Unless the user sets a minimum of papers per term, it rises until no more terms than this pass.
_MOST_TERMS = 120
_USUAL_MINIMUM = 5
# With fewer papers, every term is tested.
_FEW_PAPERS = 200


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
        raise UsageError(
            f"{pair} has over {MAX_PAIRS:,} pairs; raise the minimum of papers per term"
        )
    return _pairs(papers, first, second, terms_a, terms_b)


def untested_pairs(
    papers: Papers, first: str, second: str, rows: list[str], columns: list[str]
) -> pd.DataFrame:
    """The association table of these terms, however rare they are.

    It has no q-values, which need the whole table.
    """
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
    """A table of each metric's LR in papers with human evaluation, and in papers with a judge."""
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


def leanings(table: pd.DataFrame, column: str) -> pd.Series:
    """Which of ``method_leanings``' two LRs are firmly above 1. ``column`` is lr or lr_task."""
    human, judge = (
        (table[f"{side}_q"] < SIGNIFICANT) & (table[f"{side}_{column}_low"] > 1)
        for side in ("human", "judge")
    )
    names = np.select([human & judge, human, judge], ["both", "people", "judges"], "neither")
    return pd.Series(names, table.index, "string")


def with_firmness(pairs: pd.DataFrame) -> pd.DataFrame:
    """The pairs with ``firm``, true where an LR is unlikely to be chance, and ``firm_task``."""
    firm = pairs["q"] < SIGNIFICANT
    excludes_one = (pairs["lr_task_low"] > 1) | (pairs["lr_task_high"] < 1)
    return pairs.assign(firm=firm, firm_task=firm & excludes_one)


def spearman(first: pd.Series, second: pd.Series) -> tuple[float, float, int] | None:
    """Spearman's (rho, p, n) over the rows that have both values, or None where it is undefined."""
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
    """A table of the metric-criterion pairs that papers state, commonest first.

    ``n_metric`` counts the papers that use the metric, whatever they say it measures. It leaves
    out those whose reader records no pairs.
    """
    users = papers.answered(STATED_PAIRS).counts("metrics")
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


class Side(NamedTuple):
    """A block of a heatmap's columns. Its q-values are over all its ``pairs``, shown or not."""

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
    """The heatmap block for two fields.

    ``wanted`` are row and column terms that must be among its pairs.
    """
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
    """The heatmap cells of these rows and columns, which default to the ``salient`` terms."""
    pairs = pd.concat([s.pairs.assign(side=name) for name, s in sides.items()], ignore_index=True)
    if rows:
        pairs = pairs[pairs["a"].isin(rows)]
    if columns:
        pairs = pairs[pairs["b"].isin(columns)]
    is_chosen = bool(rows or columns)
    rows = list(rows) or salient(pairs, "a", _ROWS, is_chosen)
    columns = list(columns) or salient(pairs, "b", _COLUMNS // len(sides), is_chosen)
    cells = pairs[pairs["a"].isin(rows) & pairs["b"].isin(columns)]
    parts = []
    for name, side in sides.items():
        parts.append(cells[cells["side"] == name])
        # A term may be common on one side and under the minimum on the other.
        if len(sides) > 1 and len(parts[-1]) < len(rows) * len(columns):
            rare = untested_pairs(side.papers, field, side.field, rows, columns)
            parts.append(rare.assign(side=name))
    return pd.concat(parts, ignore_index=True).drop_duplicates(["side", "a", "b"])


def salient(pairs: pd.DataFrame, side: str, most: int, for_chosen: bool = False) -> list[str]:
    """The terms to show: the commonest, and up to a third chosen for their strong associations.

    ``for_chosen`` terms on the other side, each one's strongest links come first.
    """
    terms = pairs[[side, f"n_{side}"]].drop_duplicates()
    by_count = terms.sort_values([f"n_{side}", side], ascending=[False, True])[side].unique()
    common = list(by_count[: most - most // 3])
    linked = pairs[(pairs["q"] < SIGNIFICANT) & (pairs["lr"] > 1)]
    firmest = linked.sort_values("g2", ascending=False, kind="stable")[side].unique()
    own = []
    if for_chosen:
        other, above = "b" if side == "a" else "a", pairs[pairs["lr"] > 1]
        for candidates, strength in ((above[above["n_both"] > 0], "g2"), (linked, "lr")):
            own += list(candidates.loc[candidates.groupby(other)[strength].idxmax(), side])
        own += list(firmest[: most // 2])
    return list(dict.fromkeys([*own, *common, *firmest[:most], *by_count[:most]]))[:most]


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
