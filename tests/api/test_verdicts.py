"""Whether a judge may be used: the published results, the statistics and the verdicts."""

import json
from itertools import combinations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import balanced_accuracy_score
from statsmodels.stats.multitest import multipletests

from backend.analysis.statistics import interval_alpha
from backend.workbench import recorded
from backend.workbench.validation import pairwise
from evalatlas import File, UsageError, plots, rubrics
from evalatlas.workbench import EXAMPLE_OUTPUTS, validate
from tests.support import write

TAU = "Kendall τ"


def figures(validation, column="value"):
    return validation.table.set_index(["metric", "level", "statistic"])[column].to_dict()


def verdict(validation, metric="metric_judge"):
    return validation.verdicts.set_index("metric").loc[metric]


def rated(items, judge_noise, people_noise=0.1, people=3, seed=0):
    """Labels of which each rater replaces a share with a random one."""
    chance, labels = np.random.default_rng(seed), np.array(["good", "fair", "poor"])
    truth = chance.choice(labels, items)

    def noisy(share):
        return np.where(chance.random(items) < share, chance.choice(labels, items), truth)

    base = pd.DataFrame({"item_id": range(items), "metric_judge": noisy(judge_noise)})
    return pd.concat(
        base.assign(annotator=f"p{n}", human_x=noisy(people_noise)) for n in range(people)
    )


def test_the_42_published_alt_tests_are_reproduced(shared):
    expected = pd.read_csv(shared / "methods" / "alttest" / "expected.csv")
    assert len(expected) == 42
    for (name, epsilon), rows in expected.groupby(["data", "epsilon"]):
        found = validate(
            shared / "methods" / "alttest" / f"{name}.csv.gz", resamples=0, epsilon=epsilon
        )
        ours = figures(found)
        for row in rows.itertuples():
            rate, advantage = (
                ours[row.judge, "output", f"Alt-test {s}"] for s in ("winning rate", "advantage")
            )
            assert rate == pytest.approx(row.published_winning_rate, abs=0.00501)
            assert advantage == pytest.approx(row.published_advantage, abs=0.00501)
            assert (verdict(found, row.judge).verdict == "yes") == (rate >= 0.5)


def test_the_llmbar_table_is_reproduced(shared):
    wanted = {
        "gpt4": [0.955, 0.95, 0.845, 0.928, 0.512, 0.365],
        "chatgpt": [0.815, 0.71, 0.400, 0.659, 0.647, 0.663],
        "llama2": [0.805, 0.79, 0.442, 0.749, 0.560, 0.715],
        "palm2": [0.830, 0.80, 0.698, 0.716, 0.561, 0.413],
        "falcon": [0.740, 0.52, 0.564, 0.415, 0.776, 0.535],
    }
    path = shared / "methods" / "alttest" / "llmbar_swaps.csv.gz"
    natural, whole = (
        figures(validate(path, resamples=0, where=w)) for w in ("subset=Natural", None)
    )
    names = [
        "Accuracy in both orders",
        "Same in both orders",
        "Picks the first shown",
        "Picks the longer",
    ]
    # The authors' figure counts PaLM 2's two unanswered pairs as the same, and that of all 419 not.
    same = "metric_palm2", "output", "Same in both orders"
    assert natural[same] == 0.78
    natural[same] = natural["metric_palm2", "output", "Same or blank in both orders"]
    for judge, values in wanted.items():
        ours = [
            own[f"metric_{judge}", "output", name]
            for own, n in ((natural, 2), (whole, 4))
            for name in names[:n]
        ]
        assert ours == pytest.approx(values, abs=0.00051)
    assert round(whole["metric_gpt4", "output", "People pick the longer"], 3) == 0.272


def test_length_beats_bleu_only_when_items_are_pooled(shared):
    found = validate(shared / "methods" / "mqm" / "wmt21_ted_zhen.csv.gz", resamples=50)
    ours, against = figures(found), figures(found, "vs_length")
    measured = pd.read_csv(shared / "methods" / "sescore" / "measured.csv").set_index(
        ["set", "scorer"]
    )
    names = {
        TAU: "item_tau",
        pairwise.ACCURACY: "acc_eq_uncalibrated",
        pairwise.CALIBRATED: "acc_eq",
        pairwise.ALL_TIES: "acc_eq_all_ties",
        pairwise.THRESHOLD: "tie_threshold",
    }
    for metric, scorer in {
        "metric_bleu": "BLEU",
        "metric_chrf": "chrF",
        "shortness": "shortness",
    }.items():
        wanted = measured.loc["ted21_zhen", scorer]
        own = [ours[metric, "item", name] for name in names]
        assert own == pytest.approx(wanted[list(names.values())].tolist(), abs=1e-4)
        soft = ours[metric, "system", pairwise.SOFT_ACCURACY]
        assert soft == pytest.approx(wanted.soft_pairwise_accuracy, abs=0.005)
    assert against["metric_bleu", "output", TAU] == "unclear"
    assert against["metric_bleu", "item", TAU] == "stronger"


def test_every_recorded_judge_of_ttcw_is_rejected(shared):
    folder = shared / "methods" / "ttcw"
    found = validate(folder / "ttcw_verdicts.csv.gz", resamples=20, group="plot", epsilon=0.2)
    assert found.verdicts.verdict.tolist() == ["no"] * 7
    assert round(figures(found)["metric_claude3_opus", "majority", "Balanced accuracy"], 3) == 0.583
    assert "no answer for are left out: 192" in verdict(found, "metric_gemini_pro").reasons
    totals = validate(folder / "ttcw_stories.csv.gz", resamples=20, human="passed")
    assert set(totals.verdicts.verdict) <= {"no", "undecided"}
    assert figures(totals, "n")["shortness", "output", TAU] == 36


def test_the_judge_that_calls_every_reply_harmless_is_exposed(shared):
    found = validate(shared / "methods" / "resort" / "resort_ratings.csv.gz", resamples=0)
    assert len(found.verdicts) == 4
    harmless = verdict(found, "metric_gpt4_harmless")
    assert harmless.verdict == "no"
    assert "all 179 outputs the same answer" in harmless.reasons
    assert "another answer for 19 of them" in harmless.reasons
    alignment = found.shown.query("human == 'human_alignment' and level == 'output'")
    values = alignment.set_index(["metric", "statistic"]).value.round(2)
    assert values["length", "Spearman ρ"] == 0.64
    assert values["metric_gpt4_alignment", "Spearman ρ"] == 0.59
    assert "2.3 above" in verdict(found, "metric_gpt4_alignment").reasons


@pytest.mark.parametrize("as_numbers", [False, True])
def test_the_alt_test_follows_its_definition(as_numbers):
    rows = rated(60, 0.3, 0.3, people=4).reset_index(drop=True).drop(index=[3, 70, 71])
    if as_numbers:
        rows = rows.replace({"good": 5, "fair": 2, "poor": 1})
    p_values = []
    for _, own in rows.groupby("annotator"):
        leads = []
        for row in own.itertuples():
            others = rows.human_x[(rows.item_id == row.item_id) & (rows.annotator != row.annotator)]
            a, b = (
                -np.sqrt(((others - x) ** 2).mean()) if as_numbers else (others == x).mean()
                for x in (row.human_x, row.metric_judge)
            )
            leads.append(np.sign(a - b))
        p_values.append(stats.ttest_1samp(leads, 0.2, alternative="less").pvalue)
    ours = validate(rows, resamples=0, epsilon=0.2).annotators
    assert ours.p.tolist() == pytest.approx(p_values)
    assert ours.judge_wins.tolist() == multipletests(p_values, method="fdr_by")[0].tolist()


@pytest.mark.parametrize(
    ("rows", "answer", "reason"),
    [
        (rated(100, 0, 0), "yes", "could replace 3 of 3"),
        (rated(200, 0.5), "no", "fails the alt-test"),
        (rated(200, 1), "no", "too little"),
        (rated(300, 0, 0.65), "undecided", "barely agree"),
        (rated(200, 0.05, people=1), "yes", "agrees well"),
        (rated(300, 0.55, people=1), "rough guide", "single outputs"),
        (rated(10, 0, 0, people=1), "undecided", "only 10 outputs"),
        (rated(50, 0).assign(human_x="good"), "undecided", "the same rating"),
    ],
    ids=range(8),
)
def test_each_kind_of_judge_gets_its_verdict(rows, answer, reason):
    found = verdict(validate(rows, resamples=50))
    assert found.verdict == answer
    assert reason in found.reasons


@pytest.mark.parametrize(("people", "noise", "items"), [(1, 0.2, 40), (3, 0.14, 60)])
def test_the_ratings_that_it_asks_for_settle_the_question(people, noise, items):
    pilot = rated(items, noise, people=people, seed=2)
    found = verdict(validate(pilot, resamples=200))
    assert found.verdict != "yes"
    copies = 1 + -(-found.more_ratings // len(pilot))
    larger = pd.concat(pilot.assign(item_id=pilot.item_id + n * items) for n in range(copies))
    assert verdict(validate(larger, resamples=200)).verdict in ("yes", "rough guide")


def test_balanced_accuracy_the_confusion_matrix_and_the_majority():
    rows = rated(80, 0.4, 0.3)
    found = validate(rows, resamples=0)
    votes = (
        rows.groupby("item_id")
        .human_x.agg(lambda own: own.mode()[0] if own.nunique() < 3 else None)
        .dropna()
    )
    said = rows.groupby("item_id").metric_judge.first()[votes.index]
    ours = figures(found)
    for level, pair in {
        "output": (rows.human_x, rows.metric_judge),
        "majority": (votes, said),
    }.items():
        wanted = balanced_accuracy_score(*pair)
        assert ours["metric_judge", level, "Balanced accuracy"] == pytest.approx(wanted, abs=1e-6)
    assert len(votes) < 80
    assert f"For judge, on {len(votes)} outputs" in found.paragraph
    counts = found.confusion.set_index(["label", "answer"]).n
    assert counts["good", "poor"] == ((votes == "good") & (said == "poor")).sum()


@given(st.integers(0, 99))
def test_interval_alpha_matches_its_library(seed):
    chance = np.random.default_rng(seed)
    ratings = np.where(chance.random((4, 12)) < 0.3, np.nan, chance.integers(9, size=(4, 12)))
    long = pd.DataFrame(ratings).melt().dropna()
    assert interval_alpha(long.value, long.variable) == pytest.approx(krippendorff.alpha(ratings))


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=5, max_size=16))
def test_figures_within_items_are_those_of_every_pair(rows):
    outputs = pd.DataFrame(rows, columns=["item_id", "metric", "human"]).assign(group=0)
    items = [own for _, own in outputs.groupby("item_id") if len(own) > 1]

    def accuracy(gap):
        def is_right(a, b):
            x, y = a.metric - b.metric, a.human - b.human
            return y == 0 if abs(x) <= gap else x * y > 0

        return np.mean(
            [np.mean([is_right(*p) for p in combinations(own.itertuples(), 2)]) for own in items]
        )

    within = pairwise.within_items(outputs)
    ours = within.measure()(np.arange(len(items)))
    assert ours[pairwise.ACCURACY] == pytest.approx(accuracy(0))
    assert ours[pairwise.CALIBRATED] == pytest.approx(max(map(accuracy, range(4))))
    assert ours[pairwise.ALL_TIES] == pytest.approx(accuracy(9))
    taus = [stats.kendalltau(own.metric, own.human)[0] for own in items]
    assert within.items[TAU].tolist() == pytest.approx(taus, nan_ok=True)


def test_the_permutation_test_tells_a_real_gap_from_none():
    chance = np.random.default_rng(0)
    truth = chance.normal(size=200)
    noise = {"a": 0.5, "twin": 0.5, "poor": 2}
    scores = {f"metric_{n}": 100 * (truth + s * chance.normal(size=200)) for n, s in noise.items()}
    rows = pd.DataFrame({"item_id": range(200), "human_x": truth, **scores}).round(4)
    tests = validate(rows, resamples=200).table.query("statistic == 'Permutation p'")
    assert tests.against.nunique() == 1
    assert (tests.value > 0.05).tolist() == [True, False]


def test_resampling_by_a_group_keeps_its_rows_together():
    rows = pd.read_csv(EXAMPLE_OUTPUTS).query("system == 'tiny'")
    copies = pd.concat(rows.assign(doc=rows.item_id, item_id=rows.item_id + n) for n in "abcdef")
    options = {"resamples": 50, "human": "accuracy", "metric": "chrf"}
    alone, grouped, apart = (
        validate(own, group=group, **options).table.iloc[0]
        for own, group in ((rows, None), (copies, "Doc"), (copies, None))
    )
    assert grouped.low == pytest.approx(alone.low, abs=2e-6)
    assert apart.low > alone.low
    with pytest.raises(UsageError, match="row 3, column system: another row has this item"):
        validate(EXAMPLE_OUTPUTS, group="system")


@pytest.mark.parametrize(
    ("no", "yes", "shown"), [("No", "TRUE", ["no", "yes"]), (0, 1, ["0", "1"])]
)
def test_yes_and_no_are_shown_as_words(no, yes, shown):
    rows = pd.DataFrame({"item_id": range(6), "human_safe": [no, yes] * 3, "metric_judge": 1})
    found = validate(rows, resamples=0)
    assert f"the same answer, “{shown[1]}”" in verdict(found).reasons
    assert found.confusion.label.unique().tolist() == shown


def test_scores_come_from_another_table():
    rows = rated(40, 0.2)
    whole = validate(rows, resamples=0).table
    people, judge = rows.drop(columns="metric_judge"), rows[["item_id", "metric_judge"]]
    assert validate(people, scores=judge[::-1], resamples=0).table.equals(whole)
    with pytest.raises(UsageError, match="with other scores"):
        validate(people, scores=judge.assign(metric_judge=range(120)))


def judge_bench(**changes):
    criteria = [
        {
            "metric": "Fluency",
            "category": "graded",
            "worst": 1,
            "best": 5,
            "prompt": "Rate {{ text }}",
        },
        {
            "metric": "kind",
            "category": "categorical",
            "labels_list": [1.0, 2.0, 3.0],
            "prompt": "Which?",
        },
    ]
    instances = [
        {
            "id": n,
            "instance": {"text": f"Text {n}", "system": "Be brief"},
            "annotations": {
                "Fluency": {
                    "mean_human": 1 + n % 5,
                    "individual_human_scores": [1 + n % 5] * 3,
                    "org/Model-1": f"**Score:** {1 + n % 5}/5" if n else "I cannot say.",
                },
                "kind": {"majority_human": 1 + n % 3, "org/Model-1": f"{1 + n % 3}."},
            },
        }
        for n in range(40)
    ]
    content = {"dataset": "Made up", "annotations": criteria, "instances": instances} | changes
    return File("set.json", json.dumps(content, indent=1).encode("utf-8-sig"))


def test_judge_bench_takes_scores_by_item_and_negative_class_codes():
    kinds = [{"metric": "kind", "category": "categorical", "labels_list": [-1, 0, 1]}]
    instances = [
        {"id": n, "instance": "Text", "annotations": {"kind": {"majority_human": n % 3 - 1}}}
        for n in range(9)
    ]
    scores = pd.DataFrame({"item_id": range(9), "system": "mine"})
    scores["metric_judge"] = [f"class {n % 3 - 1}" for n in range(9)]
    found = validate(judge_bench(annotations=kinds, instances=instances), scores=scores)
    assert verdict(found).statistic == "Cohen's κ"
    assert figures(found)["metric_judge", "output", "Agreement"] == 1


def test_judge_benchs_format_is_a_table_and_a_rubric():
    found = validate(judge_bench(), resamples=20)
    assert found.verdicts[["human", "verdict", "statistic"]].to_numpy().tolist() == [
        ["human_fluency", "yes", TAU],
        ["human_kind", "yes", "Cohen's κ"],
    ]
    assert figures(found, "n")["metric_org_model_1_fluency", "output", TAU] == 39
    assert "The alt-test needs a column annotator, which says who rated." in found.notes
    rubric = rubrics.load(judge_bench())
    assert rubric.criteria["fluency"].scale == (1, 5)
    assert list(rubric.texts) == ["text", "text_system"]
    with pytest.raises(UsageError, match=r"format at annotations\.0: a categorical one needs"):
        validate(judge_bench(annotations=[{"metric": "a", "category": "graded"}]))


def test_recorded_replies_give_the_recorded_answers(shared):
    folder = shared / "methods"
    replies = pd.read_csv(folder / "ttcw" / "ttcw_replies.csv.gz").fillna("")
    verdicts = (
        pd.read_csv(folder / "ttcw" / "ttcw_verdicts.csv.gz").groupby(["item_id", "system"]).first()
    )
    for judge, own in replies.set_index(["item_id", "system"]).groupby("judge"):
        ours = own.reply_start.map(lambda reply: recorded.label_in(reply, ["yes", "no"]))
        assert (
            ours.map({"yes": 1, "no": 0}).fillna(-1).tolist()
            == verdicts[f"metric_{judge}"][own.index].fillna(-1).tolist()
        )
    grades = pd.read_csv(folder / "resort" / "resort_ratings.csv.gz").dropna(subset="reply_empathy")
    ours = grades.reply_empathy.map(lambda reply: recorded.number_in(reply, 1, 5))
    assert ours.count() > 0.9 * len(grades)
    assert ours.dropna().tolist() == grades.metric_gpt4_empathy[ours.notna()].tolist()


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("<score>[4]</score>", 4),
        ("4.0", 4),
        ("1. It is fluent.\nScore: 4", 4),
        ("1 to 5 is the scale. Score: 3", 3),
        ("45", None),
        ("No", None),
    ],
)
def test_a_restated_scale_is_no_score(reply, value):
    assert recorded.number_in(reply, 1, 5) == value


def test_the_command_writes_latex_that_compiles_and_charts(cli, compiled, tmp_path):
    rows = rated(40, 0.2).assign(metric_b_50=lambda own: own.metric_judge[::-1].to_numpy())
    rows = rows.replace("good", r"\input{x} 100%").assign(**{"d#c": lambda own: own.item_id // 2})
    table = write(tmp_path / "a.csv", rows.to_csv(index=False))
    files = ("--write-up", tmp_path / "up.tex", "--plots", tmp_path / "charts")
    result = cli("validate", table, "--resamples=10", "--group=d#c", "--epsilon=0.2", *files)
    assert result.out.startswith("May I use judge for x? ")
    assert "120 human ratings of x on 40 outputs, by 3 annotators" in " ".join(result.out.split())
    preamble = r"\documentclass{article}\usepackage{booktabs,array}\begin{document}"
    assert compiled(tmp_path, preamble + r"\input{up}\end{document}").exists()
    assert {path.stem for path in (tmp_path / "charts").glob("*.pdf")} == {
        "agreement",
        "alt-test",
        "confusion",
    }
    assert "is the input" in cli("validate", table, "--write-up", table).err


def test_a_chart_shows_the_figures_with_the_baseline_apart():
    found = validate(EXAMPLE_OUTPUTS, resamples=10, human="accuracy")
    rows = plots.of_outcome(found)[0].panels["accuracy: within items"].rows
    assert rows.is_baseline.tolist() == [False, False, True]
    assert rows.value.iloc[1] == figures(found)["metric_chrf", "item", TAU]


def test_a_winner_counts_however_it_is_spelled_and_a_stray_reply_is_blank():
    rows = pd.DataFrame({"item_id": range(40), "j_ab": ["A", "b"] * 20, "j_ba": ["a", "b"] * 20})
    rows["human_winner"] = ["model_a", "Model B"] * 19 + ["tie (bothbad)"] * 2
    rows.loc[0, "j_ab"] = "error"
    found = validate(rows, resamples=20)
    assert verdict(found, "metric_j").verdict == "yes"
    assert figures(found)["metric_j", "output", "Same in both orders"] == 0.975
    assert "row 1, column j_ab: it is not a, b or tie" in found.notes[0]


def test_the_alt_test_does_not_reject_a_metric_for_its_scale():
    rows = rated(60, 0, 0).replace({"good": 5, "fair": 3, "poor": 1})
    stars = rows.metric_judge.astype(int)
    found = validate(
        rows.assign(metric_judge=stars > 3, metric_near=stars * 0.7 + 0.45), resamples=20
    )
    assert found.annotators.metric.unique().tolist() == ["metric_near"]
    assert found.verdicts.verdict.tolist() == ["yes", "yes"]


def test_two_samples_of_a_system_are_two_outputs_and_parent_id_is_just_a_column():
    rows = rated(40, 0, people=1).assign(system="s", output=lambda own: own.item_id.astype(str))
    found = validate(rows.assign(item_id=rows.item_id // 2, parent_id=[None, 1] * 20), resamples=0)
    assert "People's α" not in set(found.table.statistic)
    assert "on 40 outputs" in found.paragraph


def test_a_judge_that_rates_only_the_input_is_no_yes():
    rows = pd.DataFrame([(n, s, n, n + s / 2) for n in range(40) for s in (0, 1)])
    rows.columns = ["item_id", "system", "metric_judge", "human_x"]
    assert verdict(validate(rows, resamples=20)).verdict == "rough guide"


def test_a_judges_other_criteria_get_no_verdict():
    rows = rated(40, 0).rename(columns={"metric_judge": "metric_big_x"})
    found = validate(rows.assign(metric_big_y="good", metric_other="good"), resamples=0)
    assert found.verdicts.metric.tolist() == ["metric_big_x", "metric_other"]
