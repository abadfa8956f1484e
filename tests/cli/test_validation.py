"""Samples, label sheets, scores and corrected shares."""

import io
import random

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from backend.annotation import samples
from backend.annotation.corrected_shares import corrected_share
from backend.annotation.samples import Label, Votes
from backend.annotation.sheets import with_implied
from backend.records.view import View
from evalatlas import UsageError
from extraction.questionnaire import STANDARD
from tests.support import write

IDS = [f"{year}.acl-long.{n}" for year in (2023, 2024) for n in range(1, 61)]
JUDGE = "uses_llm_judge"


def answers(seed):
    """The truth, with a fifth of it flipped unless the seed is 0."""
    truth, noise = random.Random(0), random.Random(seed)
    return {p: (truth.random() < 0.4) != (seed and noise.random() < 0.2) for p in IDS}


def table(text):
    return pd.read_csv(io.StringIO(text))


def save(path, rows):
    return write(path, pd.DataFrame(rows).to_csv(index=False))


@pytest.fixture
def read(cli, tmp_path):
    """Three readers' answers. The best is the last: c."""
    for seed, reader in enumerate("abc", 1):
        rows = [
            {
                "paper_id": p,
                "reader": reader,
                "uses_metrics": True,
                "metrics": "BLEU; ROUGE",
                JUDGE: yes,
            }
            for p, yes in answers(seed).items()
        ]
        assert cli("import", save(tmp_path / f"{reader}.csv", rows), "--collection=all").code == 0


def label(cli, tmp_path, name, annotator, values, **more):
    sheet = table(cli("labels", "export", name, "--annotator", annotator).out)
    filled = sheet.assign(**{JUDGE: sheet.paper_id.map(values)}, **more)
    return cli("labels", "import", name, write(tmp_path / "sheet.csv", filled.to_csv(index=False)))


def test_scores_match_scikit_learn_and_ignore_corrections(cli, atlas, read, tmp_path):
    truth = answers(0)
    labels = save(
        tmp_path / "labels.csv", [{"paper_id": p, JUDGE: yes} for p, yes in truth.items()]
    )
    before = cli("score", labels, "--format=csv").out
    for paper_id in IDS[:20]:
        atlas.correct(paper_id, JUDGE, truth[paper_id])
    assert cli("score", labels, "--format=csv").out == before
    for seed, row in enumerate(table(before).itertuples(), 1):
        pair = list(truth.values()), [bool(v) for v in answers(seed).values()]
        wanted = [
            metrics.accuracy_score(*pair),
            *metrics.precision_recall_fscore_support(*pair, average="binary")[:3],
        ]
        assert [row.agreement, row.precision, row.recall, row.f1] == pytest.approx(wanted)
        interval = stats.binomtest(row.hits, row.labelled).proportion_ci(method="wilson")
        assert [row.recall_low, row.recall_high] == pytest.approx(list(interval))
        assert row.f1_low < row.f1 < row.f1_high
    assert seed == 3


def test_kappa_and_alpha_match_their_libraries(cli, read, tmp_path):
    rows = [
        {"paper_id": p, "annotator": name, JUDGE: yes}
        for seed, name in enumerate(("one", "two", "three"), 1)
        for p, yes in list(answers(seed).items())[: 120 - 10 * seed]
    ]
    labels = save(tmp_path / "labels.csv", rows)
    ratings = (
        pd.DataFrame(rows).pivot(index="annotator", columns="paper_id", values=JUDGE).astype(float)
    )
    found = table(cli("score", labels, "--table=annotators", "--format=csv").out).set_index(
        ["first", "second"]
    )
    pair = ratings.loc[["one", "two"]].dropna(axis=1)
    wanted = [
        100,
        metrics.cohen_kappa_score(*pair.to_numpy()),
        krippendorff.alpha(pair, level_of_measurement="nominal"),
    ]
    assert found.loc["one", "two"][["n", "kappa", "alpha"]].tolist() == pytest.approx(wanted)
    assert found.loc["all", "all"].alpha == pytest.approx(
        krippendorff.alpha(ratings, level_of_measurement="nominal")
    )

    labels = save(tmp_path / "labels.csv", [{"paper_id": p, JUDGE: "no"} for p in IDS])
    readers = table(cli("score", labels, "--table=readers", "--format=csv").out).set_index(
        ["field", "first", "second"]
    )
    wanted = metrics.cohen_kappa_score(
        *([bool(v) for v in answers(seed).values()] for seed in (1, 3))
    )
    assert readers.loc[JUDGE, "a", "c"].kappa == pytest.approx(wanted)
    assert np.isnan(readers.loc["uses_metrics", "a", "c"].kappa)


def test_lists_are_scored_by_term_and_unanswered_is_no_miss(cli, read, tmp_path):
    text = (
        "paper_id,uses_metrics,metrics,uses_human_eval\n"
        f"{IDS[0]},yes,SacreBLEU;"
        f" chrF,yes\n{IDS[1]},no,,\n{IDS[2]},yes,,\n{IDS[3]},,rouge-l;bleu,\n"
        "P19-1001,yes,,\n"
    )
    result = cli("score", write(tmp_path / "labels.csv", text), "--format=csv")
    found = table(result.out).set_index(["field", "reader"])
    assert found.loc["metrics", "a"][["n", "hits", "claimed", "labelled", "f1"]].tolist() == [
        3,
        3,
        6,
        4,
        0.6,
    ]
    assert "uses_human_eval" not in found.index
    assert "the store lacks: 1, such as P19-1001" in result.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("separator", ";\t")
def test_labels_as_people_save_them_score_the_same(cli, read, tmp_path, encoding, separator):
    clean = f"paper_id,{JUDGE}\n" + "".join(
        f"{p},{v}\n" for p, v in zip(IDS, ["yes"] * 3 + ["no"] * 3, strict=False)
    )
    rows = [["Labels by Zoë"], [], ["Paper ID", "Uses LLM Judge"], []]
    ids = [
        f"https://aclanthology.org/{IDS[0]}/",
        f"https://aclanthology.org/{IDS[1]}.pdf",
        *map(str.upper, IDS[2:6]),
    ]
    rows += zip(ids, ("Y", "TRUE", "1,0", "n", "False", "0"), strict=True)
    saved = "\r\n".join(map(separator.join, rows)).encode(encoding)
    assert (
        cli("score", write(tmp_path / "a.csv", saved)).out
        == cli("score", write(tmp_path / "b.csv", clean)).out
        != ""
    )


def test_a_sample_is_seeded_filtered_and_never_redrawn(cli, read, store):
    for name, seed in (("one", 1), ("same", 1), ("other", 2)):
        assert (
            "Drew 20 of 60"
            in cli("labels", "draw", name, "--size=20", "--year=2024", f"--seed={seed}").out
        )
    found = {name: sample.papers for name, sample in samples.samples(store).items()}
    assert found["one"] == found["same"] != found["other"]
    assert set(found["one"]) < set(IDS[60:])
    assert "already" in cli("labels", "draw", "ONE", "--size=5").err
    assert "leave 120" in cli("labels", "draw", "big", "--size=121").err


def test_two_annotators_and_a_resolver_by_spreadsheet(cli, atlas, read, store, tmp_path):
    records = atlas.papers()
    cli("labels", "draw", "s", "--size=30", f"--field={JUDGE}")
    sample, truth = samples.sample_named(store, "s"), answers(0)
    assert label(cli, tmp_path, "s", "one", truth).out.startswith("30 labels: 30 new")
    assert label(cli, tmp_path, "s", "ONE", truth).out.startswith("30 labels: 0 new")
    assert table(cli("labels", "export", "s", "--annotator=two").out)[JUDGE].isna().all()
    assert "no settled label" in cli("score", "s").err
    label(cli, tmp_path, "s", "two", truth | {p: not truth[p] for p in sample.papers[:2]})
    assert "28 of 30 papers are settled. Disagreements to resolve: 2" in cli("labels", "status").out

    cli("labels", "export", "s", "-o", tmp_path / "all.xlsx")
    sheet = pd.read_excel(tmp_path / "all.xlsx")
    sheet.loc[sheet.role == "resolver", JUDGE] = "yes"
    sheet.to_excel(tmp_path / "all.xlsx", index=False)
    assert (
        "third person" in cli("labels", "import", "s", tmp_path / "all.xlsx", "--annotator=two").err
    )
    assert (
        "2 labels: 2 new"
        in cli("labels", "import", "s", tmp_path / "all.xlsx", "--annotator=three").out
    )
    assert set(table(cli("score", "s", "--format=csv").out).n) == {30}
    cli("labels", "export", "s", "-o", tmp_path / "all.csv")
    assert cli("score", tmp_path / "all.csv").out == cli("score", "s").out
    assert atlas.papers().equals(records)
    with pytest.raises(UsageError, match="three has resolved"):
        samples.save(
            sample, [Label(sample.papers[0], JUDGE, "four", "no", True)], View(store).questionnaire
        )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("{1},maybe,", "row 3, column uses_metrics: uses_metrics takes yes, no"),
        ("{1},no,BLEU", "row 3, column metrics: is filled, but uses_metrics is no"),
        ("{0},no,", "row 3, column uses_metrics: contradicts row 2"),
        ("P19-1001,no,", "row 3, column paper_id: 'P19-1001' is not a paper of the sample"),
    ],
)
def test_a_bad_sheet_is_refused_whole_with_its_place(cli, read, store, tmp_path, row, message):
    cli("labels", "draw", "s", "--size=2", "--field=metrics")
    text = f"paper_id,uses_metrics,metrics\n{{0}},yes,\n{row}\n".format(
        *samples.sample_named(store, "s").papers
    )
    result = cli("labels", "import", "s", write(tmp_path / "a.csv", text), "--annotator=one")
    assert result.code == 2, result.err
    assert message in result.err, result.err
    assert "labelled: none" in cli("labels", "status").out


def test_adoption_is_corrected_only_where_a_random_sample_speaks(cli, atlas, read, tmp_path):
    truth = answers(0)
    for paper_id in IDS[::4]:
        atlas.correct(paper_id, JUDGE, truth[paper_id])
    assert atlas.adoption().corrected.isna().all()
    cli("labels", "draw", "s", "--size=60", "--year=2024", f"--field={JUDGE}", "--annotators=1")
    label(cli, tmp_path, "s", "one", truth)
    found = atlas.adoption().dropna(subset="corrected")
    assert found[["year", "method", "sample", "n_labelled"]].to_numpy().tolist() == [
        [2024, JUDGE, "s", 60]
    ]
    # With every paper labelled, the correction must give the labels' own share.
    assert found.corrected.item() == pytest.approx(np.mean([truth[p] for p in IDS[60:]]))
    cli("import", write(tmp_path / "more.csv", f"paper_id,{JUDGE}\n2024.emnlp-main.1,yes\n"))
    assert atlas.adoption().corrected.isna().all()
    assert atlas.adoption(venue="ACL").corrected.count() == 1


@given(
    st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=40), st.integers(0, 500)
)
def test_the_corrected_share_is_the_power_tuned_estimate(pairs, said_yes):
    said, truth = np.array(pairs).T
    estimate, low, high = corrected_share(said_yes, 500, said, truth)
    assert 0 <= low <= estimate + 1e-12 <= high + 2e-12 <= 1 + 2e-12
    assert low < high
    if said.var():
        tuned = np.cov(said, truth, ddof=0)[0, 1] / said.var()
        assert estimate == pytest.approx(tuned * said_yes / 500 + (truth - tuned * said).mean())


@pytest.mark.parametrize(
    ("share", "missed", "invented"), [(0.5, 0.05, 0.1), (0.1, 0.3, 0.03), (0.95, 0.01, 0.5)]
)
def test_corrected_intervals_cover_the_truth(share, missed, invented):
    chance, covered = np.random.default_rng(0), []
    for _ in range(400):
        truth = chance.random(2000) < share
        said = truth ^ (chance.random(2000) < np.where(truth, missed, invented))
        _, low, high = corrected_share(said.sum(), 2000, said[:100], truth[:100])
        covered.append(low <= share <= high)
    assert np.mean(covered) >= 0.93


def test_a_correction_or_a_second_sample_does_not_move_the_corrected_share(
    cli, atlas, read, tmp_path
):
    def corrected():
        return atlas.adoption(method="metrics").dropna(subset="corrected").corrected.tolist()

    cli("labels", "draw", "s", "--size=30", "--year=2023", f"--field={JUDGE}", "--annotators=1")
    label(cli, tmp_path, "s", "one", answers(0))
    before = corrected()
    for paper_id in (p for p in IDS[:60] if answers(0)[p] != answers(3)[p]):
        atlas.correct(paper_id, "uses_metrics", "no")
    cli("labels", "draw", "later", "--size=30", f"--field={JUDGE}", "--annotators=1", "--seed=5")
    label(cli, tmp_path, "later", "one", {p: answers(0)[p] for p in IDS[60:70]})
    assert corrected() == before != []


def test_details_follow_their_question():
    def settled(*labels):
        return Votes([Label("p", *label) for label in labels], STANDARD).settled()

    overruled = [
        ("uses_metrics", "one", "yes"),
        ("uses_metrics", "two", "no"),
        ("metrics", "two", []),
    ]
    assert settled(*overruled, ("uses_metrics", "three", "yes", True)) == {
        ("p", "uses_metrics"): "yes"
    }
    assert settled(*overruled, ("uses_metrics", "three", "no", True))["p", "metrics"] == []
    fields = ["uses_human_eval", "human_items"]
    assert with_implied({"uses_human_eval": "no"}, fields, STANDARD)["human_items"] is None


def test_a_resolution_lapses_when_the_annotators_come_to_agree(atlas, examples):
    sample = atlas.labels.draw("s", size=1, fields=["uses_metrics", "metrics"])
    (chosen,) = sample.papers

    def label(name, metric):
        sample.save(chosen, name, {"uses_metrics": "yes", "metrics": [metric]})

    label("first", "BLEU")
    label("second", "chrF")
    with pytest.raises(UsageError, match="answer Metrics first"):
        sample.save(chosen, "third", {"metrics": None}, resolves=True)
    sample.save(chosen, "third", {"metrics": []}, resolves=True)
    assert sample._votes.settled()[chosen, "metrics"] == []
    label("second", "BLEU")
    assert sample._votes.settled()[chosen, "metrics"] == ["BLEU"]


def test_a_resolver_can_overrule_annotators_who_agree(atlas, examples):
    sample = atlas.labels.draw("s", size=1, fields=["uses_metrics"], annotators=1)
    (chosen,) = sample.papers
    sample.save(chosen, "first", {"uses_metrics": "no"})
    sample.save(chosen, "second", {"uses_metrics": "yes"}, resolves=True)
    assert sample._votes.settled()[chosen, "uses_metrics"] == "yes"
