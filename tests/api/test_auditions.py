"""Auditions, and the records that follow from them."""

import io
import json

import pandas as pd
import pytest

import evalatlas
from backend.annotation.audition import SET_ASIDE_LABELS
from evalatlas.accuracy import measured
from scripts.typeset import typeset
from tests.servers import prompt_of, scripted
from tests.support import eventually, paper, records, write
from training.whole_labels import set_aside_ids

# Qualities that the builtin reader cannot know, said in a way that it does not see.
QUALITIES = ("warmth", "bite", "charm", "heft", "poise", "spark", "tang", "verve")
SAID = "We report BLEU on the test set. Three annotators rate the fluency. They also mind the {}."


def good_at_criteria(prompt):
    """It finds every criterion, and no metric."""
    criteria = ["fluency", *(quality for quality in QUALITIES if f"mind the {quality}" in prompt)]
    return {
        "is_nlg": ("summarization", {}),
        "uses_metrics": ("BLEU", {}),
        "uses_human_eval": ("annotators", {"human_criteria": criteria}),
    }


@pytest.fixture
def labels(atlas, tmp_path):
    """Stores eight papers, and gives their labels."""
    files = [write(tmp_path / "in" / f"{q}.md", paper(q, SAID.format(q))) for q in QUALITIES]
    atlas.extract(files)
    papers = atlas.papers()
    assert set(papers.human_criteria.map(tuple)) == {("Fluency",)}
    criteria = "Fluency; " + papers.title.str.split().str[-1]
    columns = {"uses_metrics": "yes", "metrics": "BLEU", "uses_human_eval": "yes"}
    table = pd.DataFrame({"paper_id": papers.paper_id, **columns, "human_criteria": criteria})
    return write(tmp_path / "labels.csv", table.to_csv(index=False))


def test_the_record_takes_only_what_the_model_won(cli, atlas, store, labels, faulty_ollama):
    faulty_ollama.fault, before = scripted(good_at_criteria), records(store)
    result = cli("audition", "--model", "a", "--labels", labels, "--context", "full")
    assert result.code == 0, result.err
    assert "the record now takes from it: Human criteria." in result.out
    assert "for the store's 8 papers with text" in result.out
    assert records(store) == before
    criteria, metrics = (
        atlas.readers.audition_of("a").fields[f] for f in ("human_criteria", "metrics")
    )
    assert (criteria.builtin.f1, criteria.model.f1) == (pytest.approx(2 / 3, abs=1e-3), 1)
    assert criteria.builtin.low < criteria.builtin.f1 < criteria.builtin.high
    assert (metrics.model.f1, metrics.record.f1, metrics.source) == (0, 1, "builtin")

    result = cli("extract", "--model", "a", "--context", "full")
    assert "changed 0 of 48 answers" in result.out
    assert "added 8 terms and values, and removed 0" in result.out
    read = atlas.papers().set_index("title").loc["Summaries of tang"]
    assert (read.metrics, read.human_criteria) == (["BLEU"], ["Fluency", "Tang"])
    assert read.reader == "mixed"
    assert "human_criteria=a" in read.readers
    (quote,) = atlas.evidence().query("value == 'Tang'").itertuples()
    assert (quote.quote, quote.reader) == ("They also mind the tang.", "a")
    assert atlas.papers(reader="a").metrics.map(len).sum() == 0
    shown = measured(atlas.select(), ["human_criteria", "metrics"]).to_numpy().tolist()
    assert [row[:2] for row in shown] == [["a", "human_criteria"], ["builtin", "metrics"]]
    assert shown[0][2] == 1
    assert atlas.readers.table().in_record.tolist() == [8, 8]

    atlas.correct(read.paper_id, "human_criteria", "Fluency", op="remove")
    assert atlas.paper(read.paper_id).record["human_criteria"] == ["Tang"]


def test_a_repeated_audition_keeps_the_time_that_the_clock_gave(cli, atlas, labels, faulty_ollama):
    times = []
    for _ in range(2):
        assert cli("audition", "--model", "a", "--labels", labels).code == 0
        times.append(atlas.readers.audition_of("a").seconds)
    assert times[0] == times[1]


def test_a_model_that_always_says_no_changes_nothing_once_auditioned(
    cli, atlas, store, labels, faulty_ollama, tmp_path
):
    before = records(store)
    cli("extract", "--model", "a")
    assert not atlas.papers().is_nlg.any()
    calls = len(faulty_ollama.requests)
    assert "It wins no field" in cli("audition", "--model", "a", "--labels", labels).out
    assert len(faulty_ollama.requests) == calls
    assert records(store) == before

    result = cli("extract", write(tmp_path / "new.md", paper("Urns")), "--model", "A:latest")
    assert "changed 0 of 6 answers" in result.out
    cli("extract", "--model", "b")
    assert atlas.papers().reader.tolist() == ["builtin"] * 9


@pytest.mark.slow
def test_a_run_can_skip_what_the_model_did_not_win(cli, atlas, labels, faulty_ollama, tmp_path):
    faulty_ollama.fault = scripted(good_at_criteria)
    command = ("extract", "--model", "a", "--context", "full", "--only-won")
    assert "needs an audition" in cli(*command).err
    atlas.audition("a", labels, context="full")
    atlas.extract(write(tmp_path / "unrated.md", paper("Urns")))
    assert "Calls: 8\n" in cli(*command, "--dry-run").out
    faulty_ollama.requests.clear()
    assert cli(*command).code == 0
    asked = [list(r["format"]["properties"]) for r in faulty_ollama.requests if prompt_of(r)]
    assert asked == [["uses_human_eval"]] * 8
    assert atlas.papers().human_criteria.map(len).sum() == 16


@pytest.mark.slow
def test_an_audition_holds_for_its_own_build_alone(cli, atlas, store, labels, faulty_ollama):
    command = ("extract", "--model", "a", "--context", "full")
    faulty_ollama.fault = scripted(good_at_criteria)
    assert atlas.audition("a", labels, context="full").won
    cli(*command)
    gained = records(store)
    faulty_ollama.fault, faulty_ollama.build = lambda _: None, "newer"
    assert "auditioned with another build" in cli(*command).err
    assert records(store) == gained
    assert atlas.audition("a", labels, context="full").won == {}
    assert records(store) == gained
    faulty_ollama.build = ""
    assert atlas.audition("a", labels, context="full").fields["human_criteria"].model.f1 == 1


@pytest.mark.slow
def test_invalid_answers_win_nothing_and_say_why(cli, atlas, labels, faulty_ollama):
    faulty_ollama.fault = scripted(good_at_criteria)
    atlas.audition("a", labels, context="full")
    faulty_ollama.fault = lambda request: prompt_of(request) and faulty_ollama.says("?")
    result = cli("audition", "--model", "a", "--labels", labels)
    assert "does not fit the schema" in result.err
    assert "invalid answer for 8 of them" in result.out
    assert "wins no field" in result.out


def test_an_audition_mends_papers_that_only_the_model_has_read(
    atlas, labels, faulty_ollama, tmp_path
):
    (paper_id,) = atlas.extract(write(tmp_path / "new.md", paper("Urns")), models="a").papers
    assert atlas.paper(paper_id).record["is_nlg"] is False
    atlas.audition("a", labels)
    assert atlas.paper(paper_id).record["is_nlg"] is True


@pytest.mark.slow
def test_an_export_keeps_whose_terms_they_are(cli, atlas, labels, faulty_ollama, tmp_path):
    faulty_ollama.fault = scripted(good_at_criteria)
    atlas.audition("a", labels, context="full")
    atlas.extract(models="a", context="full")
    cli("export", "papers", "-o", tmp_path / "papers.csv")
    other = evalatlas.open_store(tmp_path / "other", missing_ok=True)
    other.import_results(tmp_path / "papers.csv")
    assert other.papers().human_criteria.tolist() == atlas.papers().human_criteria.tolist()
    assert other.readers.names == ["builtin", "builtin+a"]


def test_a_lead_on_one_paper_may_be_luck(atlas, labels, faulty_ollama):
    faulty_ollama.fault = scripted(lambda p: good_at_criteria(p if "the tang" in p else ""))
    result = atlas.audition("a", labels, context="full").fields["human_criteria"]
    assert result.model.f1 > result.builtin.f1
    assert result.source == "builtin"


@pytest.mark.slow
def test_a_question_is_not_won_at_the_cost_of_another_field(atlas, labels, faulty_ollama):
    """The second model is also better on generation, but its one wrong no hides an evaluation."""
    table = pd.read_csv(labels)[["paper_id", "uses_human_eval"]]
    halves = [table[:4].assign(is_nlg="yes"), table[4:].assign(is_nlg="no", uses_human_eval="no")]
    titles = atlas.papers().title.str.split().str[-1].tolist()

    def answers(prompt, names):
        return good_at_criteria(prompt) if any(f"of {name}" in prompt for name in names) else {}

    faulty_ollama.fault = scripted(lambda prompt: answers(prompt, titles[:4]))
    assert atlas.audition("a", pd.concat(halves), context="full").won["is_nlg"] == "model"

    faulty_ollama.fault = scripted(lambda prompt: answers(prompt, titles[1:4]))
    halves[1]["uses_human_eval"] = None
    result = atlas.audition("b", pd.concat(halves), context="full")
    assert result.fields["is_nlg"].model.f1 > result.fields["is_nlg"].builtin.f1
    assert result.won == {}


@pytest.mark.slow
def test_the_labelled_papers_are_fetched_once_and_into_no_collection(
    cli, atlas, site, faulty_ollama
):
    ids = [json.loads(line)["paper_id"] for line in SET_ASIDE_LABELS.read_text().splitlines()]
    assert "have no text" in cli("audition", "--model", "a", "--limit", "5").err
    for name in ids[:5]:
        site.responses[f"/{name}.pdf"] = [(200, typeset(paper(name).replace("#", "")))]
    result = cli("audition", "--model", "a", "--limit", "6", "--format", "csv")
    assert result.code == 0, result.err
    assert "1 of the 6 labelled papers have no text, and are left out" in result.err
    table = pd.read_csv(io.StringIO(result.out)).set_index("field")
    assert table.loc["is_nlg", "model_f1"] == 0
    site.requests.clear()
    assert cli("audition", "--model", "b", "--limit", "5").code == 0
    assert site.pdf_requests() == []
    assert atlas.status()["papers"] == 0
    assert "for 1,000 papers" in cli("readers", "show", "b").out
    assert cli("readers").out.count("auditioned") == 2


def test_the_builtin_reader_was_not_trained_on_the_labelled_papers(shared):
    ids = {json.loads(line)["paper_id"] for line in SET_ASIDE_LABELS.read_text().splitlines()}
    assert len(ids & set_aside_ids()) == 40


@pytest.mark.slow
def test_an_audition_on_a_sample_runs_in_the_background(atlas, labels, faulty_ollama):
    sample = atlas.labels.draw("mine", size=8, fields=["uses_metrics"], annotators=1)
    for paper_id in sample.papers:
        sample.save(paper_id, "first", {"uses_metrics": "yes"})
    atlas.background.audition("a", "mine")
    eventually(lambda: not atlas.background.state().is_active)
    assert atlas.background.state().phase == "finished"
    result = atlas.readers.audition_of("a")
    assert (result.labels, result.papers) == ("mine", 8)
    assert result.fields["uses_metrics"].model.f1 == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--model", "builtin"), "measured against"),
        (("--model", "a", "--limit", "2"), "needs 5 or more papers"),
    ],
)
def test_an_audition_that_can_tell_nothing_is_refused(cli, labels, faulty_ollama, arguments, said):
    result = cli("audition", "--labels", labels, *arguments)
    assert result.code == 2
    assert said in result.err


@pytest.mark.slow
def test_auditions_and_readers_set_aside_travel_with_the_corrections(
    cli, atlas, labels, faulty_ollama, tmp_path
):
    atlas.audition("a", labels)
    atlas.readers.set_aside("a", why="slow")
    cli("export", "corrections", "-o", tmp_path / "log.csv")
    other = evalatlas.open_store(tmp_path / "other", missing_ok=True)
    other.extract(tmp_path / "in")
    assert other.import_results(tmp_path / "log.csv").corrections.added == 2
    assert other.readers.auditions == atlas.readers.auditions
    assert other.readers.is_set_aside("a")
    assert atlas.import_results(tmp_path / "log.csv").corrections.known == 2
    assert atlas.status()["corrections"] == 0
