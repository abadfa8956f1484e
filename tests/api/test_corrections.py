import pytest

import evalatlas
from backend.records import corrections
from backend.records.view import View
from backend.sources.values import parse_value
from backend.store.log import ConflictError
from backend.store.rows import reading_entry
from backend.store.writer import Writer
from extraction.schema import Answer, Reading, Term
from tests.support import record


def test_a_correction_shows_in_every_table_and_after_reopening(cli, examples, store):
    tides = examples["Tide"]
    result = cli("correct", tides, "uses_human_eval", "No", "--who", "me", "--why", "a test")
    assert result.out == f"{tides} uses_human_eval is now: no\n"
    atlas = evalatlas.open_store(store)
    assert record(atlas, tides).human_criteria == []
    assert atlas.adoption(year=2021).set_index("method").n_yes["uses_human_eval"] == 0
    assert atlas.associations(year=2021).empty
    assert not atlas.evidence(year=2021).field.str.contains("human").any()
    assert atlas.corrections()[["op", "value", "who", "why"]].to_numpy().tolist() == [
        ["set", "no", "me", "a test"]
    ]


def test_undo_brings_the_lists_back_and_is_logged(cli, atlas, examples):
    tides, before = examples["Tide"], atlas.papers()
    first = atlas.correct(tides, "uses_metrics", False)
    assert cli("correct", tides, "uses_metrics", "--undo").code == 0
    assert atlas.papers().equals(before)
    assert atlas.corrections().iloc[1][["op", "value", "follows"]].tolist() == [
        "undo",
        first,
        first,
    ]
    assert cli("correct", tides, "uses_metrics", "--undo").code == 2


def test_lists_are_edited_by_meaning_and_adding_implies_yes(cli, atlas, examples):
    tides = examples["Tide"]
    cli("correct", tides, "metrics", "--remove", "bleu-4")
    cli("correct", tides, "metrics", "ppl", "--add")
    cli("correct", tides, "metrics", "meteor", "--add")
    cli("correct", tides, "judge_models", "gpt4; claude 3 opus")
    row = record(atlas, tides)
    assert row.metrics == ["METEOR", "PARENT", "Perplexity"]
    assert row.uses_llm_judge
    assert row.judge_models == ["Claude-3-Opus", "GPT-4"]


def test_corrections_replay_over_a_later_reading(atlas, examples, store):
    tides = examples["Tide"]
    atlas.correct(tides, "metrics", "BLEU", op="remove")
    atlas.correct(tides, "metrics", "chrF", op="add")
    terms = tuple(Term(field="metrics", value=name) for name in ("SacreBLEU", "TER"))
    answers = (Answer(question="uses_metrics", value="yes", terms=terms),)
    with Writer(store) as writer:
        writer.add(
            reading_entry(tides, Reading(reader="m", kind="model", signature="s", answers=answers))
        )
        assert record(atlas, tides).metrics == ["METEOR", "PARENT", "chrF"]
    assert record(atlas, tides).metrics == ["TER", "chrF"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["uses_metric", "yes"], "did you mean uses_metrics"),
        (["uses_metrics", "maybe"], "takes yes, no or unknown"),
        (["year", "20x4"], "not a year"),
        (["human_items", "many"], "whole number"),
        (["year", "2020", "--add"], "not a list"),
        (["metrics", "CIDEr", "--remove"], "has no 'CIDEr'"),
        (["judge_agreement", '{"statistic": "pearson", "value": 7}', "--add"], "out of range"),
        (["title", "x" * 3000], "over the limit"),
        (["title"], "VALUE is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_correction_is_refused_and_not_logged(cli, atlas, examples, arguments, message):
    result = cli("correct", examples["Tide"], *arguments)
    assert result.code == 2
    assert message in result.err
    assert atlas.corrections().empty


def test_an_unknown_paper_is_refused(atlas, examples):
    with pytest.raises(evalatlas.UsageError, match="no paper"):
        atlas.correct("' OR 1=1 --", "year", 2020)


def test_an_edit_of_a_stale_value_is_a_conflict(atlas, examples, store):
    stale = View(store)
    atlas.correct(examples["Tide"], "year", 2020, who="someone")
    with pytest.raises(ConflictError, match="someone corrected year"):
        corrections.correct(
            stale, examples["Tide"], "year", 2019, "set", corrections.Author(follows=None)
        )
    assert record(atlas, examples["Tide"]).year == 2020


def test_without_a_judge_there_is_no_comparison(atlas, examples):
    atlas.correct(examples["Short"], "uses_llm_judge", "no")
    assert not record(atlas, examples["Short"]).validates_judge
    assert atlas.judge_agreement().empty


def test_several_items_at_once_and_clearing_a_list(cli, atlas, examples):
    assert cli("correct", examples["Tide"], "metrics", "--remove", "BLEU; METEOR").out.endswith(
        "PARENT\n"
    )
    assert cli("correct", examples["Tide"], "metrics", "unknown").out.endswith("none\n")


@pytest.mark.parametrize("written", ["1200", "1,200", "1 200", "1200,0", "1.20E+03"])
def test_a_count_is_read_as_spreadsheets_write_it(written):
    assert parse_value("human_items", written) == 1200
