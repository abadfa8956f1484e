"""One edit is one transaction, and the schema's dependencies hold after it."""

import random
from contextlib import suppress
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import evalatlas
from backend.records import view
from evalatlas import UsageError
from extraction.consistency import harmonise
from extraction.schema import QUESTIONS, Answer

PAPER = {
    "paper_id": "p1",
    "reader": "big-model",
    **dict.fromkeys([name for name, question in QUESTIONS.items() if question.is_yes_no], "yes"),
    "metrics": ["BLEU", "ROUGE"],
    "metric_criteria": ["BLEU → Fluency"],
    "judge_criteria": ["Fluency", "Coherence"],
    "human_criteria": ["Fluency", "Relevance"],
    "shared_criteria": ["Fluency"],
}


@pytest.fixture
def record(atlas):
    """Stores one paper, and gives the function that returns its record."""
    atlas.import_results(pd.DataFrame([PAPER]), collection="mine")
    return lambda: atlas.paper("p1").record


def answers(record):
    return [record[name] for name, question in QUESTIONS.items() if question.is_yes_no]


def test_a_removal_with_a_typo_removes_nothing(atlas, cli, record):
    assert cli("correct", "p1", "metrics", "BLEU; Typo", "--remove").code == 2
    with pytest.raises(UsageError, match="Typo"):
        atlas.correct_list("p1", "metrics", add="COMET", remove=["BLEU", "Typo"])
    assert record()["metrics"] == ["BLEU", "ROUGE"]
    assert atlas.corrections().empty


@pytest.mark.parametrize(
    "items",
    [["BLEURT", "COMET"], "BLEURT; COMET", np.array(["BLEURT", "COMET"]), '["BLEURT", "COMET"]'],
    ids=str,
)
def test_several_items_are_added_and_undone_as_one_edit(atlas, record, items):
    edit = atlas.correct("p1", "metrics", items, op="add")
    assert record()["metrics"] == ["BLEU", "BLEURT", "COMET", "ROUGE"]
    assert len(atlas.paper("p1").edits) == 1
    atlas.undo(edit)
    assert record()["metrics"] == ["BLEU", "ROUGE"]


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA, pd.NaT], ids=str)
def test_a_missing_value_never_becomes_text(atlas, record, missing):
    for value in (missing, ["COMET", missing]):
        with pytest.raises(UsageError):
            atlas.correct("p1", "metrics", value, op="add")
    for field in ("title", "human_scale", "metrics"):
        atlas.correct("p1", field, missing)
    assert record()["title"] is None
    assert record()["human_scale"] is None
    assert record()["metrics"] == []


@pytest.mark.parametrize(
    ("field", "value"), [("title", ["a", "b"]), ("title", {"a": 1}), ("metrics", [["BLEU"]])]
)
def test_a_value_of_the_wrong_shape_is_refused(atlas, record, field, value):
    with pytest.raises(UsageError, match="not a"):
        atlas.correct("p1", field, value)


def test_free_text_keeps_its_semicolons(atlas, record):
    atlas.correct("p1", "human_guideline", "Read it; rate it.", op="add")
    assert record()["human_guideline"] == ["Read it; rate it."]


def test_a_no_takes_the_answers_that_depend_on_it_and_undo_brings_them_back(atlas, record):
    edit = atlas.correct("p1", "is_nlg", "no")
    assert answers(record()) == [False] * 5
    assert record()["metrics"] == []
    atlas.undo(edit)
    assert answers(record()) == [True] * 5
    assert record()["shared_criteria"] == ["Fluency"]


def test_a_yes_raises_a_readers_no_but_not_a_persons(atlas):
    unvalidated = PAPER | {"uses_human_eval": "no", "validates_judge": "no"}
    atlas.import_results(pd.DataFrame([unvalidated]), collection="mine")
    atlas.correct("p1", "validates_judge", "yes")
    assert answers(atlas.paper("p1").record) == [True] * 5
    atlas.correct("p1", "uses_human_eval", "no", who="Ada")
    assert answers(atlas.paper("p1").record) == [True, True, True, False, False]
    with pytest.raises(UsageError, match="Ada set that to no"):
        atlas.correct("p1", "validation_items", 50)


def test_confirming_an_answer_changes_no_other_field(atlas):
    atlas.import_results(pd.DataFrame([PAPER | {"shared_criteria": []}]), collection="mine")
    atlas.correct("p1", "validates_judge", "yes", op="confirm")
    assert atlas.paper("p1").record["shared_criteria"] == []


def test_an_edit_stays_whole_in_a_shared_table_that_was_sorted(atlas, record, tmp_path):
    atlas.correct("p1", "metrics", ["X1", "X2", "X3"], op="add")
    other = evalatlas.open_store(tmp_path / "other", missing_ok=True)
    other.import_results(pd.DataFrame([PAPER]), collection="mine")
    other.import_results(atlas.corrections()[::-1])
    other.undo_last("p1", "metrics")
    assert other.paper("p1").record["metrics"] == ["BLEU", "ROUGE"]


def test_an_unknown_edit_of_terms_is_refused(atlas, record):
    with pytest.raises(UsageError, match="merge, split, distinct"):
        atlas.vocabulary.edit("add", "metrics", ["BLEU"], "X")


def test_derived_fields_follow_their_sources(atlas, record):
    atlas.correct_list("p1", "human_criteria", add="coherence", remove="Fluency")
    assert record()["shared_criteria"] == ["Coherence"]
    atlas.correct("p1", "metrics", "BLEU", op="remove")
    assert record()["metric_criteria"] == []


def test_no_reader_has_a_judge_without_generation(atlas):
    said = [Answer(question="is_nlg", value="no"), Answer(question="uses_llm_judge", value="yes")]
    assert [answer.value for answer in harmonise(said)] == ["no", "no"]
    atlas.import_results(pd.DataFrame([PAPER | {"is_nlg": "no"}]), collection="mine")
    assert answers(atlas.paper("p1").record) == [False] * 5


def test_published_results_stay_as_they_came(atlas):
    atlas.import_results(
        pd.DataFrame([PAPER | {"is_nlg": "no", "reader": "study"}]), collection="s"
    )
    atlas.correct("p1", "year", 2020)
    assert answers(atlas.paper("p1").record) == [False, True, True, True, True]


def test_a_correction_does_not_rebuild_the_records(atlas, examples):
    atlas.papers()
    with mock.patch.object(view, "own_answers") as rebuilt:
        atlas.correct(examples["Tide"], "metrics", ["COMET", "TeaScore"], op="add")
        assert len(atlas.papers(metric="TeaScore")) == 1
    rebuilt.assert_not_called()


@pytest.mark.parametrize("seed", range(4))
def test_updated_records_equal_those_built_anew(atlas, store, examples, seed):
    chance, edits = random.Random(seed), []
    terms = ["BLEU", "teascore", "TeaScore", "Tea Score", "Fluency", "fluent"]
    for _ in range(20):
        paper, kind = chance.choice(sorted(examples.values())), chance.random()
        field = chance.choice(["metrics", "judge_criteria", "human_criteria"])
        present = atlas.paper(paper).record[field]
        with suppress(UsageError):  # It may contradict an earlier no.
            if kind < 0.2 and edits:
                atlas.undo(edits.pop(chance.randrange(len(edits))))
            elif kind < 0.4:
                question = chance.choice(["is_nlg", "uses_llm_judge", "validates_judge"])
                edits.append(atlas.correct(paper, question, chance.choice(["yes", "no", None])))
            else:
                added, removed = chance.sample(terms, 2), present[:1] if kind < 0.7 else []
                edits.append(atlas.correct_list(paper, field, add=added, remove=removed))
        fresh = evalatlas.open_store(store)
        pd.testing.assert_frame_equal(atlas.papers(), fresh.papers())
        assert atlas.select().counts(field).equals(fresh.select().counts(field))
