"""The shipped collection: model labels of whole papers, with the builtin reading beside them."""

import json
import shutil

import pandas as pd
import pytest

import evalatlas
from backend.exchange.results import ImportedPaper, imported_reading, store_imported
from backend.records.view import View
from benchmarks.starter_quotes import attached_claims
from evalatlas.shipped import STARTER_FOLDER, STARTER_LABELS, STARTER_PLACES, load_starter
from extraction.schema import Answer, Term
from tests.support import run_cli
from training import reference, whole_labels

LABELLED = "2025.acl-long.151"


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    store = tmp_path_factory.mktemp("starter") / "store"
    assert load_starter(store) == 1623
    return store


def test_it_is_small_and_holds_no_sentences(starter):
    atlas = evalatlas.open_store(starter)
    assert sum(path.stat().st_size for path in STARTER_FOLDER.iterdir()) < 3_000_000
    assert atlas.evidence().empty
    assert not atlas.papers().human_guideline.map(len).any()
    assert atlas.terms().spelling.str.split().map(len).max() <= 10
    assert pd.read_parquet(STARTER_PLACES).section.str.len().max() <= 60


def test_loading_it_again_changes_nothing(starter):
    manifest = (starter / "manifest.json").read_bytes()
    load_starter(starter)
    assert (starter / "manifest.json").read_bytes() == manifest


def test_its_answers_are_the_labels_and_the_builtin_reading_is_beside_them(starter):
    atlas = evalatlas.open_store(starter)
    papers = atlas.papers().set_index("paper_id")
    assert set(papers.status) == {"read"}
    assert set(papers.reader) == {"starter"}
    assert set(papers.venue) == {"ACL", "EMNLP", "INLG", "NAACL"}
    labels = pd.read_json(STARTER_LABELS, lines=True).set_index("paper_id")
    assert papers.uses_llm_judge[labels.index].tolist() == (labels.uses_llm_judge == "yes").tolist()
    assert not papers.is_nlg.drop(labels.index).any()
    assert set(atlas.papers(reader="builtin").status) == {"read"}
    label, builtin = View(starter).readings(LABELLED)
    assert label.credit.startswith("Model-labelled")
    assert builtin.reader == "builtin"


def test_it_has_values_and_stated_pairs_from_many_papers(starter):
    atlas = evalatlas.open_store(starter)
    assert atlas.judge_agreement().paper_id.nunique() >= 80
    pairs = atlas.stated_pairs().set_index(["metric", "criterion"])
    assert pairs.n_stated["Distinct-n", "Diversity"] >= 10
    assert (pairs.n_stated <= pairs.n_metric).all()


def test_every_term_has_a_place_unless_it_is_inferred(starter):
    terms = [
        term for answer in View(starter).readings(LABELLED)[0].answers for term in answer.terms
    ]
    assert [term.value for term in terms if not term.places] == ["English"]
    assert [term.value for term in terms if term.inferred] == ["English"]


def test_it_replaces_the_starter_of_an_earlier_release_and_keeps_corrections(store, atlas):
    old = [
        Answer(question="is_nlg", value="yes"),
        Answer(question="uses_metrics", value="yes", terms=(Term(field="metrics", value="TER"),)),
    ]
    reading = imported_reading("starter", old, "The builtin reader; shipped without quotes")
    store_imported(store, [ImportedPaper(LABELLED, [reading])], "starter", "An earlier one.")
    atlas.correct(LABELLED, "metrics", "BLEURT", op="add")
    load_starter(store)
    record = atlas.papers().set_index("paper_id").loc[LABELLED]
    assert {"BLEURT", "Self-BLEU"} <= set(record.metrics)
    assert "TER" not in record.metrics
    assert record.validates_judge
    assert atlas.status()["collections"][0]["description"] != "An earlier one."


def test_a_corrected_export_of_it_holds_in_another_store(starter, store, atlas, tmp_path):
    shutil.copytree(starter, store)
    shutil.copytree(starter, tmp_path / "other")
    atlas.correct(LABELLED, "metrics", "BLEURT", op="add")
    export = tmp_path / "mine.csv"
    run_cli("export", "papers", "--search", "MoTE", "-o", export, "--store", store)
    assert run_cli("import", export, "--store", tmp_path / "other").code == 0
    papers = evalatlas.open_store(tmp_path / "other").papers().set_index("paper_id")
    assert "BLEURT" in papers.metrics[LABELLED]


def test_a_removed_metric_takes_its_stated_pairs_along(starter, store, atlas):
    shutil.copytree(starter, store)
    atlas.correct(LABELLED, "metrics", "Self-BLEU", op="remove")
    atlas.correct(LABELLED, "metric_criteria", "COMET -> Adequacy", op="add")
    assert atlas.papers().set_index("paper_id").metric_criteria[LABELLED] == ["COMET → Adequacy"]


def test_quotes_attach_to_its_answers_once_a_pdf_is_read(shared, starter, store, atlas):
    """These papers were labelled from their Markdown conversions."""
    shutil.copytree(starter, store)
    before = atlas.papers()
    pdfs = sorted(reference.corpus_folder("pdf-twins").iterdir())
    assert run_cli("extract", *pdfs, "--collection", "starter", "--store", store).code == 0
    assert atlas.papers().validates_judge.tolist() == before.validates_judge.tolist()
    claims = attached_claims(store)
    assert len(claims) > 300
    assert claims.attached.mean() >= 0.9


def test_training_never_opens_a_set_aside_or_reserved_paper(shared):
    held_back = whole_labels.set_aside_ids() | whole_labels.reserved_ids()
    assert held_back.isdisjoint(whole_labels.whole_labels("training"))
    assert set(whole_labels.whole_labels("reserved")) <= whole_labels.reserved_ids()


def test_the_labels_hold_fingerprints_and_no_sentences():
    for path in whole_labels.FOLDER.iterdir():
        for label in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            cited = {str(n) for places in label["at"].values() for own in places for n in own}
            assert cited == set(label["fingerprints"])
            assert "human_guideline" not in label
