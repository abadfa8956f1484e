"""The time of one correction in a large store. Run as ``python -m benchmarks.corrections``."""

import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import evalatlas
from benchmarks.large_store import large_store

_PAPERS = 14_171
_TARGET_MS = 50
_EDITS = 40


def _milliseconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        atlas = evalatlas.open_store(shutil.copytree(large_store(_PAPERS), Path(folder, "store")))
        whole = _milliseconds(atlas.select)
        print(f"Building the records of {_PAPERS:,} papers: {whole:.0f} ms")
        edits: dict[str, Callable[[str], object]] = {
            "set an answer": lambda paper: atlas.correct(paper, "uses_llm_judge", "yes"),
            "add to a list": lambda paper: atlas.correct(paper, "metrics", f"X{paper}", op="add"),
            "remove from it": lambda paper: atlas.correct(
                paper, "metrics", f"X{paper}", op="remove"
            ),
            "undo": lambda paper: atlas.undo_last(paper, "metrics"),
        }
        for name, edit in edits.items():
            papers = [f"paper-{number}" for number in range(_EDITS)]
            # The edit, and then bringing all records up to date with it.
            times = [_milliseconds(edit, paper) + _milliseconds(atlas.select) for paper in papers]
            median, p95 = np.percentile(times, [50, 95])
            print(
                f"{name:15} median {median:3.0f} ms, p95 {p95:3.0f} ms (target {_TARGET_MS});"
                f" {median / whole:.1%} of a whole build"
            )


if __name__ == "__main__":
    main()
