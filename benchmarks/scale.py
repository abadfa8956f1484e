"""Time, memory and files of a run, as the store grows and as a worker is added.

Run as ``python -m benchmarks.scale [SMALL LARGE]`` on an idle machine. The papers are the reference
corpus's Markdown files, each repeated under new titles until there are enough.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

import evalatlas
from training.reference import corpus_folder

_ADDED = 10
_REPEATS = 5
_POLL = 0.5


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def _papers(folder: Path, originals: list[Path], numbers: range) -> Path:
    folder.mkdir()
    for number in numbers:
        text = originals[number % len(originals)].read_text(encoding="utf-8")
        body = text.lstrip().partition("\n")[2]
        (folder / f"{number}.md").write_text(f"# Paper {number}\n{body}", encoding="utf-8")
    os.sync()
    return folder


def _memory(run: psutil.Process) -> int:
    """Of the command and all its workers. A page that they share counts once."""
    total = 0
    with suppress(psutil.Error):
        for process in (run, *run.children(recursive=True)):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total


def _extract(papers: Path, store: Path, workers: int, watch: bool = False) -> Cost:
    """Watching the memory takes CPU time from the run."""
    command = ["-m", "evalatlas", "extract", papers, f"--store={store}", f"--workers={workers}"]
    started, peak = time.perf_counter(), 0
    quiet = subprocess.DEVNULL
    with subprocess.Popen([sys.executable, *map(str, command)], stdout=quiet, stderr=quiet) as run:
        while watch and run.poll() is None:
            peak = max(peak, _memory(psutil.Process(run.pid)))
            with suppress(subprocess.TimeoutExpired):
                run.wait(_POLL)
    if run.returncode:
        raise SystemExit(f"the run on {papers} ended with status {run.returncode}")
    return Cost(time.perf_counter() - started, peak / 1e9)


def main(small: int = 1500, large: int = 15_000) -> None:
    originals = sorted(corpus_folder("markdown").iterdir())
    originals = random.Random(0).sample(originals, min(small, len(originals)))
    with tempfile.TemporaryDirectory() as name:
        root, costs = Path(name), {}
        for size in (small, large):
            store = root / f"store-{size}"
            papers = _papers(root / str(size), originals, range(size))
            cost = costs[size] = _extract(papers, store, 2, watch=True)
            print(
                f"{evalatlas.open_store(store).status()['read']:,} papers:"
                f" {1000 * cost.seconds / size:.1f} ms each, peak {cost.gigabytes:.2f} GB (target"
                f" 1.5), {sum(path.is_file() for path in store.rglob('*'))} files",
                flush=True,
            )
        ratio = costs[large].seconds / large / (costs[small].seconds / small)
        print(f"Time a paper, large over small: {ratio:.2f} (target 0.8 to 1.2)")
        batches = (range(n, n + _ADDED) for n in range(large, large + _REPEATS * _ADDED, _ADDED))
        added = median(
            _extract(_papers(root / f"added-{batch[0]}", originals, batch), store, 2).seconds
            for batch in batches
        )
        print(f"Adding {_ADDED} papers to the large store: median {added:.1f} s (target 5)")
        print(f"Two workers over one: {_speed_up(root / str(small), root)} (target 1.7)")


def _speed_up(papers: Path, root: Path) -> str:
    alone, paired = (_extract(papers, root / f"workers-{n}", n).seconds for n in (1, 2))
    return f"{alone:.1f} s / {paired:.1f} s = {alone / paired:.2f}"


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
