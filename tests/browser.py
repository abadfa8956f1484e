"""Driving the dashboard in Chromium."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from evalatlas.ui.components.navigation import GROUPS
from tests.servers import free_port, wait_until_up
from tests.support import COMMAND, missing_tool

LAUNCH = """
import pathlib, sys
from evalatlas.ui.launch import launch
launch(pathlib.Path(sys.argv[1]), port=int(sys.argv[2]), browser=False)
"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """One profile, so that the dashboard's scripts are compiled once."""
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=program,
                args=[
                    "--disable-background-networking",
                    "--disable-gpu",
                    "--disable-software-rasterizer",
                ],
            )
        except Error:
            missing_tool("Chromium is not installed; run `.venv/bin/playwright install chromium`")
        yield browser.new_context(viewport={"width": 1280, "height": 900}, reduced_motion="reduce")
        browser.close()


def serve(stack, command, port, folder):
    server = stack.enter_context(subprocess.Popen(command, cwd=folder, env=os.environ))
    stack.callback(server.kill)
    wait_until_up(f"http://127.0.0.1:{port}/_stcore/health", server)
    return port


@pytest.fixture(scope="session")
def warm_server(tmp_path_factory):
    """Points one server at a store. It follows a link, which the command would resolve at once."""
    link, ports = tmp_path_factory.mktemp("served") / "store", []
    with ExitStack() as stack:

        def point_at(store):
            link.unlink(missing_ok=True)
            link.symlink_to(store)
            if not ports:
                port = free_port()
                command = [sys.executable, "-c", LAUNCH, link, str(port)]
                ports.append(serve(stack, command, port, link.parent))
            return ports[0]

        yield point_at


@pytest.fixture
def visit(browser, warm_server, store, tmp_path, request):
    """Opens ``path`` on this test's store.

    The real command starts a server for the test if it has options, or other servers to reach.
    """
    with ExitStack() as stack:

        def visit(path="", *options, command="app", cold=False):
            if (
                cold
                or options
                or command != "app"
                or {"site", "faulty_ollama"} & {*request.fixturenames}
            ):
                port = free_port()
                arguments = [
                    command,
                    f"--store={store}",
                    f"--port={port}",
                    "--no-browser",
                    *options,
                ]
                serve(stack, [*COMMAND, *arguments], port, tmp_path)
            else:
                port = warm_server(store)
            page = browser.new_page()
            stack.callback(lambda: [tab.close() for tab in browser.pages])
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
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)  # A widget's script loads late.


def go(page, name):
    group = next(group for group, pages in GROUPS.items() if name in pages)
    for bar, words in (("Groups of pages", group), ("Pages", name)):
        settle(page)
        links = page.get_by_role("navigation", name=bar, exact=True)
        link = links.get_by_role("link", name=words, exact=True)
        if link.get_attribute("aria-current") == "false":
            link.click()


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
