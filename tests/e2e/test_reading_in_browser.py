"""The bar of pages, the Papers table and the reading view, in Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser import edit, go, settle
from tests.pages import VIEWS
from tests.support import write


@pytest.fixture
def many(atlas, tmp_path):
    rows = (
        {"paper_id": f"p{n:03}", "title": f"Paper {n}", "year": 2020 + n % 4, "is_nlg": True}
        | {"uses_metrics": n % 8 < 4, "tasks": ["Haiku"]}
        for n in range(250)
    )
    atlas.import_results(write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows))))


def test_the_table_keeps_its_order_and_place_and_previous_and_next_follow_it(visit, many):
    page = visit("Papers")
    titles = page.locator(".paper-list tbody a")
    for state in ("ascending", "descending"):
        page.get_by_role("link", name=re.compile("^Year")).press("Enter")
        expect(page.locator(f"th[aria-sort={state}] a")).to_be_focused()
    expect(titles.first).to_have_text("Paper 3")
    settle(page)
    page.get_by_role("button", name="Page 2").click()
    expect(titles.first).to_have_text("Paper 154")
    last, before = titles.last.inner_text(), titles.nth(98).inner_text()
    titles.last.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(last)
    expect(page.get_by_role("link", name="200 of 250")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("link", name=last, exact=True)).to_be_in_viewport()
    page.go_forward()
    page.get_by_role("link", name="Previous").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(before)
    page.get_by_role("link", name="199 of 250").click()
    expect(page.get_by_role("link", name=before, exact=True)).to_be_in_viewport()


def test_filters_are_cleared_at_the_top_and_choices_survive_a_visit(visit, many):
    page = visit("Trends?view=terms-by-year&field=tasks&term=Haiku&year=2021&search=paper")
    go(page, "Datasheet")
    go(page, "Trends")
    expect(page.get_by_role("heading", name="Tasks, by year")).to_be_visible()
    for words in ("Search: paper", "Year: 2021"):
        page.get_by_role("link", name=f"Clear the filter {words}").click()
        expect(page.get_by_role("link", name=words)).to_have_count(0)
    expect(page.get_by_text("Counts the 250 selected generation papers")).to_be_visible()
    page.get_by_role("combobox", name="Field", exact=True).click()
    page.get_by_role("option", name="Metrics", exact=True).click()
    expect(page).not_to_have_url(re.compile("Haiku"))


def test_a_line_and_the_keyboard_lead_to_the_right_year(visit, many):
    page = visit()
    settle(page)
    point = page.get_by_label("Automatic metrics, 2023").last
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    page.mouse.click(box["x"] - 40, box["y"] + box["height"] / 2)
    expect(page.get_by_role("dialog")).to_contain_text("Automatic metrics, 2023: 31 of 62")
    page.keyboard.press("Escape")
    settle(page)
    page.get_by_role("button", name="List papers").last.press("Enter")
    page.get_by_role("combobox", name="The papers behind").fill("metrics, 2021")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog", name="The papers behind this")).to_contain_text("32 of 63")


def test_a_quote_is_shown_in_the_paper_and_a_sentence_is_attached(visit, atlas, examples):
    page = visit(f"Paper?paper={examples['Short']}")
    expect(page.get_by_alt_text("of the PDF, with the quote marked")).to_be_in_viewport()
    page.get_by_role("radio", name="Text").click()
    page.locator(".st-key-question-validates_judge a.show", has_text="0.68").first.click()
    expect(page.locator(".pane mark").first).to_contain_text("0.68")
    expect(page.locator(".pane mark").first).to_be_in_viewport()
    expect(page.locator("blockquote.chosen").first).to_be_visible()

    form = edit(page, "uses_human_eval")
    sentence = atlas.paper(examples["Short"]).sentences("uses_human_eval")[1]
    form.get_by_role("combobox").fill(sentence[:40])
    page.get_by_role("option").first.click()
    form.get_by_role("button", name="Save").click()
    expect(page.get_by_text("attached to a correction")).to_be_visible()
    assert atlas.corrections().quote.tolist() == [sentence]


# Each text of a chart that overlaps another. Slanted labels are left out, as their boxes do.
OVERPRINTS = """() => [...document.querySelectorAll("svg.marks")].flatMap((chart) => {
  const texts = [...chart.querySelectorAll("text")]
    .filter((t) => t.textContent && t.getAttribute("opacity") !== "0")
    .filter((t) => !t.getAttribute("transform")?.includes("rotate"))
    .map((t) => [t.textContent, t.getBoundingClientRect()]);
  const cross = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 3 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 5;
  const plot = chart.querySelector(".root .background").getBoundingClientRect();
  return [
    ...(plot.width < 100 ? ["a plot has vanished"] : []),
    ...texts.flatMap(([one, a], n) =>
      texts.slice(0, n).filter(([, b]) => cross(a, b)).map(([other]) => `${one} / ${other}`)),
  ];
})"""


@pytest.mark.slow
def test_no_chart_overprints_or_vanishes_on_a_phone(visit, atlas):
    atlas.load_starter()
    page = visit()
    page.set_viewport_size({"width": 400, "height": 800})
    home, found = page.url, {}
    for name, parameters in VIEWS:
        if name in ("Overview", "Trends", "Associations", "Judges", "Guide"):
            page.goto(f"{home}{name.removeprefix('Overview')}?view={parameters.get('view', '')}")
            expect(page.get_by_text("Filters:")).to_be_visible()
            settle(page)
            page.wait_for_timeout(700)
            charts = page.get_by_test_id("stVegaLiteChart").count()
            assert page.locator("svg.marks").count() == charts
            found[page.url] = page.evaluate(OVERPRINTS)
    assert {url: texts for url, texts in found.items() if texts} == {}
