"""Review, validation and terms in Chromium."""

import pytest
from playwright.sync_api import expect

from backend.annotation import samples
from backend.annotation.queue import review_queue
from backend.records.view import View
from tests.browser import go, settle
from tests.support import record


def test_the_queue_works_from_the_keyboard(visit, atlas, store, examples):
    queue = review_queue(View(store), "best").query("question == 'uses_llm_judge'")
    first, second, third = queue.paper_id[:3]
    was = record(atlas, third).uses_llm_judge
    page = visit("Review?question=uses_llm_judge")
    for key, left in (("a", 6), ("s", 5), ("x", 5), ("u", 4)):
        expect(page.get_by_text(f"{left} unchecked answers")).to_be_visible()
        settle(page)
        if key == "u":
            assert record(atlas, third).uses_llm_judge != was
        page.keyboard.press(key)
    expect(page.get_by_text("Undone: LLM judge")).to_be_visible()
    assert atlas.corrections()[["paper_id", "op"]].to_numpy().tolist() == [
        [first, "confirm"],
        [third, "set"],
        [third, "undo"],
    ]
    assert second not in set(atlas.corrections().paper_id)

    settle(page)
    atlas.correct(third, "uses_llm_judge", was, who="someone")
    page.keyboard.press("x")
    expect(page.get_by_text("someone corrected uses_llm_judge in the meantime")).to_be_visible()
    assert record(atlas, third).uses_llm_judge == was


def test_a_no_shows_its_best_passages_and_a_pdf_its_page(visit, examples):
    page = visit("Review?question=uses_human_eval&search=sorting")
    expect(page.get_by_text("The passages that come closest")).to_be_visible()
    expect(page.locator("mark").first).to_be_visible()
    page.goto(page.url.replace("sorting", "allotment"))
    expect(page.get_by_text("of the PDF, with the quote marked")).to_be_visible()
    expect(page.locator(".pane img")).to_be_visible()


@pytest.mark.slow
def test_sample_two_annotators_adjudication_and_accuracy(visit, atlas, store, examples):
    def enter(view, name):
        page.goto(f"{home}Validation?view={view}")
        page.get_by_label("Your name").fill(name)
        page.keyboard.press("Enter")
        settle(page)

    def answer(value, button):
        settle(page)
        page.locator(".st-key-label-uses_human_eval").get_by_text(value, exact=True).click()
        page.get_by_role("button", name=button).click()

    page = visit("Validation")
    home = page.url.removesuffix("Validation")
    page.get_by_label("Name of the sample").fill("check")
    page.get_by_label("Papers", exact=True).fill("3")
    fields = page.locator(".st-key-draw-fields")
    fields.get_by_role("button", name="Clear all").click()
    fields.get_by_role("combobox").fill("Human evaluation")
    page.get_by_role("option", name="Human evaluation", exact=True).click()
    page.get_by_label("Name of the sample").click()
    page.get_by_role("button", name="Draw").click()
    expect(page.get_by_text("0 of 3 papers are settled")).to_be_visible()

    papers = samples.sample_named(store, "check").papers
    right = ["yes" if record(atlas, p).uses_human_eval else "no" for p in papers]
    wrong = "no" if right[0] == "yes" else "yes"
    for name, values in (("first", right), ("second", [wrong, *right[1:]])):
        enter("Label", name)
        for done, value in enumerate(values):
            expect(page.get_by_text(f"You have labelled {done} of 3")).to_be_visible()
            settle(page)
            expect(
                page.get_by_role("radio", checked=True).filter(has_not_text="Label")
            ).to_have_count(0)
            assert page.locator("mark, .chip, blockquote").count() == 0
            answer(value, "Save and go on")
        expect(page.get_by_text("You are done with this sample")).to_be_visible()

    enter("Resolve", "First")
    expect(page.get_by_text("a third person must resolve")).to_be_visible()
    enter("Resolve", "third")
    expect(page.get_by_text(f"second: {wrong}")).to_be_visible()
    answer(wrong, "Resolve and go on")
    expect(page.get_by_text("There is nothing to resolve")).to_be_visible()

    go(page, "Accuracy")
    expect(page.get_by_text("3 of 3 papers are settled")).to_be_visible()
    expect(page.locator("[data-name=accuracy] tbody")).to_contain_text("0.67 (0.21–0.94)")
    expect(page.locator("[data-name=annotator-agreement] tbody")).to_contain_text("0.67")
    assert atlas.corrections().empty


def test_a_term_is_renamed_and_the_edit_undone(visit, atlas, examples):
    page = visit("Terms")
    form = page.locator(".st-key-form-merge")
    form.get_by_role("combobox").fill("METEOR")
    page.get_by_role("option", name="METEOR").click()
    form.get_by_label("Name").fill("Shooting star")
    form.get_by_label("Name").click()
    form.get_by_role("button", name="Merge or rename").click()
    expect(page.get_by_text("Every chart and export now uses it")).to_be_visible()
    assert "Shooting star" in record(atlas, examples["Tide"]).metrics
    page.get_by_text("History").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Undone by")).to_be_visible()
    assert "METEOR" in record(atlas, examples["Tide"]).metrics
