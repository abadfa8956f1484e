"""A record agrees with itself and with its corrections, and says why it is as it is."""

import json

import pytest

from evalatlas import UsageError
from tests.support import record, write


def test_a_judge_is_not_validated_without_a_judge(atlas, examples):
    short = examples["Short"]
    assert record(atlas, short).validates_judge
    atlas.correct(short, "uses_llm_judge", "no")
    assert not record(atlas, short).validates_judge
    assert "is no because" in atlas.paper(short).reason("validates_judge")


def test_a_judge_is_not_validated_without_peoples_ratings(atlas, examples):
    atlas.correct(examples["Short"], "uses_human_eval", "no")
    assert not record(atlas, examples["Short"]).validates_judge
    assert atlas.judge_agreement().empty


def test_a_removed_criterion_is_no_longer_shared(atlas, examples):
    assert "Coherence" in record(atlas, examples["Short"]).shared_criteria
    atlas.correct(examples["Short"], "human_criteria", "Coherence", op="remove")
    assert "Coherence" not in record(atlas, examples["Short"]).shared_criteria


def test_an_undo_that_leaves_the_answer_says_why(cli, atlas, examples):
    tide = examples["Tide"]
    atlas.correct(tide, "uses_llm_judge", "yes")
    atlas.correct(tide, "judge_models", "GPT-4", op="add")
    result = cli("correct", tide, "uses_llm_judge", "--undo")
    assert "unchanged: yes. It is yes because of a correction to Judge models." in result.err


def test_an_edit_that_changes_nothing_says_so(cli, atlas, examples):
    assert "unchanged" in cli("correct", examples["Tide"], "metrics", "bleu", "--add").err
    with pytest.raises(UsageError, match="changes nothing"):
        atlas.vocabulary.split("metrics", ["SacreBLEU"], "BLEU")


@pytest.mark.parametrize("spelling", ["rouge", "rouge score"])
def test_a_merge_into_another_spelling_joins_the_term(atlas, examples, spelling):
    rouge, meteor = (set(atlas.select(metric=name)) for name in ("ROUGE", "METEOR"))
    atlas.vocabulary.merge("metrics", ["METEOR"], spelling)
    assert set(atlas.select().having("metrics", "ROUGE")) == rouge | meteor
    assert spelling not in atlas.select().commonest("metrics")


@pytest.mark.parametrize("years", ["2020-", "-2020", "2020--2022"])
def test_half_a_range_of_years_is_refused(cli, examples, years):
    assert cli("export", "papers", f"--year={years}").code == 2


def test_the_word_false_is_not_true(atlas, examples):
    assert len(atlas.papers(generation_only=True)) < len(examples)
    assert len(atlas.papers(generation_only="false")) == len(examples)
    with pytest.raises(UsageError):
        atlas.papers(generation_only="perhaps")


def test_a_reported_value_keeps_to_the_length_limit(cli, atlas, examples, tmp_path):
    value = {"statistic": "Pearson r", "value": 0.5, "criterion": "x" * 50_000}
    with pytest.raises(UsageError, match="characters"):
        atlas.correct(examples["Short"], "judge_agreement", [json.dumps(value)], op="add")
    row = {"paper_id": "p", "validates_judge": True, "judge_agreement": [json.dumps(value)]}
    assert "characters" in cli("import", write(tmp_path / "a.jsonl", json.dumps(row))).err
