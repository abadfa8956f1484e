"""PDF to stored record, against bare pypdfium2 text extraction. Target: at most 4 times.

Run as ``python -m benchmarks.pdf_cost`` on an idle machine.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from training.reference import corpus_folder

_TARGET = 4.0
_ROUNDS = 5
_BARE = """
import sys, pypdfium2
for name in sys.argv[1:]:
    pdf = pypdfium2.PdfDocument(name)
    for page in pdf:
        page.get_textpage().get_text_range()
    pdf.close()
"""


def _busy() -> float:
    """The whole machine's CPU seconds, since a worker's are not reported to the command."""
    times = psutil.cpu_times()
    return float(times.user + times.system)


def _cost(*command: str) -> tuple[float, float]:
    """(CPU seconds, wall seconds)."""
    before, started = _busy(), time.perf_counter()
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    return _busy() - before, time.perf_counter() - started


def _bare(files: list[str]) -> tuple[float, float]:
    return _cost("-c", _BARE, *files)


def _stored(files: list[str]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as store:
        return _cost("-m", "evalatlas", "extract", "--workers=1", f"--store={store}", *files)


def _per_paper(run: Callable[[list[str]], tuple[float, float]], files: list[str]) -> list[float]:
    """Milliseconds of CPU and wall time, with a run of one paper taken off as the start-up."""
    return [
        1000 * (many - one) / (len(files) - 1)
        for many, one in zip(run(files), run(files[:1]), strict=True)
    ]


def main() -> None:
    files = [
        str(p) for name in ("pdf-twins", "pdf") for p in sorted(Path(corpus_folder(name)).iterdir())
    ]
    rounds = [(_per_paper(_bare, files), _per_paper(_stored, files)) for _ in range(_ROUNDS)]
    print(f"{len(files)} PDFs, one worker, medians of {_ROUNDS} rounds; target {_TARGET}")
    for index, clock in enumerate(("CPU", "wall")):
        bare, stored = (statistics.median(r[side][index] for r in rounds) for side in (0, 1))
        print(
            f"{clock}: bare {bare:.0f} ms, stored {stored:.0f} ms a paper, ratio"
            f" {stored / bare:.2f}"
        )
    print(f"Start-up and one paper: {_stored(files[:1])[1]:.1f} s")


if __name__ == "__main__":
    main()
