"""The Check a paper and Datasheet pages."""

import json

import pytest
from playwright.sync_api import expect

from backend.datasheet.files import Loaded, parse_sheet
from backend.datasheet.sheet import QUESTIONS, Answer, Sheet
from backend.datasheet.storage import SheetStorage
from evalatlas.shipped import EXAMPLE_DRAFT
from tests.browser import download, open_tab, settle
from tests.pages import run_page, shown

MARKUP = "**Wit** <b>$x$</b>"


def question(page, number):
    settle(page)
    return page.locator(f".st-key-q-{number.replace('.', '-')}")


def name_criterion(page, verb, name):
    settle(page)
    page.get_by_role("button", name=verb).first.click()
    page.get_by_role("textbox", name="Name of the criterion").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_role("combobox", name="Criterion", exact=True)).to_have_value(name)


@pytest.mark.slow
def test_a_draft_is_checked_and_its_sheet_prefilled_edited_reloaded_and_downloaded(visit, atlas):
    page = visit("Check")
    page.locator("input[type=file]").set_input_files(EXAMPLE_DRAFT)
    expect(page.get_by_text("The judge's prompt was not found")).to_be_visible()
    assert len(json.loads(download(page, "check", "json"))["flags"]) == 5
    page.get_by_role("button", name="Start its datasheet").first.click()
    tally = page.locator(".st-key-tally")
    expect(tally).to_contain_text("0 errors, 41 warnings")

    open_tab(page, "3 Design")
    expect(question(page, "3.2.1")).to_contain_text("We recruited six annotators on Prolific.")
    question(page, "3.2.1").get_by_role("button", name="Accept").click()
    expect(question(page, "3.2.1").get_by_role("textbox")).to_have_value("6")
    expect(tally).to_contain_text("0 errors, 40 warnings")
    question(page, "3.1.1").get_by_role("button", name="Dismiss").click()
    for option in ("in one sitting", "None of the above"):
        question(page, "3.3.5").get_by_text(option).first.click()
    expect(tally).to_contain_text("1 error, 39 warnings")
    question(page, "3.2.2.2").get_by_text("Not paid").click()

    open_tab(page, "4 Criteria")
    page.get_by_role("button", name="Add it").first.click()
    expect(question(page, "4.3.3")).to_contain_text("5-point Likert scale")
    page.get_by_role("combobox", name="QCET").fill("Grammaticality")
    page.get_by_role("option", name="Grammaticality (QOC-f-1)").click()
    expect(question(page, "4.1.1").get_by_role("radio", name="Correctness")).to_be_checked()
    name_criterion(page, "Copy", "Second")
    name_criterion(page, "Rename", MARKUP)
    question(page, "4.3.7").get_by_role("textbox").fill("Is it 100% witty?")
    page.get_by_role("heading", name="Collecting responses").click()
    expect(question(page, "4.3.7")).not_to_contain_text("Not answered")

    page.reload()
    expect(question(page, "4.3.7").get_by_role("textbox")).to_have_value("Is it 100% witty?")
    sheet = parse_sheet(download(page, "datasheet", "json").encode(), "a.json").sheet
    assert sheet.criteria == ["Fluency", MARKUP]
    assert [sheet.answer(QUESTIONS[n]) for n in ("3.1.1", "3.2.1", "3.2.2.2")] == [
        Answer(), Answer("6"), Answer(ticked=(3,)),
    ]  # fmt: skip
    assert sheet.answer(QUESTIONS["4.1.2"], MARKUP).ticked == (1,)
    assert r"Is it 100\% witty?" in download(page, "datasheet", "tex")
    page.get_by_role("button", name="Delete").first.click()
    page.get_by_role("button", name="Delete it with its answers").click()
    expect(page.get_by_role("combobox", name="Criterion", exact=True)).to_have_value("Fluency")

    open_tab(page, "New or open")
    older = {"heds-system-input_languages-41": {"data": {"": True}, "text": {"": "41. English"}}}
    upload = {
        "name": "old.json",
        "mimeType": "application/json",
        "buffer": json.dumps(older).encode(),
    }
    page.locator("input[type=file]").last.set_input_files(upload)
    expect(tally).to_contain_text("0 errors, 40 warnings")
    first = SheetStorage(atlas.directory).names()[1]
    page.goto(f"{page.url.partition('?')[0]}?view=compare&a={first}&b=old")
    expect(page.get_by_role("row", name="2.4 Input languages")).to_contain_text("English")
    assert atlas.status()["papers"] == 0


def test_a_read_only_dashboard_shows_no_stored_sheet_and_stores_none(store, monkeypatch):
    SheetStorage(store).add("Private", Loaded(Sheet(), []))
    monkeypatch.setattr("evalatlas.ui.launch.is_read_only", lambda _: True)
    monkeypatch.setenv("EVALATLAS_STORE", str(store))
    assert "starts no runs" in shown(run_page(store, "Add"))
    app = run_page(store, "Datasheet", sheet="Private")
    assert len(app.selectbox) == 0
    assert "From a paper" in shown(app)
    assert SheetStorage(store).names() == ["Private"]
