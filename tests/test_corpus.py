"""Real papers, from the reference corpus."""

import json
import shutil

import pytest

import evalatlas
from backend.records.view import View
from extraction.schema import MAIN_QUESTIONS
from tests.support import EVERYTHING, run_cli
from training import reference

# F1 of keyword search, as the reference labels' README gives it.
KEYWORD_SEARCH = {
    "study.csv": {
        "uses_llm_judge": 0.45,
        "uses_human_eval": 0.87,
        "metrics": 0.75,
        "tasks": 0.71,
        "human_criteria": 0.61,
    },
    "human.csv": {"is_nlg": 0.96, "uses_human_eval": 0.86, "metrics": 0.79, "human_criteria": 0.63},
}


@pytest.fixture(scope="module")
def files(shared):
    """By id: every sixth paper, the twins and those that people labelled; or on request, all."""
    every = sorted(p for name in reference.FORMATS for p in reference.corpus_folder(name).iterdir())
    wanted = {row["paper_id"] for row in reference.label_rows("human.csv")}
    wanted |= {*map(reference.paper_id, reference.corpus_folder("pdf-twins").iterdir())}
    wanted |= {*map(reference.paper_id, every[:: 1 if EVERYTHING else 6])}
    return {reference.paper_id(p): p for p in every if reference.paper_id(p) in wanted}


@pytest.fixture(scope="module")
def corpus(files, tmp_path_factory):
    store = tmp_path_factory.mktemp("corpus") / "store"
    result = run_cli(
        "extract", *files.values(), reference.corpus_folder("anthology"), "--store", store
    )
    assert result.code == 0, result.err
    return store


def label_rows(name, files):
    return [row for row in reference.label_rows(name) if row["paper_id"] in files]


def test_every_paper_is_read_and_every_quote_is_in_its_text(corpus, files):
    atlas = evalatlas.open_store(corpus)
    assert atlas.status()["read"] == atlas.status()["papers"] == len(files) > 600
    assert atlas.papers().year.notna().all()
    texts = (
        View(corpus)
        .snapshot.columns("texts", "text_hash", "text")
        .to_pandas()
        .set_index("text_hash")
    )
    for text_hash, quotes in atlas.evidence().groupby("text_hash"):
        text = texts.text[text_hash]
        assert [text[q.start : q.end] for q in quotes.itertuples()] == quotes.quote.tolist()
        assert "Responsible NLP Checklist" not in " ".join(quotes.quote)


@pytest.mark.parametrize("labels", KEYWORD_SEARCH)
def test_the_shipped_weights_beat_keyword_search(corpus, files, labels):
    """A guard against regressions. The cross-validated figures come from training.evaluate."""
    rows = map(
        json.loads,
        run_cli("export", "papers", "--format", "jsonl", "--store", corpus).raw.splitlines(),
    )
    scores = reference.scorer().score(
        label_rows(labels, files), {row["paper_id"]: row for row in rows}
    )
    assert {
        field: scores[field]["f1"]
        for field, f1 in KEYWORD_SEARCH[labels].items()
        if scores[field]["f1"] <= f1
    } == {}


def test_a_pdf_joins_its_markdown_twin_and_agrees_with_it(corpus, tmp_path):
    shutil.copytree(corpus, tmp_path / "store")
    twins = reference.corpus_folder("pdf-twins")
    run_cli("extract", twins, "--store", tmp_path / "store", "--collection", "twins")
    after = (
        evalatlas.open_store(tmp_path / "store").papers(collection="twins").set_index("paper_id")
    )
    assert sorted(after.index) == sorted(map(reference.paper_id, twins.iterdir()))
    before = evalatlas.open_store(corpus).papers().set_index("paper_id").loc[after.index]
    assert (before[list(MAIN_QUESTIONS)] == after[list(MAIN_QUESTIONS)]).to_numpy(
        bool
    ).mean() >= 0.95


@pytest.mark.parametrize("labels", KEYWORD_SEARCH)
def test_our_scores_equal_the_reference_scorers(corpus, files, shared, labels):
    def rows(*command):
        lines = run_cli(*command, "--format=jsonl", "--store", corpus).raw.splitlines()
        return list(map(json.loads, lines))

    records = {row["paper_id"]: row for row in rows("export", "papers")}
    wanted = reference.scorer().score(label_rows(labels, files), records)
    found = {row["field"]: row for row in rows("score", shared / "labels" / labels)}
    for question in wanted.keys() & MAIN_QUESTIONS:
        assert {name: found[question][name] for name in wanted[question]} == pytest.approx(
            wanted[question]
        )
    assert found["metrics"]["f1_low"] < found["metrics"]["f1"] < found["metrics"]["f1_high"]
