"""The workbench's table, however it was saved, and the validation of a metric."""

import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from backend.analysis import statistics
from backend.exchange.formats import FORMATS
from backend.workbench import table as tables
from backend.workbench.table import read_input
from evalatlas import File
from evalatlas.shipped import EXAMPLE_OUTPUTS
from tests.support import write

EXAMPLE = pd.read_csv(EXAMPLE_OUTPUTS)


def validated(cli, path, *options):
    result = cli("validate", path, "--format=csv", "--resamples=0", *options)
    assert result.code == 0, result.err
    return pd.read_csv(io.StringIO(result.out)).set_index(["metric", "level", "statistic"])


def test_every_form_of_a_table_gives_the_same_figures(cli, tmp_path):
    titled = EXAMPLE.rename(columns=lambda name: name.replace("_", " ").title())
    lines = EXAMPLE.to_json(orient="records", lines=True)
    titled.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    forms = {
        "german.csv": titled.to_csv(sep=";", decimal=",", index=False).encode("utf-16"),
        "shuffled.csv": EXAMPLE.sample(frac=1, random_state=0).to_csv(index=False),
        "a.jsonl": "\ufeff" + lines.replace("\n", "\r\n\r\n"),
        "a.jsonl.gz": gzip.compress(lines.encode()),
    }
    wanted = validated(cli, EXAMPLE_OUTPUTS, "--resamples=5", "--metric=chrf")
    for path in (tmp_path / "a.xlsx", *(write(tmp_path / n, c) for n, c in forms.items())):
        assert validated(cli, path, "--resamples=5", "--metric=chrF").equals(wanted)


TEXT = st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), max_size=8).map(str.strip)


@given(
    st.lists(st.tuples(TEXT, st.integers(-99, 99)), min_size=1, max_size=4),
    st.sampled_from(["csv", "jsonl"]),
)
def test_a_written_table_reads_back(rows, kind):
    cells = pd.DataFrame([("007", text, str(n)) for text, n in rows], dtype="str")
    table = tables.Table("a", cells.set_axis(["item_id", "output", "human_x"], axis=1))
    back = read_input(File(f"a.{kind}", FORMATS[kind].write(table.typed())))
    assert back.cells.to_numpy().tolist() == table.cells.to_numpy().tolist()


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("item_id,human_a,metric_b\n1,1,1\n2,tow,2\n3,3,3\n", "row 3, column human_a"),
        ('item_id,human_a,metric_b\n1,1,"1,250"\n2,2,2\n3,3,3\n', "may mean 1250 or 1.25"),
        ("item_id,human_a,metric_b\n1,1,1\n,2,2\n", "row 3, column item_id: it is empty"),
        ("item_id,human_a,metric_b\n1,1,inf\n2,2,2\n3,3,3\n", "row 2, column metric_b"),
        ("item_id,system\n1,big\n2,Big.\n", "row 3, column system: “Big.” looks like “big”"),
        ("item_id,human_a\n1,1\n", "starts with metric_"),
        ("item_id,human_a,metric_b\n1,1,1\n", "Fewer than 3 rows"),
        ("item_id,human_a,metric_b\n", "has 0 rows"),
        ('{"item_id": 1}\n{"item_id": \n', "line 2, is not valid JSON"),
        (gzip.compress(b"item_id,a\n" * 99)[:20], "gzip file is corrupt"),
    ],
    ids=range(10),
)
def test_a_bad_table_is_refused_with_the_place(cli, tmp_path, content, reason):
    result = cli("validate", write(tmp_path / "a.csv", content))
    assert result.code == 2
    assert reason in result.err


def test_the_measured_correlations_are_reproduced(cli, shared):
    folder = shared / "methods" / "mqm"
    measured = pd.read_csv(folder / "measured_correlations.csv")
    lengths = {"wmt21_ted_zhen": 0.242, "wmt21_ted_ende": 0.195, "wmt22_zhen_instructscore": 0.203}
    for name, rows in measured.groupby("file"):
        ours = validated(cli, folder / f"{name}.csv.gz").xs("output", level="level")
        assert round(ours.value["shortness", "Kendall τ"], 3) == lengths[name]
        for row in rows.itertuples():
            own = ours.loc[f"metric_{row.metric}"]
            assert own.value[["Kendall τ", "Pearson r"]].round(4).tolist() == [
                row.kendall_tau_b,
                row.pearson,
            ]
            assert set(own.n[["Kendall τ", "Pearson r"]]) == {row.rows}


@given(st.integers(0, 99))
def test_a_resample_has_scipys_correlations(seed):
    chance = np.random.default_rng(seed)
    x, y, rows = (
        chance.integers(6, size=40),
        chance.normal(size=40).round(1),
        chance.integers(40, size=40),
    )
    wanted = [
        test(x[rows], y[rows])[0] for test in (stats.pearsonr, stats.spearmanr, stats.kendalltau)
    ]
    assert list(statistics.correlations(x, y)(rows).values()) == pytest.approx(wanted)


def test_systems_labels_and_a_baseline_on_the_same_rows(cli, tmp_path):
    table = EXAMPLE.assign(metric_chrf=EXAMPLE.metric_chrf.where(EXAMPLE.index >= 40))
    ours = validated(
        cli, write(tmp_path / "a.csv", table.to_csv()), "--human=accuracy"
    ).sort_index()
    means = table.groupby("system")[["human_accuracy", "metric_llm_rating"]].mean()
    pair = table.human_accuracy, table.metric_llm_rating
    own = ours.value["metric_llm_rating"]
    assert own["system", "Pearson r"] == pytest.approx(means.corr().iloc[0, 1], abs=1e-6)
    assert own["output", "Cohen's κ"] == pytest.approx(cohen_kappa_score(*pair), abs=1e-6)
    assert own["output", "Weighted κ"] == pytest.approx(
        cohen_kappa_score(*pair, weights="quadratic"), abs=1e-6
    )
    assert sorted(ours.n["shortness", "output", "Kendall τ"]) == [40, 80]


def test_labels_in_words(cli, tmp_path):
    pairs = ["good,Good"] * 4 + ["bad,bad"] * 3 + ["good,bad"] * 2 + ["bad,good", "bad,N/A"]
    text = "item_id,human_a,metric_b\n" + "".join(f"{n},{pair}\n" for n, pair in enumerate(pairs))
    ours = validated(cli, write(tmp_path / "a.csv", text)).value["metric_b"]["output"]
    # Alpha is 1 - (20 - 1) * 6 / (2 * 11 * 9).
    assert ours.round(3).to_dict() == {
        "Agreement": 0.7,
        "Cohen's κ": 0.4,
        "Krippendorff's α": 0.424,
        "Balanced accuracy": 0.708,
    }


def test_copies_of_an_item_do_not_narrow_its_interval(cli, tmp_path):
    one = EXAMPLE[EXAMPLE.system == "tiny"]
    many = pd.concat(one.assign(system=name) for name in "abcdef")
    ends = [
        validated(
            cli,
            write(tmp_path / "a.csv", t.to_csv()),
            "--resamples=50",
            "--human=accuracy",
            "--metric=chrf",
        )
        .iloc[0][["low", "value", "high"]]
        .tolist()
        for t in (one, many)
    ]
    assert ends[0] == pytest.approx(ends[1], abs=2e-6)
    assert ends[0] == sorted(set(ends[0]))


def test_a_result_is_placed_among_the_stores_values(cli, atlas, examples):
    values = [
        {"statistic": "Kendall τ", "value": value, "criterion": criterion, **more}
        for value, criterion, more in (
            (0.1, "Fluency", {}),
            (0.9, "fluent", {"level": "output"}),
            (0.2, "Fluency", {"level": "system"}),
            (0.15, "Coherence", {}),
        )
    ]
    atlas.correct(examples["Tide"], "judge_agreement", [*map(json.dumps, values)])
    for paper_id in set(examples.values()) - {examples["Tide"]}:
        atlas.correct(paper_id, "validates_judge", "no")
    ours = validated(cli, EXAMPLE_OUTPUTS, "--human=fluency", "--collection=my-papers")
    row = ours.loc["metric_llm_rating", "output", "Kendall τ"]
    assert row[["reported_values", "reported_lower", "wider_values", "wider_lower"]].tolist() == [
        2,
        1,
        3,
        2,
    ]
    assert "0.243  above 1 of 2 (1 paper" in cli("validate", "--example", "--resamples=0").out


def test_tabs_without_quoting_a_plus_and_a_reference_that_is_written_once():
    text = "item_id\toutput\treference\tmetric_chrF\tmetric_chrF++\n"
    text += '1\t"Go, he said\tGo\n1\t"Hi," I said\t\n'
    table = read_input(File("a.tsv", text.encode()))
    assert table.texts("output").tolist() == ['"Go, he said', '"Hi," I said']
    assert table.texts("reference").tolist() == ["Go", "Go"]
    assert table.starting("metric_") == ["metric_chrf", "metric_chrf_plus_plus"]


def test_a_table_on_several_sheets_is_not_read_in_part(cli, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name, part in EXAMPLE.groupby("system"):
            part.to_excel(book, sheet_name=name)
    assert "on several sheets" in cli("validate", tmp_path / "a.xlsx").err


def test_labels_are_compared_only_on_one_scale(cli, tmp_path):
    rows = "".join(
        f"{n},{n},{2 * n},{w}\n" for n, w in enumerate(["yes,yes", "partly,no", "no,no"] * 2)
    )
    path = write(tmp_path / "a.csv", f"item_id,human_a,metric_a,human_b,metric_b\n{rows}")
    assert "Agreement" not in str(validated(cli, path, "--human=a", "--metric=a").index)
    assert validated(cli, path, "--human=b", "--metric=b").value.iloc[0] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    "text",
    [
        "item_id\tauthors (last, first, middle)\n7\tAda\n",
        "item_id;Rate 'good', 'bad', 'ok';year\n7;good;2020\n",
        "item_id,tasks (a; b; c)\n7,a\n",
        'Title,"Item\nID"\nTea,7\n',
    ],
)
def test_other_delimiters_in_a_header_do_not_mislead(text):
    assert read_input(File("a.csv", text.encode())).cells["item_id"].tolist() == ["7"]


def test_rows_without_a_system_are_not_averaged_across_systems(cli, tmp_path):
    bare = EXAMPLE.drop_duplicates(["item_id", "system"])[
        ["item_id", "metric_chrf", "human_accuracy"]
    ]
    path = write(tmp_path / "a.csv", bare.to_csv(index=False))
    found = validated(cli, path).xs("output", level="level").value
    assert found.iloc[0] == pytest.approx(bare.metric_chrf.corr(bare.human_accuracy), abs=1e-3)
    assert "there is no system column" in cli("validate", path).err


@pytest.mark.parametrize("told_by", ["output", "annotator"])
def test_several_ratings_of_an_output_are_averaged_without_a_system(cli, tmp_path, told_by):
    rows = EXAMPLE.drop_duplicates(["item_id", "output"])[["item_id", "output", "human_accuracy"]]
    rows = pd.concat(rows.assign(annotator=name, metric_a=rows.index % 2) for name in "ab")
    path = write(
        tmp_path / "a.csv",
        rows.drop(columns=[*{"output", "annotator"} - {told_by}]).to_csv(index=False),
    )
    assert validated(cli, path).loc["metric_a"].n.iloc[0] == len(rows) / 2
