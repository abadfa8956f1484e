"""Double clicks and a restarted server, on every page that writes."""

import http.client
import subprocess
from contextlib import ExitStack, closing
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from evalatlas import datasheets
from evalatlas.shipped import EXAMPLE_DRAFT
from tests.browser import download, edit, go, open_tab, settle
from tests.servers import free_port, wait_until_up
from tests.support import COMMAND, eventually, paper, record, write

GAPS = pytest.mark.parametrize("gap", [60, pytest.param(180, marks=pytest.mark.slow)])


def double_click(page, name, gap, within=None):
    settle(page)
    button = (within or page).get_by_role("button", name=name).first
    button.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        page.wait_for_timeout(gap)
    settle(page)
    expect(page.get_by_text("Not saved")).to_have_count(0)


def box(page, number):
    return page.locator(f".st-key-q-{number.replace('.', '-')}").get_by_role("textbox")


def answer(atlas, name, number):
    return atlas.datasheets.get(name).answer(datasheets.QUESTIONS[number]).text


@GAPS
def test_a_double_click_deletes_one_thing_and_it_can_be_restored(visit, atlas, gap):
    for name in "abc":
        atlas.datasheets.add(name, datasheets.new(criteria=["Wit", "Pace", "Tone"]))
    page = visit("Datasheet?sheet=b&section=4")
    settle(page)
    page.get_by_role("button", name="Delete").first.click()
    double_click(page, "Delete it with its answers", gap)
    assert atlas.datasheets.get("b").criteria == ["Pace", "Tone"]
    page.get_by_role("button", name="Manage").click()
    double_click(page, "Delete the sheet", gap)
    assert atlas.datasheets.names() == ["c", "a"]
    for _ in ("sheet", "criterion"):
        page.get_by_role("button", name="Trash (1)").click()
        double_click(page, "Restore", gap)
    assert sorted(atlas.datasheets.get("b").criteria) == ["Pace", "Tone", "Wit"]
    open_tab(page, "New or open")
    double_click(page, "Create", gap)
    assert len(atlas.datasheets.names()) == 4


@pytest.mark.slow
@GAPS
def test_a_double_click_saves_once_on_each_page(visit, atlas, examples, gap):
    tide = examples["Tide"]
    page = visit(f"Paper?paper={tide}")
    home = page.url.partition("Paper")[0]
    form = edit(page, "metrics")
    form.get_by_role("button", name="Clear all").click()
    form.get_by_role("combobox", name="Metrics").fill("COMET")
    page.get_by_role("option", name="COMET", exact=True).click()
    form.get_by_label("Why").focus()
    double_click(page, "Save", gap)
    assert list(record(atlas, tide).metrics) == ["COMET"]
    double_click(page, "Undo", gap)
    assert "METEOR" in record(atlas, tide).metrics

    before = len(atlas.corrections())
    page.goto(f"{home}Review")
    double_click(page, "Confirm", gap)
    assert len(atlas.corrections()) == before + 1

    page.goto(f"{home}Terms")
    form = page.locator(".st-key-form-merge")
    form.get_by_role("combobox").fill("METEOR")
    page.get_by_role("option", name="METEOR").click()
    form.get_by_label("Name").fill("Shooting star")
    double_click(page, "Merge or rename", gap)
    assert len(atlas.vocabulary.history("metrics")) == 1

    page.goto(f"{home}Validation")
    page.get_by_label("Name of the sample").fill("check")
    double_click(page, "Draw", gap)
    assert list(atlas.labels.samples()) == ["check"]

    page.goto(f"{home}Check?example=true")
    double_click(page, "Start its datasheet", gap)
    assert len(atlas.datasheets.names()) == 1

    page.goto(f"{home}Add")
    own = {"name": "own.md", "mimeType": "text/plain", "buffer": paper().encode()}
    page.locator("input[type=file]").set_input_files(own)
    expect(page.get_by_text("own.md")).to_be_visible()
    double_click(page, "Start", gap)
    expect(page.get_by_text("Finished: 1 read")).to_be_visible()
    expect(page.get_by_text("under way")).to_have_count(0)


def test_a_key_pressed_after_skip_does_not_decide_the_skipped_answer(visit, atlas, examples):
    skipped = next(atlas.select().review_queue().itertuples())
    page = visit("Review")
    expect(page.get_by_role("button", name="Skip")).to_be_visible()
    settle(page)
    page.keyboard.press("s")
    page.keyboard.press("a")
    settle(page)
    page.keyboard.press("a")
    eventually(lambda: len(atlas.corrections()))
    decided = atlas.corrections()[["paper_id", "field"]].to_numpy().tolist()
    assert [skipped.paper_id, skipped.question] not in decided


def test_a_sheet_keeps_what_its_author_typed(visit, atlas):
    sheet = datasheets.new(EXAMPLE_DRAFT)
    sheet.fill("3.2.1", "7")
    atlas.datasheets.add("older", sheet)
    atlas.datasheets.add("newer", datasheets.new())
    page = visit("Datasheet?sheet=older&section=3")
    expect(page.get_by_role("button", name="Replace my answer")).to_be_visible()
    settle(page)
    box(page, "3.1.2").fill("Typed at the last moment")
    with page.expect_download() as pending:
        page.locator(".st-key-file-datasheet-json").get_by_role("button").click()
    assert "Typed at the last moment" in pending.value.path().read_text()

    go(page, "Workbench")
    go(page, "Datasheet")
    expect(page.get_by_role("combobox", name="Sheet")).to_have_value("older")
    open_tab(page, "New or open")
    broken = {"name": "a.json", "mimeType": "application/json", "buffer": b"{"}
    page.locator("input[type=file]").last.set_input_files(broken)
    expect(page.get_by_role("alert")).to_contain_text("a.json")
    settle(page)
    page.get_by_role("textbox", name="Name").fill("blank")
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("combobox", name="Sheet")).to_have_value("blank")


def test_an_untouched_form_resolves_nothing_and_a_resolution_can_change(visit, atlas, examples):
    sample = atlas.labels.draw("s", size=1, fields=["uses_metrics", "metrics"])
    paper = sample.papers[0]
    for name, metric in (("first", "BLEU"), ("second", "chrF")):
        sample.save(paper, name, {"uses_metrics": "yes", "metrics": [metric]})
    page = visit("Validation?view=resolve")
    page.get_by_label("Your name").fill("third")
    page.keyboard.press("Enter")
    settle(page)
    page.get_by_role("button", name="Resolve and go on").click()
    expect(page.get_by_text("Not saved")).to_be_visible()
    page.get_by_text("The paper names none").click()
    double_click(page, "Resolve and go on", 120)
    assert atlas.labels.samples()["s"].resolution(paper, "metrics") == []

    page.get_by_role("combobox", name="Change an earlier paper").click()
    page.get_by_role("option", name=paper).click()
    page.locator(".st-key-label-metrics").get_by_role("combobox").fill("BLEU")
    page.get_by_role("option", name="BLEU", exact=True).click()
    page.keyboard.press("Escape")
    double_click(page, "Resolve and go on", 120)
    assert atlas.labels.samples()["s"].resolution(paper, "metrics") == ["BLEU"]


class Server:
    """The dashboard, on a port that it keeps across restarts."""

    def __init__(self, store):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [*COMMAND, "app", f"--store={store}", f"--port={self.port}", "--no-browser"]

    def start(self):
        self.process = subprocess.Popen(self._command)
        wait_until_up(f"{self.url}/_stcore/health", self.process)

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def server(store, examples):
    server = Server(store)
    server.start()
    yield server
    server.kill()


@pytest.mark.slow
def test_work_in_open_pages_survives_a_restart(browser, server, atlas, examples):
    tide = examples["Tide"]
    for name in ("own", "shared"):
        atlas.datasheets.add(name, datasheets.new())
    with atlas.datasheets.editing("own") as sheet:
        sheet.fill("1.1.2", "Kept")
    second = list(atlas.select().review_queue(["uses_llm_judge"]).paper_id)[1]
    paths = (
        "Datasheet?sheet=own",
        "Datasheet?sheet=shared",
        f"Paper?paper={tide}",
        "Review?question=uses_llm_judge",
        "Validation",
    )
    with ExitStack() as stack:
        pages = own, shared, paper, review, draw = [
            stack.enter_context(browser.new_page()) for _ in paths
        ]
        for page, path in zip(pages, paths, strict=True):
            page.goto(f"{server.url}/{path}")
            expect(page.locator(".navigation")).to_be_visible()
            settle(page)
        edit(paper, "uses_human_eval").get_by_label("Why").fill("Typed before")
        review.get_by_role("button", name="Skip").click()
        settle(review)
        draw.get_by_label("Name of the sample").fill("check")
        for page in (own, shared):
            box(page, "1.1.1").fill("Not yet sent")

        server.kill()
        for page in (own, shared):
            page.keyboard.press("Tab")
        with atlas.datasheets.editing("shared") as sheet:
            sheet.fill("1.1.1", "From elsewhere")
        server.start()
        for page in pages:
            page.wait_for_selector("[data-test-connection-state=CONNECTED]", timeout=90_000)
            settle(page)

        assert eventually(lambda: own.title() and answer(atlas, "own", "1.1.1")) == "Not yet sent"
        box(own, "1.3.1.1").fill("The first answer after")
        text = download(own, "datasheet", "json")
        assert all(words in text for words in ("Kept", "Not yet sent", "The first answer after"))
        expect(shared.get_by_role("alert")).to_contain_text("This page had “Not yet sent”")
        assert answer(atlas, "shared", "1.1.1") == "From elsewhere"

        double_click(paper, "Save", 120)
        double_click(review, "Confirm", 120)
        double_click(draw, "Draw", 120)
    log = atlas.corrections()
    assert log[["paper_id", "why"]].to_numpy().tolist() == [
        [tide, "Typed before"],
        [second, "Review queue"],
    ]
    assert list(atlas.labels.samples()) == ["check"]


@pytest.mark.slow
def test_terms_check_and_add_write_once_after_a_restart(browser, server, atlas):
    with ExitStack() as stack:
        pages = terms, check, add = [stack.enter_context(browser.new_page()) for _ in range(3)]
        for page, path in zip(pages, ("Terms", "Check?example=true", "Add"), strict=True):
            page.goto(f"{server.url}/{path}")
            expect(page.locator(".navigation")).to_be_visible()
            settle(page)
        form = terms.locator(".st-key-form-merge")
        form.get_by_role("combobox").fill("METEOR")
        terms.get_by_role("option", name="METEOR").click()
        form.get_by_label("Name").fill("Shooting star")

        server.kill()
        for page in pages:
            page.wait_for_selector("[data-test-connection-state=CONNECTED]", state="detached")
        server.start()
        for page in pages:
            page.wait_for_selector("[data-test-connection-state=CONNECTED]", timeout=90_000)
            settle(page)

        double_click(terms, "Merge or rename", 120)
        double_click(check, "Start its datasheet", 120)
        own = {"name": "own.md", "mimeType": "text/plain", "buffer": paper().encode()}
        add.locator("input[type=file]").set_input_files(own)
        expect(add.get_by_text("own.md")).to_be_visible()
        double_click(add, "Start", 120)
        expect(add.get_by_text("Finished: 1 read")).to_be_visible()
    assert len(atlas.vocabulary.history("metrics")) == 1
    assert len(atlas.select(metric="Shooting star")) == 1
    assert len(atlas.datasheets.names()) == 1


def test_the_server_knows_its_own_names_and_outlives_odd_text(browser, server, cli, tmp_path):
    def status(host):
        headers = {
            "Host": f"{host}:{server.port}",
            "Origin": f"http://{host}:{server.port}",
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
        }
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        with closing(connection):
            connection.request("GET", "/_stcore/stream", headers=headers)
            return connection.getresponse().status

    assert [status(host) for host in ("localhost", "127.0.0.1", "atlas.invalid")] == [101, 101, 403]
    cli("extract", write(tmp_path / "own.md", paper()))
    with browser.new_page() as page:
        page.goto(f"{server.url}/?venue=unknown&venue=a%1Bb")
        settle(page)
        with page.expect_download() as pending:
            page.get_by_role("button", name="SVG").first.click()
        assert ElementTree.parse(pending.value.path()).getroot().tag.endswith("svg")
    assert server.process.poll() is None
