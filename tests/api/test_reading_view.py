"""What the Papers table and the reading view rest on."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalatlas
from evalatlas import UsageError
from evalatlas.document_html import marked_text
from tests.pages import run_page, shown
from tests.support import document, eventually, paper, run_cli, write


@pytest.mark.parametrize(
    "typed", ["cafe", "CAFÉ", "cafe\u0301", "don't", "don\u2019t", '"Łódź"', "«lodz»", "x-ray"]
)
def test_search_ignores_accents_and_kinds_of_quotation_mark(atlas, examples, typed):
    atlas.correct(examples["Tide"], "title", "Don\u02bct Ask the Café “Łódź” for an X\u2013ray")
    assert atlas.select(search=typed).ids == [examples["Tide"]]


def test_sorting_puts_unknowns_last_and_ignores_case_and_accents(atlas, examples):
    atlas.correct(examples["Tide"], "year", None)
    atlas.correct(examples["Tide"], "title", "ábacus")
    for descending in (False, True):
        years = atlas.select().sorted_by("year", descending).records("year").year
        assert years.iloc[:-1].tolist() == sorted(years.dropna(), reverse=descending)
    assert atlas.select().sorted_by("title").ids[0] == examples["Tide"]


def test_the_table_sorts_by_any_column(atlas, examples):
    everyone = atlas.select()
    for column in everyone.records():
        assert sorted(everyone.sorted_by(column)) == sorted(everyone)


def test_an_attached_sentence_is_evidence_and_travels_with_its_correction(
    cli, atlas, store, tmp_path
):
    file = write(tmp_path / "P19-1001.md", paper(more="Our favourite is the Zorbex scale."))
    atlas.extract(file)
    assert cli("correct", "P19-1001", "metrics", "Zorbex", "--add", "--quote=the zorbex").code == 0
    other = tmp_path / "other"
    cli("export", "corrections", "-o", tmp_path / "log.csv")
    run_cli("extract", file, "--store", other)
    run_cli("import", tmp_path / "log.csv", "--store", other)
    for own in (atlas, evalatlas.open_store(other)):
        (row,) = own.evidence().query("value == 'Zorbex'").itertuples()
        assert row.reader == "correction"
        assert own.text("P19-1001")[row.start : row.end] == "Our favourite is the Zorbex scale."
    atlas.undo_last("P19-1001", "metrics")
    assert "correction" not in set(atlas.evidence().reader)


def test_a_no_shows_its_attached_sentence(atlas, store, examples):
    tide = atlas.paper(examples["Tide"])
    sentence = tide.sentences("uses_metrics")[0]
    atlas.correct(tide, "uses_llm_judge", "no", op="confirm", quote=sentence)
    assert "attached to a correction" in shown(run_page(store, "Paper", paper=tide.id))


@pytest.mark.parametrize(("words", "reason"), [("no such words", "no sentence"), ("the", "more")])
def test_words_that_name_no_one_sentence_save_nothing(atlas, examples, words, reason):
    with pytest.raises(UsageError, match=reason):
        atlas.correct(examples["Tide"], "metrics", "COMET", op="add", quote=words)
    assert atlas.corrections().empty


@pytest.mark.parametrize("in_background", [False, True])
def test_a_list_is_fetched_in_one_go_and_stays_in_its_collections(
    atlas, site, pdfs, tmp_path, in_background
):
    site.publish("2030.inlg", {"main": pdfs[:3]})
    for number, name in ((1, "one"), (2, "two")):
        rows = f"paper_id,is_nlg\n2030.inlg-main.{number},yes\nown-{number},yes\n"
        atlas.import_results(write(tmp_path / "a.csv", rows), collection=name)
    before = atlas.papers()[["paper_id", "collections"]]
    if in_background:
        atlas.background.fetch(atlas.select())
        eventually(lambda: not atlas.background.state().is_active)
    else:
        atlas.fetch(atlas.select())
    assert len(site.pdf_requests()) == 2
    assert not atlas.select().fetchable()
    assert atlas.papers()[["paper_id", "collections"]].equals(before)


def test_a_summary_says_what_was_found_and_what_was_not(atlas, examples):
    summary = atlas.paper(examples["Tide"]).summary
    assert "Scores it with BLEU, METEOR and PARENT." in summary
    assert summary.endswith("Not found: LLM judge.")


@given(st.integers(0, 3000), st.integers(1, 300))
def test_a_marked_text_stays_text(start, length):
    parsed = document(paper(experiments="We report x < y & z > 0 and BLEU."))
    html = marked_text(parsed, (start, start + length))
    assert html.count("<mark") == html.count("</mark>")
    assert "x < y" not in html


def test_an_ollama_without_models_says_what_to_pull(store, monkeypatch):
    monkeypatch.setenv("EVALATLAS_STORE", str(store))
    monkeypatch.setattr("evalatlas.runs.installed_models", list)
    app = run_page(store, "Workbench", view="judge", example="true")
    app.radio[0].set_value("An Ollama model").run()
    assert app.code[0].value.startswith("ollama pull ")


def test_an_attached_sentence_stands_only_for_its_own_value(atlas, store, examples):
    tide = atlas.paper(examples["Tide"])
    sentence = tide.sentences("is_nlg")[0]
    atlas.correct(tide, "metrics", ["BLEU", "COMET"], quote=sentence)
    atlas.correct(tide, "uses_llm_judge", "yes", quote=sentence)
    atlas.correct(tide, "uses_llm_judge", "no")
    atlas.correct(tide, "uses_llm_judge", "yes")
    assert atlas.evidence().query("reader == 'correction'").value.tolist() == ["COMET"]
    atlas.correct(tide, "uses_llm_judge", "yes", quote=sentence)
    atlas.correct(tide, "is_nlg", "no")
    assert "attached to a correction" not in shown(run_page(store, "Paper", paper=tide.id))
