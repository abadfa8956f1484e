import json
import shutil
import sqlite3
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evalatlas
from backend.store import writer as writer_module
from backend.store.manifest import StoreError
from backend.store.rows import document_entry, load_documents, load_readings, reading_entry
from backend.store.snapshot import Snapshot
from backend.store.writer import Writer
from extraction.schema import Answer, Evidence, Reading, Term
from tests.support import EXAMPLES, ROOT, document, paper, record, run_cli

TEXT = st.text(min_size=1, max_size=20)
EVIDENCE = st.lists(
    st.builds(
        Evidence, quote=TEXT, start=st.integers(0, 9), end=st.just(9), section=TEXT, page=st.none()
    ),
    min_size=1,
    max_size=2,
).map(tuple)
TERMS = st.lists(
    st.builds(Term, field=st.just("metrics"), value=TEXT, evidence=EVIDENCE), max_size=3
)


def reading(*answers, kind="model", reader="m"):
    return Reading(reader=reader, kind=kind, signature=reader, answers=answers)


def member(number):
    return {"members": [{"paper_id": str(number), "collection": "c"}]}


@settings(max_examples=25)
@given(EVIDENCE, TERMS)
def test_a_reading_comes_back_as_it_was_stored(evidence, terms):
    stored = reading(
        Answer(question="is_nlg", status="failed", note="why"),
        Answer(
            question="uses_metrics",
            value="yes",
            confidence=0.5,
            evidence=evidence,
            terms=tuple(terms),
        ),
    )
    with tempfile.TemporaryDirectory() as folder, Writer(Path(folder)) as writer:
        writer.add(reading_entry("p", stored))
        assert load_readings(writer.snapshot(), [1]) == {1: stored}


def test_a_document_comes_back_with_its_hash(store):
    parsed = document(paper())
    with Writer(store) as writer:
        writer.add(document_entry(parsed))
    assert load_documents(Snapshot(store), [parsed.hash])[parsed.hash].hash == parsed.hash


def test_files_stay_few_and_an_old_snapshot_stays_readable(store):
    with Writer(store) as writer:
        writer.add(member(0))
        old = writer.snapshot()
        for number in range(1, 150):
            writer.add(member(number))
            writer.commit()
    assert len(list((store / "tables").iterdir())) < 15
    assert Snapshot(store).table("members")["paper_id"].to_pylist() == list(map(str, range(150)))
    assert old.table("members").num_rows == 1


def test_a_full_disk_loses_nothing_that_was_committed(store, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    with pytest.raises(StoreError, match="No space left"), Writer(store) as writer:
        writer.add(member(1))
        writer.commit()
        monkeypatch.setattr(writer_module, "write_manifest", full)
        writer.add(member(2))
    assert Snapshot(store).table("members").num_rows == 1


@pytest.mark.parametrize("harm", ["cut", "scribbled", "deleted"])
def test_a_damaged_file_is_named_and_never_read_as_empty(cli, examples, store, harm):
    path = next((store / "tables").glob("answers-*"))
    content = path.read_bytes()
    path.unlink()
    if harm != "deleted":
        path.write_bytes(
            content[:-9] if harm == "cut" else content[:40] + b"x" * 60 + content[100:]
        )
    result = cli("export", "papers")
    assert result.code == 1
    assert result.out == ""
    assert path.name in result.err


def test_a_store_without_its_manifest_is_not_overwritten(cli, examples, store):
    (store / "manifest.json").unlink()
    files = sorted((store / "tables").iterdir())
    assert "manifest.json is damaged" in cli("extract", EXAMPLES / "papers").err
    assert sorted((store / "tables").iterdir()) == files


def test_a_newer_store_is_refused_untouched(cli, store):
    store.mkdir()
    (store / "manifest.json").write_text(json.dumps({"format": 99}))
    result = cli("extract", EXAMPLES / "papers")
    assert result.code == 1
    assert "upgrade Eval Atlas" in result.err
    assert [path.name for path in store.iterdir()] == ["manifest.json"]


def test_the_best_answer_is_chosen_question_by_question(atlas, examples, store):
    tides = examples["Tide"]
    with Writer(store) as writer:
        writer.add(
            reading_entry(
                tides,
                reading(Answer(question="uses_metrics", value="no"), kind="vote", reader="vote"),
            ),
            reading_entry(
                tides,
                reading(
                    Answer(question="uses_metrics", value="yes"),
                    Answer(question="uses_llm_judge", value="yes"),
                    Answer(question="uses_human_eval", status="failed", note="broken"),
                ),
            ),
        )
    best = record(atlas, tides)
    assert not best.uses_metrics
    assert best.uses_llm_judge
    assert best.uses_human_eval
    assert best.reader == "mixed"
    assert best.status == "read"
    assert best.metrics == []
    assert record(atlas, tides, reader="m").status == "partial"
    assert atlas.papers(reader="m").uses_human_eval.isna().all()
    assert record(atlas, tides, reader="builtin").metrics == ["BLEU", "METEOR", "PARENT"]


def test_the_log_is_append_only(atlas, examples, store):
    atlas.correct(examples["Tide"], "year", 2020)
    connection = sqlite3.connect(store / "corrections.sqlite")
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        connection.execute("DELETE FROM corrections")
    connection.close()


def test_a_store_of_format_1_opens_whole():
    atlas = evalatlas.open_store(ROOT / "tests" / "stores" / "format-1")
    papers = atlas.papers().set_index("title")
    minutes = papers.loc[
        "Short Minutes: Summarizing Allotment Society Meetings (a fictional paper)"
    ]
    assert minutes.metrics == ["BERTScore", "BLEURT", "Overlap"]
    assert minutes.year == 2025
    assert atlas.judge_agreement().value.tolist() == [0.68]
    assert all(row.quote in atlas.text(row.paper_id) for row in atlas.evidence().itertuples())
    assert atlas.corrections().op.tolist() == ["add", "set", "undo", "set", "merge"]
    assert len(papers) == 6
    assert papers.custom_significance.dropna().tolist() == [False]
    scores = run_cli("score", "check", "--format=csv", "--store", atlas.directory).out
    assert "builtin,uses_llm_judge,1,0,1,1,1," in scores


@pytest.mark.parametrize("name", ["corrections.sqlite", "manifest.json"])
def test_a_damaged_log_or_manifest_is_named(cli, atlas, examples, store, name):
    atlas.correct(examples["Tide"], "year", 2020)
    (store / name).write_bytes(b"scribbled" * 50)
    result = cli("export", "papers")
    assert result.code == 1
    assert result.out == ""
    assert name in result.err


def test_an_emptied_log_is_not_taken_for_one_without_entries(cli, atlas, examples, store):
    atlas.correct(examples["Tide"], "year", 2020)
    (store / "corrections.sqlite").write_bytes(b"")
    for command in (("export", "papers"), ("correct", examples["Tide"], "year", "2019")):
        result = cli(*command)
        assert result.code == 1
        assert "corrections.sqlite is damaged" in result.err


def test_a_paper_of_an_earlier_parser_is_parsed_again_with_its_history_intact(cli, store, atlas):
    shutil.copytree(ROOT / "tests" / "stores" / "format-1", store, dirs_exist_ok=True)
    before, corrections = atlas.papers(), atlas.corrections()
    old_quotes = atlas.evidence()
    assert "parsed by an earlier version: 6" in cli("extract").err
    assert cli("extract", EXAMPLES / "papers").code == 0
    assert "earlier version" not in cli("extract").err

    after = atlas.papers().set_index("paper_id").loc[before.paper_id]
    minutes = after[after.title.str.startswith("Short Minutes")].iloc[0]
    assert len(atlas.papers()) == len(before)
    assert atlas.corrections().equals(corrections)
    assert minutes.metrics == ["BERTScore", "BLEURT", "Overlap"]
    assert minutes.year == 2025
    assert set(atlas.evidence().text_hash.dropna()) - set(old_quotes.text_hash.dropna())
    texts = load_documents(Snapshot(store), set(old_quotes.text_hash.dropna()))
    for quote in old_quotes.dropna(subset="text_hash").itertuples():
        assert texts[quote.text_hash].text[quote.start : quote.end] == quote.quote


def test_garbled_text_that_was_stored_as_no_is_withdrawn_when_named_again(cli, store, atlas):
    shutil.copytree(ROOT / "tests" / "stores" / "garbled-1", store)
    assert atlas.papers().is_nlg.tolist() == [False]
    assert cli("extract", *(store / "pdfs").iterdir()).code == 1
    (failed,) = atlas.papers().itertuples()
    assert failed.status == "failed"
    assert atlas.papers().is_nlg.isna().all()
