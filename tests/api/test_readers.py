"""What a model run says of its changes, and setting its reader aside."""

import pytest

import evalatlas
from backend.records import view
from evalatlas import labels
from tests.servers import prompt_of, scripted
from tests.support import paper, records, write


def agreeing(_):
    metrics = {"metrics": ["BLEU", "ROUGE"]}
    return {"is_nlg": ("summarization", {}), "uses_metrics": ("BLEU", metrics)}


@pytest.fixture
def folder(tmp_path, faulty_ollama):
    for number in range(6):
        write(tmp_path / "in" / f"{number}.md", paper(f"Kettle {number}"))
    return tmp_path / "in"


def test_a_model_that_always_says_no_is_told_on_and_can_be_set_aside(cli, atlas, store, folder):
    cli("extract", folder)
    before = records(store)
    result = cli("extract", "--model", "a", "--workers", "1")
    assert "in its first 3 papers, a contradicts 6 of the builtin reader's 6" in result.err
    assert "changed 12 of 36 answers (12 from yes to no, 0 from no to yes)" in result.out
    assert "changed no answer" in cli("extract", "--model", "a").out
    spoiled = records(store)

    assert cli("readers", "set-aside", "a", "--why", "says no", "--who", "me").code == 0
    assert records(store) == before
    assert "set aside" in cli("readers").out
    assert "(set aside)" in cli("status").out
    assert labels.between_readers(atlas.select()).empty
    assert not atlas.select().review_queue().disputed.any()
    assert not atlas.papers(reader="a").is_nlg.any()
    assert "a is set aside, so" in cli("extract", "--model", "a").err
    assert cli("readers", "set-aside", "a").code == 2

    assert cli("readers", "restore", "a").code == 0
    assert records(store) == spoiled
    log = atlas.corrections()
    assert log[["op", "value"]].to_numpy().tolist() == [["set-aside", "a"], ["restore", "a"]]
    assert (log.who[0], log.why[0]) == ("me", "says no")
    atlas.undo(log.id[1])
    assert records(store) == before


def test_a_model_that_agrees_gets_no_warning(cli, folder, faulty_ollama):
    faulty_ollama.fault = scripted(agreeing)
    result = cli("extract", folder, "--model", "a")
    assert "Warning" not in result.err
    assert "36 questions got their first answer" in result.out


def test_readers_are_compared_without_rebuilding_records_that_do_not_fit_in_memory(
    cli, atlas, folder, monkeypatch
):
    cli("extract", folder)
    cli("extract", "--model", "a")
    expected = labels.between_readers(evalatlas.open_store(atlas.directory).select())
    monkeypatch.setattr(view, "_PAPERS_KEPT", 1)
    labels.between_readers(atlas.select())
    papers = atlas.select()
    monkeypatch.delattr(view, "own_answers")
    assert len(expected)
    assert labels.between_readers(papers).equals(expected)
    assert labels.yes_rates(papers).reader.nunique() == 2


def test_papers_that_only_the_model_has_read_are_watched_too(cli, atlas, folder):
    assert "contradicts" in cli("extract", folder, "--model", "a").err
    assert "Papers without any answer: 6." in cli("readers", "set-aside", "a").err
    assert atlas.status()["unread"] == 6
    cli("extract")
    assert atlas.papers().is_nlg.all()


def test_a_run_that_stops_says_what_it_has_changed(cli, folder, faulty_ollama):
    cli("extract", folder)
    faulty_ollama.fault = lambda _: len(faulty_ollama.requests) > 3 and (None, b"")
    result = cli("extract", "--model", "a", "--workers", "1")
    assert result.code == 1
    assert "changed 4 of 12 answers" in result.err


def test_a_model_takes_its_votes_and_verdicts_with_it(cli, atlas, folder, faulty_ollama):
    good = scripted(agreeing)
    faulty_ollama.fault = lambda request: request["model"] == "b" and good(request)
    cli("extract", folder, "--model", "b", "--model", "a", "--model", "c", "--verifier", "c")
    for name, left in (("c", "a"), ("a", "b")):
        atlas.readers.set_aside(name)
        assert set(atlas.papers().reader) == {left}


def test_a_reader_that_is_set_aside_lends_no_quote_and_has_no_failures(
    cli, atlas, folder, faulty_ollama
):
    good = scripted(agreeing)
    faulty_ollama.fault = lambda r: (
        faulty_ollama.says("?") if "Kettle 3" in prompt_of(r) else good(r)
    )
    cli("extract", folder, "--model", "a")
    paper_id = atlas.papers().query("status == 'read'").paper_id.iloc[0]
    atlas.correct(paper_id, "metrics", "BLEU", op="add")
    atlas.readers.set_aside("a")
    assert atlas.evidence().empty
    assert atlas.status()["failures"] == []


def test_an_unknown_reader_is_refused_with_the_known_ones(cli, folder):
    cli("extract", folder)
    result = cli("readers", "set-aside", "qwen")
    assert result.code == 2
    assert "the store has: builtin" in result.err


def test_a_reader_that_is_set_aside_lends_no_quote_to_a_named_one(
    cli, atlas, faulty_ollama, tmp_path
):
    cli("extract", write(tmp_path / "a.md", paper(more="We mind the tang of it.")))
    faulty_ollama.fault = scripted(
        lambda _: agreeing(_) | {"uses_metrics": ("BLEU", {"metrics": ["tang"]})}
    )
    cli("extract", "--model", "a", "--context", "full")
    atlas.correct(atlas.papers().paper_id[0], "metrics", "tang", op="add")
    assert "a" in set(atlas.evidence(reader="builtin").reader)
    atlas.readers.set_aside("a")
    assert set(atlas.evidence(reader="builtin").reader) == {"builtin"}
