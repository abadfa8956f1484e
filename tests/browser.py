"""Driving the dashboard in Chromium, against a server started by the real command."""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.servers import free_port, wait_until_up
from tests.support import COMMAND, missing_tool

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=program, args=["--disable-background-networking"]
            )
        except Error:
            missing_tool("Chromium is not installed; run `.venv/bin/playwright install chromium`")
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, store, tmp_path):
    """Starts a cold server on this test's store, and opens ``path`` as its first request."""
    with ExitStack() as stack:

        def visit(path="", *options, command="app"):
            port = free_port()
            arguments = [command, f"--store={store}", f"--port={port}", "--no-browser", *options]
            server = stack.enter_context(
                subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, env=os.environ)
            )
            stack.callback(server.kill)
            wait_until_up(f"http://127.0.0.1:{port}/_stcore/health", server)
            page = stack.enter_context(
                browser.new_context(viewport={"width": 1280, "height": 900})
            ).new_page()
            page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
            page.goto(f"http://127.0.0.1:{port}/{path}")
            stack.callback(lambda: no_exception(page))
            return page

        hosts = set()
        yield visit
    assert all(host.startswith("127.0.0.1") for host in hosts if host)


def no_exception(page):
    assert page.get_by_test_id("stException").count() == 0


def settle(page):
    page.wait_for_timeout(400)
    page.wait_for_selector("[data-test-script-state=notRunning]")


def go(page, name):
    settle(page)
    page.get_by_test_id("stSidebar").get_by_role("link", name=re.compile(f"{name}$")).click()


def open_tab(page, name):
    settle(page)
    page.get_by_role("radio", name=name).click()
    settle(page)


def edit(page, field):
    settle(page)
    page.locator(f".st-key-edit-{field}").get_by_role("button").first.click()
    return page.get_by_test_id("stPopoverBody")


def click_mark(page, label, last=False):
    """Clicks where the mark is, as a user does, whatever is drawn on top of it."""
    expect(page.get_by_label(label).first).to_be_visible()
    settle(page)
    mark = page.get_by_label(label).last if last else page.get_by_label(label).first
    mark.click(force=True)


def download(page, name, suffix="csv"):
    settle(page)
    with page.expect_download() as pending:
        page.locator(f".st-key-file-{name}-{suffix}").get_by_role("button").click()
    return pending.value.path().read_text(encoding="utf-8")
