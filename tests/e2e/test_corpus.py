"""Real papers, from the reference corpus."""

import json
import shutil

import numpy as np
import pytest

import evalatlas
from backend.records.view import View
from extraction.documents import parse
from extraction.readers.builtin import BuiltinReader
from extraction.schema import MAIN_QUESTIONS
from tests.support import run_cli
from training import reference
from training.scoring import record_of, whole_counts
from training.whole_labels import no_generation, set_aside_ids, whole_labels

pytestmark = pytest.mark.slow
# A little under the F1 that docs/accuracy.md gives for the set-aside papers.
FLOORS = {
    "uses_metrics": 0.8,
    "uses_llm_judge": 0.8,
    "uses_human_eval": 0.78,
    "tasks": 0.55,
    "metrics": 0.58,
    "human_criteria": 0.54,
}


@pytest.fixture(scope="module")
def files(shared):
    """Every paper's file, by id."""
    every = sorted(p for name in reference.FORMATS for p in reference.corpus_folder(name).iterdir())
    return {reference.paper_id(path): path for path in every}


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
    assert atlas.status()["read"] == atlas.status()["papers"] == len(files) > 2500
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


def test_the_shipped_weights_hold_their_accuracy_on_papers_that_they_never_saw(files):
    labels, reader, counts = whole_labels("set_aside"), BuiltinReader(), []
    assert not set_aside_ids() & whole_labels("training").keys()
    for name in sorted(set_aside_ids()):
        answers = reader.read(parse(files[name].name, files[name].read_bytes())).answers
        counts.append(whole_counts(labels.get(name) or no_generation(name), record_of(answers)))
    for field, floor in FLOORS.items():
        right, said, true = np.sum([paper[field] for paper in counts], axis=0)
        assert 2 * right / (said + true) >= floor, field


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


@pytest.mark.parametrize("labels", ["study.csv", "human.csv"])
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
