"""The dashboard in Chromium."""

import csv
import re
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from backend.store.rows import reading_entry
from backend.store.writer import Writer
from extraction.schema import Answer, Change, Reading
from scripts.typeset import typeset
from tests import drafts
from tests.browser import click_mark, download, edit, go, settle
from tests.cli.test_imports import CORPUS
from tests.support import eventually, paper, record, write

MARKUP = "![x](x.png) **bold** <i>$1$</i> :red[tea]"


def test_filter_open_correct_see_the_chart_change_and_download(visit, examples, cli):
    page = visit()
    expect(page.get_by_label("Human evaluation, 2025: 1 of 1 papers")).to_be_visible()
    page.locator(".st-key-year").get_by_role("combobox").click()
    page.get_by_role("option", name="2021").click()
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile(r"year=2021"))
    expect(page.get_by_label("Human evaluation, 2025: 1 of 1 papers")).to_have_count(0)
    expect(page.get_by_label("Human evaluation, 2021: 1 of 1 papers")).to_be_visible()

    go(page, "Papers")
    expect(page.get_by_text("1 paper. Click one")).to_be_visible()
    page.get_by_role("link", name="Tide Tables").click()
    expect(page.get_by_role("heading", name="Tide Tables into Forecasts", level=1)).to_be_visible()
    expect(page).to_have_url(re.compile(f"paper={examples['Tide']}"))
    expect(page).to_have_url(re.compile(r"year=2021"))
    metrics = page.locator(".st-key-question-uses_metrics")
    expect(metrics.locator("mark").first).to_contain_text("BLEU-4, METEOR and PARENT")
    expect(metrics.locator("cite").first).to_have_text("2.2 Automatic Metrics · read by builtin")

    form = edit(page, "uses_human_eval")
    form.get_by_text("no", exact=True).click()
    form.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Human evaluation: set to no")).to_be_visible()

    go(page, "Overview")
    expect(page.get_by_label("Human evaluation, 2021: 0 of 1 papers")).to_be_visible()
    assert (
        download(page, "adoption")
        == cli("export", "adoption", "--year=2021", "--generation-only").out
    )
    go(page, "Papers")
    expect(page.get_by_text("1 paper. Click one")).to_be_visible()
    page.get_by_role("button", name="Download").click()
    table = download(page, "papers")
    assert table == cli("export", "papers", "--year", "2021").out
    assert [row["uses_human_eval"] for row in csv.DictReader(table.splitlines())] == ["false"]

    go(page, "Paper")
    page.get_by_role("button", name="Undo").first.click()
    expect(page.get_by_text("Undone by")).to_be_visible()
    go(page, "Associations")
    expect(page.get_by_label("BLEU with Fluency (People): 1 paper.")).to_be_visible()


def test_a_deep_link_works_on_a_cold_server(visit, examples):
    page = visit("Papers?year=2023&task=Question+Answering", cold=True)
    expect(page.get_by_text("1 paper. Click one")).to_be_visible()
    page.get_by_placeholder("Id, title or terms").fill("knitting")
    page.keyboard.press("Enter")
    expect(page.get_by_text("search: knitting). Remove one")).to_be_visible()
    page.goto(page.url.partition("?")[0] + "?year=1999&study_scope=true&metric=BLEU")
    page.get_by_role("button", name="Clear the filters").click()
    expect(page.get_by_text("6 papers. Click one")).to_be_visible()
    expect(page).to_have_url(re.compile(r"/Papers\??$"))


def test_filters_hold_from_a_link_across_pages_and_back(visit, examples):
    def counts(n):
        expect(page.get_by_text(re.compile(f"^Counts the {n} selected")).first).to_be_visible()

    page = visit("Trends?year=2021&year=2022&view=Tasks&single_task=1")
    counts(2)
    go(page, "Judge versus human")
    expect(page).to_have_url(re.compile(r"/Judges\?year=2021&year=2022&single_task=1$"))
    counts(2)
    page.get_by_role("button", name="Remove 2022").click()
    counts(1)
    page.go_back()
    counts(2)
    expect(page.get_by_role("button", name="Remove 2022")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="The commonest tasks")).to_be_visible()
    counts(2)


def test_a_click_in_a_chart_leads_to_papers_and_quotes(visit, examples, cli):
    page = visit("Associations?year=2021&metric=BLEU")
    for _ in range(2):  # The same cell again, after closing its list.
        click_mark(page, "BLEU with Fluency (People)")
        dialog = page.get_by_role("dialog")
        expect(dialog.locator("blockquote").first).to_contain_text("BLEU-4, METEOR and PARENT")
        expect(dialog.locator("blockquote").last).to_contain_text("in terms of fluency")
        link = dialog.get_by_role("link", name="Tide Tables").get_attribute("href")
        assert (
            download(page, "selection", "bib")
            == cli("export", "papers", "--year=2021", "--format=bib").out
        )
        dialog.get_by_role("button", name="Close").click()
        expect(dialog).to_have_count(0)
    assert "Filters: year: 2021; metric: BLEU" in download(page, "metrics-and-criteria", "svg")
    page.goto(urljoin(page.url, link))
    expect(page.get_by_role("heading", name="Tide Tables into Forecasts", level=1)).to_be_visible()
    expect(page).to_have_url(re.compile("metric=BLEU"))


@pytest.mark.parametrize(
    ("path", "mark"),
    [
        ("", "LLM judge, 2025"),
        ("Trends?view=Rankings&for_task=Text+Summarization", "ROUGE in Text Summarization"),
        ("Judges", "Spearman ρ = 0.68"),
        ("Guide?for_task=Text+Summarization", "Judge models, GPT-4o"),
    ],
)
def test_points_dots_and_bars_are_clickable(visit, examples, path, mark):
    page = visit(path)
    click_mark(page, mark, last=True)
    expect(page.get_by_role("dialog").get_by_role("link")).to_contain_text(["Short Minutes"])
    expect(page.get_by_role("dialog").locator("blockquote").first).to_be_visible()


def test_the_study_loads_with_one_click(visit, examples, atlas, site):
    page = visit()
    page.get_by_role("button", name="Load the published study").click()
    expect(page.get_by_role("alert").filter(has_text="404")).to_be_visible()
    site.responses["/corpus.json"] = [(200, CORPUS)]
    settle(page)
    page.get_by_role("button", name="Load the published study").click()
    expect(page).to_have_url(re.compile("collection=study"))
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("1")
    assert atlas.papers(collection="study").metrics.tolist() == [["PPL", "Perplexity"]]


def test_a_list_is_edited_in_place_and_text_stays_text(visit, cli, atlas, tmp_path):
    cli(
        "extract",
        write(
            tmp_path / "P19-1001.txt",
            paper(experiments=f"We report BLEU on {MARKUP}.").replace("#", ""),
        ),
    )
    atlas.correct("P19-1001", "title", MARKUP, who=MARKUP, why=MARKUP)
    page = visit("Paper?paper=P19-1001")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.locator("mark", has_text=MARKUP).first).to_be_visible()
    expect(page.get_by_role("link", name="ACL Anthology")).to_have_attribute(
        "href", "https://aclanthology.org/P19-1001/"
    )
    form = edit(page, "metrics")
    form.get_by_role("combobox", name="Metrics").fill(MARKUP)
    page.get_by_role("option").last.click()
    form.get_by_label("Why (optional)").focus()
    form.get_by_role("button", name="Save").click()
    expect(page.locator(".chip", has_text=MARKUP)).to_be_visible()
    assert record(atlas, "P19-1001").metrics == [MARKUP, "BLEU"]
    assert page.locator("img[src='x.png'], .katex").count() == 0


def test_a_stale_form_gets_a_conflict_message(visit, atlas, examples):
    page = visit(f"Paper?paper={examples['Tide']}")
    expect(page.get_by_role("heading", name="Readings")).to_be_visible()
    form = edit(page, "year")
    form.get_by_label("Year").fill("2019")
    atlas.correct(examples["Tide"], "year", 2020, who="someone")
    form.get_by_role("button", name="Save").click()
    expect(page.get_by_text("someone corrected year in the meantime")).to_be_visible()
    assert record(atlas, examples["Tide"]).year == 2020


def test_disagreement_and_a_verifiers_changes_are_shown_read_only(visit, examples, store):
    verified = Reading(
        reader="verified",
        kind="verified",
        signature="s",
        credit="m checked the reading by builtin",
        answers=(Answer(question="uses_metrics", value="no"),),
        changes=(Change(field="metrics", action="removed", before="METEOR"),),
    )
    with Writer(store) as writer:
        writer.add(reading_entry(examples["Tide"], verified))
    page = visit(f"Paper?paper={examples['Tide']}", "--read-only")
    expect(page.get_by_text("Readers disagree on: Automatic metrics.")).to_be_visible()
    expect(page.get_by_text("Metrics, removed: METEOR")).to_be_visible()
    expect(page.get_by_role("button", name="Correct")).to_have_count(0)


@pytest.mark.slow
def test_the_demo_shows_the_starter_and_fetches_a_papers_evidence(visit, atlas, site):
    page = visit(command="demo")
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("892")
    expect(page.get_by_text("not a random sample")).to_be_visible()
    assert len(atlas.papers(collection="examples")) == 6
    starter = atlas.adoption(collection="starter")

    page.goto(page.url + "Paper?paper=2023.acl-long.25")
    page.get_by_role("button", name="Fetch the paper").click()
    expect(page.get_by_role("alert").filter(has_text="404").first).to_be_visible()
    site.responses["/2023.acl-long.25.pdf"] = [(200, typeset(paper().replace("#", "")))]
    settle(page)
    page.get_by_role("button", name="Fetch the paper").click()
    expect(page.locator("mark", has_text="We report BLEU and ROUGE").first).to_be_visible()
    assert atlas.adoption(collection="starter").equals(starter)


def test_an_empty_store_offers_the_starter(visit):
    page = visit()
    page.get_by_role("button", name="Load the starter collection").click()
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("892")


def test_a_cited_cell_is_marked_inside_its_table(compiled, visit, cli, atlas, tmp_path):
    cli("extract", compiled(tmp_path, drafts.latex()))
    page = visit(f"Paper?paper={atlas.papers().paper_id[0]}")
    table = page.locator(".st-key-question-validates_judge .paper-table").first
    expect(table.locator("mark", has_text="0.61")).to_be_visible()
    expect(table.locator("th.named", has_text="Coherence")).to_have_attribute("colspan", "2")
    expect(table.locator("td.named", has_text="GPT-4o")).to_be_visible()


def test_a_latex_project_can_be_uploaded_as_its_files(visit, atlas, tmp_path):
    main = write(tmp_path / "main.tex", drafts.latex(r"\input{sections/results}"))
    results = write(tmp_path / "sections" / "results.tex", drafts.EVALUATION)
    page = visit("Add")
    page.locator("input[type=file]").set_input_files([main, results])
    expect(page.get_by_text("results.tex")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Start").click()
    eventually(lambda: atlas.status()["read"])
    assert atlas.papers().metrics.tolist() == [["BERTScore", "ROUGE"]]
