"""Server time of a filter change on every page and view, and the server's peak memory.

Run as ``python -m benchmarks.dashboard_speed PAPERS`` on an idle machine. Streamlit's own script
runner runs the pages without a browser. No change can be answered from a cache. The first search
prepares the store's terms and an imported collection's records, so it is timed apart.
"""

import os
import random
import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
from streamlit.testing.v1 import AppTest

from benchmarks.large_store import large_store
from evalatlas import Filters
from evalatlas.paths import BUNDLE, STORE_VARIABLE, store_directory
from evalatlas.ui import associations, guide, trends
from evalatlas.ui.components import frame

_TARGET_MS = {14_171: 200, 141_710: 1000}
_TARGET_GB = 1.5
_CHANGES = 30
_WITHOUT_TEXTS = 100_000
_SEVERAL = ("venue", "year", "task", "metric", "criterion", "judge_model", "language", "method")
_SWITCHES = ("generation_only", "study_scope", "single_task")
_WORDS = ("translation", "model", "bleu", "dialogue e")


def _views() -> Iterator[tuple[str, dict[str, str]]]:
    yield "app.py", {}
    for page, views in (("Trends", trends), ("Associations", associations), ("Guide", guide)):
        for view in views.VIEWS:
            yield f"pages/{page}.py", {"view": view}
    for page in ("Judges", "Papers", "Review", "Validation"):
        yield f"pages/{page}.py", {}
    yield "pages/Accuracy.py", {"view": "Between readers"}
    yield from (("pages/Terms.py", {"view": view}) for view in ("All terms", "Near-duplicates"))
    yield "pages/Paper.py", {"paper": "paper-7"}


def _changes(app: AppTest, chance: random.Random) -> Iterator[Any]:
    """Sets one filter and clears it again, so half of the changes show the whole store."""
    if "paper" in app.query_params:  # This page has no sidebar, so it goes from paper to paper.
        for number in range(_CHANGES):
            app.query_params["paper"] = f"paper-{number}"
            yield app
        return
    for _ in range(_CHANGES // 2):
        key = chance.choice([*_SEVERAL, *_SWITCHES, "search"])
        if key in _SWITCHES:
            for _ in range(2):
                yield app.toggle(key).set_value(not app.toggle(key).value)
        elif key == "search":
            yield app.text_input(key).set_value(chance.choice(_WORDS))
            yield app.text_input(key).set_value("")
        else:
            yield app.multiselect(key).set_value([chance.choice(app.multiselect(key).options[:4])])
            yield app.multiselect(key).set_value([])


def _seconds(step: Any) -> float:
    """The time of one run of the page, with no selection kept from an earlier one."""
    kept = frame._atlas(store_directory())._view()._results
    for key in [key for key in kept if isinstance(key, Filters)]:
        del kept[key]
    started = time.perf_counter()
    app = step.run()
    if app.exception:
        raise SystemExit(app.exception[0].message)
    return time.perf_counter() - started


def main(size: int) -> None:
    with ProcessPoolExecutor(1) as pool:  # So that building it does not count as our memory.
        os.environ[STORE_VARIABLE] = str(
            pool.submit(large_store, size, size < _WITHOUT_TEXTS).result()
        )
    chance, worst = random.Random(0), 0.0
    app = AppTest.from_file(BUNDLE / "app.py", default_timeout=600)
    print(f"First page {_seconds(app):.1f} s")
    print(f"First search {_seconds(app.text_input('search').set_value(_WORDS[0])):.1f} s")
    for script, parameters in _views():
        app = AppTest.from_file(BUNDLE / "app.py", default_timeout=600).switch_page(script)
        app.query_params.update(parameters)
        first = _seconds(app)
        median, p95 = 1000 * np.percentile([*map(_seconds, _changes(app, chance))], [50, 95])
        worst = max(worst, p95)
        name = f"{script} {parameters.get('view', '')}"
        print(
            f"{name:45} first {first:5.1f} s, median {median:4.0f} ms, p95 {p95:4.0f} ms",
            flush=True,
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{size:,} papers: worst p95 {worst:.0f} ms (target {_TARGET_MS.get(size, 'none')})")
    print(f"Peak memory {peak:.2f} GB (target {_TARGET_GB})")


if __name__ == "__main__":
    main(int(sys.argv[1]))
