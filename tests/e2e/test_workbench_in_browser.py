"""The Workbench page."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import download, open_tab, settle


def upload(page, place, name, text):
    settle(page)
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.locator("input[type=file]").nth(place).set_input_files(file)


@pytest.mark.slow
def test_each_tool_from_its_example_to_its_download(visit, faulty_ollama):
    page = visit("Workbench?view=rescale&example=true")
    expect(page.get_by_role("row", name="missing_all 5 0")).to_contain_text("0 to 15")
    assert download(page, "rescaled").count("fallback") == 1

    open_tab(page, "Sample")
    expect(page.get_by_text("Round 1 of 5")).to_be_visible()
    sheet = pd.read_csv(io.StringIO(download(page, "round-1")))
    upload(page, 1, "one.csv", sheet.assign(human_overall=range(8)).to_csv(index=False))
    expect(page.get_by_text("Round 2 of 5")).to_be_visible()
    open_tab(page, "Validate")
    open_tab(page, "Sample")
    expect(page.get_by_text("Round 2 of 5")).to_be_visible()

    found = {
        "wrong_words": "<b>$dog$",
        "explanation": "<i>No</i>",
        "type": "style",
        "severity": "major",
    }
    verdict = faulty_ollama.says({"errors": [found]})
    faulty_ollama.fault = lambda request: "errors" in request["format"]["properties"] and verdict
    open_tab(page, "Judge")
    rows = "1,A <b>$dog$ *barks*,A cat,1,3\n2,A cow,A cat,4,4\n3,A cat,A cat,5,9\n"
    upload(page, 0, "own.csv", f"item_id,output,reference,human_a,metric_b\n{rows}")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("mark.major")).to_have_text(["<b>$dog$"])
    expect(page.get_by_text("The location is not in the text.")).to_be_visible()
    assert pd.read_csv(io.StringIO(download(page, "judged"))).metric_judge.tolist() == [-5, 0, 0]

    open_tab(page, "Validate")
    expect(page.get_by_role("row", name="b 3").first).to_contain_text("1.000")


@pytest.mark.slow
def test_a_rubric_is_edited_judged_revised_by_and_made_a_datasheet(visit, faulty_ollama):
    def fault(request):
        keys = request["format"]["properties"]
        if "word" not in keys:
            answer = {name: own.get("enum", ["<i>Words</i>"])[-1] for name, own in keys.items()}
            return faulty_ollama.says(answer)
        return None

    faulty_ollama.fault = fault
    page = visit("Workbench?view=judge&example=true&rubric=just-label")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("row", name="All 18")).to_contain_text("0.167")
    expect(page.get_by_role("heading", name="Confusion matrix")).to_be_visible()

    page.get_by_text("Read, edit or upload the rubric").click()
    editor = page.get_by_label("Rubric as TOML")
    editor.fill('[criteria.short]\ndefinition = "Is it <b>short</b>?"\nanswer = "yes/no"')
    editor.press("Control+Enter")
    expect(page.get_by_role("cell", name="Is it <b>short</b>?")).to_be_visible()
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("short: no").first).to_be_visible()
    open_tab(page, "Sample")
    assert "Is it <b>short</b>?" in download(page, "round-1")
    open_tab(page, "Revise")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("<i>Words</i>").first).to_be_visible()
    page.get_by_role("button", name="Start a datasheet from it").click()
    page.wait_for_url("**/Datasheet?sheet=rubric")


@pytest.mark.slow
def test_a_metric_is_trained_validated_and_applied(visit, encoder):
    page = visit("Workbench?view=train&example=true")
    page.get_by_role("button", name="Train", exact=True).last.click()
    expect(page.get_by_text("May I use trained for accuracy?")).to_be_visible(timeout=120_000)
    with page.expect_download() as started:
        page.locator(".st-key-file-metric-json button").click()
    metric = started.value.path().read_text()
    open_tab(page, "Apply a metric")
    upload(page, 1, "metric.json", metric)
    page.get_by_role("button", name="Score the table").click()
    assert pd.read_csv(io.StringIO(download(page, "scored"))).metric_trained.max() <= 0
