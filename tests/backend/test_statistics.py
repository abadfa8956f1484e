"""The analyses on small tables, against reference libraries and plain counting."""

import random

import krippendorff
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.multitest import multipletests

from backend.analysis import agreement, trends
from backend.analysis.associations import associations, clustered, method_leanings
from backend.analysis.shares import shares, with_share
from backend.analysis.statistics import krippendorff_alpha
from backend.records.filters import in_study_scope
from backend.records.selection import Papers
from extraction.agreement import ReportedValue
from extraction.schema import DETAILS, MAIN_QUESTIONS


def papers(*rows):
    """Every question is a yes and every list is empty, unless a row says otherwise."""
    frame = pd.DataFrame({"paper_id": [f"p{n}" for n in range(len(rows))]}, dtype="string")
    for name in (*MAIN_QUESTIONS, "validates_judge"):
        frame[name] = pd.array([row.get(name, True) for row in rows], "boolean")
    for name in ("year", "human_evaluators", "human_items"):
        frame[name] = pd.array([row.get(name) for row in rows], "Int64")
    for name in (name for name, detail in DETAILS.items() if detail.is_list):
        lists = [sorted(row.get(name, [])) for row in rows]
        frame[name] = pd.array(lists, pd.ArrowDtype(pa.list_(pa.string())))
    return Papers.of(frame.assign(venue=pd.array(["ACL"] * len(rows), "string")))


def cells(both, only_a, only_b, neither, task="T"):
    kinds = (
        [("M", "C")] * both + [("M", "D")] * only_a + [("", "C")] * only_b + [("", "D")] * neither
    )
    return [{"metrics": m, "human_criteria": c, "tasks": task} for m, c in kinds]


def pair(*rows, **options):
    return associations(papers(*rows), **options).set_index(["a", "b"]).loc["M", "C"]


@given(st.integers(0, 300), st.integers(0, 300))
def test_the_wilson_interval_matches_scipy(yes, no):
    row = with_share(pd.DataFrame({"n": [yes + no], "n_yes": [yes]})).iloc[0]
    wanted = (
        stats.binomtest(yes, yes + no).proportion_ci(method="wilson") if yes + no else [np.nan] * 2
    )
    assert [row.low, row.high] == pytest.approx(list(wanted), nan_ok=True)


@given(*[st.integers(1, 40)] * 4)
def test_the_likelihood_ratio_matches_scipy(both, only_a, only_b, neither):
    row = pair(*cells(both, only_a, only_b, neither), {"metrics": "M"})
    risk = stats.contingency.relative_risk(both, both + only_a, only_b, only_b + neither)
    test = stats.chi2_contingency([[both, only_a], [only_b, neither]], False, "log-likelihood")
    wanted = [risk.relative_risk, *risk.confidence_interval()]
    assert row[["lr", "lr_low", "lr_high", "g2"]].tolist() == pytest.approx(
        [*wanted, test.statistic], abs=1e-9
    )
    assert row.n == both + only_a + only_b + neither
    # With one task there is nothing to adjust for.
    assert row[["lr_task", "lr_task_low", "lr_task_high"]].tolist() == pytest.approx(wanted)
    assert not row.task_explains


@pytest.mark.parametrize("seed", range(5))
def test_every_pair_matches_statsmodels(seed):
    chance = random.Random(seed)
    rows = [
        {
            "tasks": chance.sample("STU", chance.randint(0, 2)),
            "metrics": chance.sample("MNO", chance.randint(0, 2)),
            "human_criteria": chance.sample("CDEF", chance.randint(1, 3)),
        }
        for _ in range(150)
    ]
    table = associations(papers(*rows))
    assert len(table) == 12
    assert table.q.tolist() == pytest.approx(
        multipletests(stats.chi2.sf(table.g2, 1), method="fdr_bh")[1]
    )
    for found in table.itertuples():
        strata = {}
        for row in rows:
            counts = strata.setdefault(frozenset(row["tasks"]), np.zeros((2, 2)))
            counts[
                int(found.a not in row["metrics"]), int(found.b not in row["human_criteria"])
            ] += 1
        (a, b), (c, d) = np.dstack(list(strata.values()))
        n = a + b + c + d
        # Greenland and Robins 1985.
        variance = (((a + b) * (c + d) * (a + c) - a * c * n) / n**2).sum()
        variance /= (a * (c + d) / n).sum() * (c * (a + b) / n).sum()
        lr = StratifiedTable(list(strata.values())).riskratio_pooled
        wanted = [lr, lr * np.exp(stats.norm.ppf(0.975) * np.sqrt(variance))]
        assert [found.lr_task, found.lr_task_high] == pytest.approx(wanted)


def test_a_link_that_task_explains_is_marked_and_a_real_one_is_not():
    confounded = pair(*cells(64, 16, 16, 4, "S"), *cells(1, 9, 19, 171, "T"))
    assert confounded.lr > 4
    assert round(confounded.lr_task, 6) == 1
    assert confounded.task_explains
    real = pair(*cells(40, 10, 10, 40, "S"), *cells(40, 10, 10, 40, "T"))
    assert round(real.lr_task, 6) == 4
    assert not real.task_explains
    inseparable = pair(*cells(20, 0, 0, 0, "S"), *cells(0, 0, 1, 20, "T"))
    assert np.isnan(inseparable.lr_task)
    assert inseparable.task_explains


@given(*[st.integers(0, 12)] * 4)
def test_zero_counts_give_no_infinity_and_drop_no_cell(both, only_a, only_b, neither):
    table = associations(papers(*cells(both, only_a, only_b, neither)))
    assert len(table) == bool(both + only_a) * (bool(both + only_b) + bool(only_a + neither))
    assert not np.isinf(table.select_dtypes(float)).any(axis=None)
    assert not table.task_explains.any()
    for row in table.itertuples():
        assert np.isnan(row.lr) == np.isnan(row.lr_task) == (only_b + neither == 0)
        assert row.smoothed == (row.n_both in (0, row.n_b) and row.n_a < row.n)


def test_a_zero_count_is_smoothed_and_marked():
    table = associations(papers(*cells(3, 0, 0, 4))).set_index("b")
    assert table.loc["C", ["lr", "smoothed"]].tolist() == [
        pytest.approx((3.5 / 4) / (0.5 / 5)),
        True,
    ]
    assert table.loc["D", ["lr", "lr_task", "smoothed"]].tolist() == [0, 0, True]
    assert pair(*cells(3, 0, 0, 4), {"metrics": "M"}, among="all").n == 8


def test_criteria_merge_by_qcet_and_doubtful_ones_stay_marked():
    criteria = ["Faithfulness", "Consistency with Input", "Consistency", "Safety"]
    table = associations(
        papers({"metrics": "M", "human_criteria": criteria}), "metrics:human_criteria_qcet"
    )
    assert dict(zip(table.b, table.n_both, strict=True)) == {
        "QIC-c-3": 1,
        "Consistency (ambiguous)": 1,
        "Safety (no QCET id)": 1,
    }


def test_an_unanswered_question_is_in_no_denominator():
    some = papers(
        {"metrics": "M", "year": 2020}, {"year": 2020}, {"uses_metrics": None, "year": 2020}, {}
    )
    table = shares(some, "metrics", ["M", "absent"], "year")
    assert table[["year", "term", "n", "n_yes"]].to_numpy().tolist() == [
        ["2020", "M", 2, 1],
        ["2020", "absent", 2, 0],
        ["unknown", "M", 1, 0],
        ["unknown", "absent", 1, 0],
    ]
    judged = papers(
        {"validates_judge": None}, {"validates_judge": False}, {}, {"uses_llm_judge": False}
    )
    assert agreement.funnel(judged)[["n", "n_yes"]].to_numpy().tolist() == [
        [4, 3],
        [3, 3],
        [2, 1],
    ]


def test_rankings_choose_by_count_and_order_by_lr():
    own = [{"tasks": "T", "metrics": m, "year": 2020} for m in ("AB", "AB", "AC")]
    others = [{"tasks": "S", "metrics": m, "year": 2020} for m in ("A", "A", "AB", "D")]
    table = trends.rankings(papers(*own, *others), "T", "metrics", 2)
    assert table[["term", "rank", "n_both"]].to_numpy().tolist() == [["B", 1, 2], ["A", 2, 3]]
    assert table.lr.tolist() == pytest.approx([(2 / 3) / (1 / 4), 1 / (3 / 4)])


def test_distinct_terms_and_changes():
    some = papers(
        *({"metrics": m, "year": 2020} for m in ("AB", "A", "")),
        *({"metrics": m, "year": 2024} for m in ("BC", "C")),
        {"metrics": "C"},
    )
    distinct = trends.distinct_terms(some, ["metrics"])
    assert distinct.iloc[:, 1:].to_numpy().tolist() == [
        ["2020", 2, 2],
        ["2024", 2, 2],
        ["unknown", 1, 1],
    ]
    assert trends.volumes(some, ["metrics"])[["papers", "metrics"]].to_numpy().tolist() == [
        [3, 2],
        [2, 2],
        [1, 1],
    ]
    moved = trends.changes(some, "metrics", ["2024"], 5)
    assert dict(zip(moved.term, moved.change, strict=True)) == pytest.approx(
        {"C": 1, "B": 1 / 6, "A": -2 / 3}
    )


def test_a_metrics_two_leanings_count_the_same_papers():
    rows = [{"metrics": "M", "uses_llm_judge": False}, {"metrics": "M", "uses_human_eval": False}]
    table = method_leanings(papers(*rows, {}, {"metrics": "M", "uses_llm_judge": None}), 1)
    assert table[["metric", "n", "n_metric", "human_lr", "judge_lr"]].to_numpy().tolist() == [
        ["M", 3, 2, 0.5, 0.5]
    ]
    assert (
        method_leanings(papers({"metrics": "M", "uses_llm_judge": False}), 1).judge_lr.isna().all()
    )


def test_one_vote_a_paper_and_no_summary_under_five_papers():
    def reporting(*values):
        return {
            "judge_agreement": [
                ReportedValue(statistic="Pearson r", value=v).encode() for v in values
            ]
        }

    five = papers(reporting(0, 0, 0, 0), *[reporting(1)] * 4)
    values = agreement.reported_values(five, "judge_agreement")
    by_paper, by_value = (
        agreement.summaries(values, ["statistic"], p).iloc[0] for p in (True, False)
    )
    assert by_paper.n_papers == 5
    assert by_paper.n_values == 8
    assert by_paper["mean"] == 0.8
    assert by_value["mean"] == 0.5
    assert agreement.summaries(values[:-1], ["statistic"])["mean"].isna().all()


def test_raters_agreement_and_sizes():
    some = papers(
        {"human_agreement": ["Fleiss' κ = 0.54", "quite high", "Kappa = 7"], "human_evaluators": 3},
        {"human_evaluators": 5},
        {"human_evaluators": 400},
        {},
    )
    values = agreement.reported_values(some, "human_agreement")
    assert values[["statistic", "value"]].to_numpy().tolist() == [["Fleiss' κ", 0.54]]
    ranges = trends.size_ranges(some, "human_evaluators")
    assert ranges.n_yes.tolist() == [0, 0, 1, 1, 0, 0, 1]
    assert set(ranges.n) == {3}
    assert trends.most_complete(some, 1).column("paper_id").tolist() == ["p0"]


def test_the_studys_scope():
    common = [{"tasks": [f"Task {letter}{n}"]} for letter in "ab" for n in range(15)] * 2
    rest = [
        *[{"tasks": ["Text-To-SQL Generation"]}] * 3,
        {"tasks": ["Rare"]},
        {"tasks": ["Task a1"], "is_nlg": False},
        {"tasks": ["Task a1", "Code Generation"]},
    ]
    kept = in_study_scope(papers(*common, *rest))
    assert len(kept) == 61
    assert len(kept.counts("tasks")) == 30
    assert kept.counts("tasks")["Task a1"] == 3


def test_clustering_puts_like_rows_together():
    lrs = {"a": [8, 8, 1], "b": [1, 1, 8], "c": [7, 8, 1], "d": [1, 1, 6]}
    rows = [
        (row, str(n), lr, 5, 0.01) for row, values in lrs.items() for n, lr in enumerate(values)
    ]
    order = clustered(
        pd.DataFrame(rows, columns=["row", "column", "lr", "n_both", "q"]), "row", ["column"]
    )
    assert {frozenset(order[:2]), frozenset(order[2:])} == {frozenset("ac"), frozenset("bd")}


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
@pytest.mark.parametrize("seed", range(5))
def test_krippendorffs_alpha_equals_the_packages(level, seed):
    chance = np.random.default_rng(seed)
    ratings = chance.choice([0, 1, 3, 7, np.nan], (2 + seed, 40), p=[0.4, 0.2, 0.1, 0.1, 0.2])
    wanted = krippendorff.alpha(ratings, level_of_measurement=level)
    assert krippendorff_alpha(ratings, level == "ordinal") == pytest.approx(wanted)
