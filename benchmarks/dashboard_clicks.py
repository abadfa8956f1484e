"""The time from a click to the painted page in Chromium, on a store with 14,171 papers and texts.

Run as ``python -m benchmarks.dashboard_clicks`` on an idle machine. A page counts as painted at the
first frame after its last change. Each page is opened once before it is timed.
"""

import random
import shutil
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator

import httpx
import numpy as np
from playwright.sync_api import Locator, Page, sync_playwright
from tenacity import retry, stop_after_delay, wait_fixed

from benchmarks.large_store import COLLECTIONS, large_store
from evalatlas.ui.components.navigation import GROUPS

_PAPERS = 14_171
_ROUNDS = 2
_SWITCH = "a change of collection or reader"
_TARGETS = {"any other click": 0.7, _SWITCH: 2.0}
_CLOCK = """() => {
  const clock = (window.clock = {});
  addEventListener("click", (event) => (clock.clicked = event.timeStamp), true);
  new MutationObserver(() =>
    requestAnimationFrame(() => setTimeout(() => (clock.painted = performance.now())))
  ).observe(document.querySelector("[data-testid=stMain]"), { childList: true, subtree: true });
}"""
_QUIET = """() => document.querySelector("[data-test-script-state=notRunning]")
  && clock.painted > clock.clicked && performance.now() - clock.painted > 700"""


def _option(page: Page, label: str, value: str) -> Locator:
    box = page.get_by_test_id("stSidebar").get_by_role("combobox", name=label, exact=True)
    box.scroll_into_view_if_needed()
    page.wait_for_timeout(300)  # Scrolling would close the list again.
    box.click()
    return page.get_by_role("option", name=value, exact=True)


def _link(page: Page, bar: str, name: str) -> Locator:
    return page.get_by_role("navigation", name=bar, exact=True).get_by_text(name, exact=True)


def _filter_changes(page: Page, chance: random.Random) -> Iterator[tuple[str, Locator]]:
    label, values = chance.choice(
        [
            ("Year", ["2022", "2023", "2024", "2025"]),
            ("Venue", ["ACL", "EMNLP"]),
            ("Task", ["Machine Translation", "Text Summarization"]),
        ]
    )
    yield "filter", _option(page, label, chance.choice(values))
    yield "filter", page.get_by_role("link", name=f"Clear the filter {label}")


def _clicks(page: Page, chance: random.Random) -> Iterator[tuple[str, Locator]]:
    """One walk through the pages with charts and papers. Each click comes with its kind."""
    for title in [*GROUPS["Explore"]][::-1]:
        yield "page", _link(page, "Pages", title)
        views = page.get_by_role("radiogroup", name="View").get_by_role("radio")
        for number in [*range(1, views.count()), 0]:
            if views.count():
                yield "view", views.nth(number)
            yield from _filter_changes(page, chance)
    for label, value in (*(("Collection", name) for name in COLLECTIONS), ("Reader", "builtin")):
        if not page.get_by_role("combobox", name=label, exact=True).is_visible():
            page.get_by_text("More filters").click()
            page.wait_for_timeout(1000)
        yield _SWITCH, _option(page, label, value)
        yield _SWITCH, page.get_by_role("link", name=f"Clear the filter {label}")
    yield "page", _link(page, "Groups of pages", "Papers")
    yield from _filter_changes(page, chance)
    yield "table", page.locator("th a").nth(chance.randrange(4))
    yield "paper", page.locator("tbody a").nth(chance.randrange(5))
    for _ in range(3):
        yield "paper", page.locator("a[rel=next]")
    yield "page", _link(page, "Groups of pages", "Explore")


def _seconds(page: Page, target: Locator) -> float:
    target.click()
    page.wait_for_function(_QUIET, polling=200, timeout=120_000)
    if page.get_by_test_id("stException").count():
        raise SystemExit(page.get_by_test_id("stException").inner_text())
    page.evaluate("document.activeElement.blur()")  # Closes a list of options.
    return float(page.evaluate("clock.painted - clock.clicked")) / 1000


def _measure(url: str) -> dict[str, list[float]]:
    seconds, chance = defaultdict(list), random.Random(0)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-gpu"],
        )
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(url)
        page.get_by_text("How papers evaluate, by year").wait_for(timeout=120_000)
        page.evaluate(_CLOCK)
        for number in range(1 + _ROUNDS):
            for kind, target in _clicks(page, chance):
                taken = _seconds(page, target)
                if taken > _TARGETS["any other click"]:
                    print(f"Round {number}: {taken:.2f} s for {kind}, to {page.url}", flush=True)
                if number or kind == _SWITCH:  # A first change of reader is the slow one.
                    seconds[kind].append(taken)
    return seconds


def main() -> None:
    store = large_store(_PAPERS, with_texts=True)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = ["-m", "evalatlas", "app", f"--store={store}", f"--port={port}", "--no-browser"]
    with subprocess.Popen([sys.executable, *command]) as server:
        try:
            retry(stop=stop_after_delay(60), wait=wait_fixed(0.2))(httpx.get)(url, trust_env=False)
            seconds = _measure(url)
        finally:
            server.kill()
    others = [taken for kind, own in seconds.items() if kind != _SWITCH for taken in own]
    for kind, own in {**seconds, "any other click": others}.items():
        median, p95 = np.percentile(own, [50, 95])
        target = f" (target {_TARGETS[kind]} s)" if kind in _TARGETS else ""
        print(f"{kind:34} n={len(own):<4} median {median:.2f} s, p95 {p95:.2f} s{target}")


if __name__ == "__main__":
    main()
