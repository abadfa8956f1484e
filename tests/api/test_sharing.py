"""Corrections and edits of terms between two stores."""

import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import evalatlas
from tests.support import record, run_cli, write


@pytest.fixture
def other(examples, store, tmp_path):
    return evalatlas.open_store(shutil.copytree(store, tmp_path / "other"))


def send(source, target, *options, suffix="csv"):
    file = source.directory.with_name(f"corrections.{suffix}")
    run_cli("export", "corrections", "-o", file, "--store", source.directory)
    return run_cli("import", file, "--store", target.directory, *options)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_every_kind_of_entry_arrives_once(cli, atlas, other, examples, suffix):
    tide = examples["Tide"]
    atlas.correct(tide, "title", "=1+1", who="one", why="-")
    atlas.correct(tide, "human_criteria", ["a; b"])
    atlas.correct(tide, "metrics", "[x]", op="add")
    atlas.correct(tide, "metrics", "METEOR", op="remove")
    atlas.correct(tide, "human_items", 12, op="confirm")
    atlas.correct(tide, "venue", "unknown")
    atlas.correct(tide, "datasets", [])
    atlas.undo(atlas.correct(tide, "year", 2001))
    cli("terms", "rename", "metrics", "BLEU", "Bleu score")
    assert "10 added, 0 already there" in send(atlas, other, suffix=suffix).out
    assert "0 added, 10 already there" in send(atlas, other, suffix=suffix).out
    assert "0 added" in send(other, atlas, suffix=suffix).out
    assert other.papers().equals(atlas.papers())
    assert sorted(other.corrections().to_csv(index=False).split("\n")) == sorted(
        atlas.corrections().to_csv(index=False).split("\n")
    )


def test_a_conflict_is_reported_and_loses_nothing(atlas, other, examples):
    tide = examples["Tide"]
    for store, year, metric in ((atlas, 2001, "TER"), (other, 2002, "chrF")):
        store.correct(tide, "year", year, who=f"person {year}")
        store.correct(tide, "metrics", metric, op="add")
        store.correct(tide, "venue", "INLG")
    result = send(atlas, other)
    assert result.code == 1
    assert "2 added" in result.out
    assert "1 held back" in result.out
    assert all(words in result.err for words in (tide, "set to 2001", "person 2002"))
    row = record(other, tide)
    assert row.year == 2002
    assert {"TER", "chrF"} < set(row.metrics)
    assert send(atlas, other, "--take-theirs").code == send(other, atlas).code == 0
    assert record(atlas, tide).year == 2001
    assert atlas.papers().equals(other.papers())


EDITS = st.sampled_from(
    [
        ("year", 2001, "set"),
        ("year", 2002, "set"),
        ("uses_metrics", "no", "set"),
        ("uses_metrics", "yes", "confirm"),
        ("metrics", ["TER"], "set"),
        ("metrics", [], "set"),
        ("metrics", "chrF", "add"),
        ("metrics", "BLEU", "add"),
        ("metrics", "BLEU", "remove"),
    ]
)


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(EDITS, min_size=1, max_size=3), st.lists(EDITS, min_size=1, max_size=3))
def test_two_stores_end_the_same(atlas, other, examples, ours, theirs):
    for store, edits in ((atlas, ours), (other, theirs)):
        for file in store.directory.glob("*corrections.sqlite*"):
            file.unlink()
        for field, value, op in edits:
            store.correct(examples["Tide"], field, value, op=op)
    assert send(atlas, other, "--take-theirs").code == send(other, atlas).code == 0
    assert atlas.papers().equals(other.papers())


def test_a_typed_table_is_taken_whole_or_not_at_all(cli, atlas, examples, tmp_path):
    text = f"Our fixes\n\nPaper ID;Field;Value\n{examples['Tide'].upper()};Uses_LLM_Judge;Y\n"
    result = cli("import", write(tmp_path / "a.csv", text + f"{examples['Tide']};year;soon\n"))
    assert result.code == 2
    assert "row 5, column value" in result.err
    assert len(atlas.corrections()) == 0
    file = write(tmp_path / "a.csv", text + "https://aclanthology.org/P19-1001/;year;2018\n")
    result = cli("import", file)
    assert "2 added" in result.out
    assert "lacks: 1" in result.err
    assert "0 added" in cli("import", file).out
    assert record(atlas, examples["Tide"]).uses_llm_judge


def test_a_typed_table_clears_nothing_by_accident_and_its_last_row_holds(
    cli, atlas, examples, tmp_path
):
    def typed(*values):
        rows = "".join(f"{examples['Tide']},uses_llm_judge,{value}\n" for value in values)
        return cli("import", write(tmp_path / "a.csv", f"paper_id,field,value\n{rows}"))

    assert "row 2, column value: is empty" in typed("").err
    assert "3 added" in typed("yes", "no", "yes").out
    assert record(atlas, examples["Tide"]).uses_llm_judge


def test_chained_edits_of_terms_end_the_same_in_both_stores(atlas, other):
    run_cli("terms", "merge", "metrics", "METEOR", "--into=BLEU", "--store", atlas.directory)
    run_cli("terms", "rename", "metrics", "BLEU", "Overlap", "--store", other.directory)
    assert send(atlas, other).code == send(other, atlas).code == 0
    assert atlas.papers().equals(other.papers())
