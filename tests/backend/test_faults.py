"""Killed runs, a full disk and files that break the parser. Nothing that was stored is lost."""

import os
import random
import resource
import signal
import subprocess
import sys
import time

import pytest

from backend.store.manifest import read_manifest
from backend.store.snapshot import Snapshot
from tests.support import COMMAND, eventually, paper, records, run_cli, write

# Loaded by every new Python process. PDFium then hangs or crashes on the files that say so.
BROKEN_PDFIUM = """
import ctypes, pypdfium2, time
real = pypdfium2.PdfDocument
def opened(content):
    if content.endswith(b"hang"):
        time.sleep(600)
    if content.endswith(b"crash"):
        ctypes.string_at(0)
    return real(content)
pypdfium2.PdfDocument = opened
"""


# Forks a run for each line that it gets, since twenty start-ups would take a minute. The runs
# commit after every paper, so that most kills land in a write or a merge.
RUNS = """
import multiprocessing, os, sys
import backend.pipeline.preloaded
from backend.pipeline import workers as executors
import evalatlas.atlas
from evalatlas import cli
executors._COMMIT_EVERY = 0
executors._context = lambda: multiprocessing.get_context("fork")
for _ in sys.stdin:
    if not (child := os.fork()):
        cli.run()
    print(child, flush=True)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.mark.slow
def test_twenty_kills_end_in_the_records_of_an_unbroken_run(cli, store, site, pdfs, tmp_path):
    site.publish("2030.inlg", {"main": pdfs})
    for number in range(260):  # Ten are copies, which must join the paper before them.
        write(tmp_path / "in" / f"{number:03}.md", paper(f"Teapot {number - (number % 26 == 1)}"))
    command = ("extract", tmp_path / "in", "2030.inlg-main", "--workers=1")
    run_cli(*command, "--store", tmp_path / "unbroken")
    chance, kept = random.Random(0), 0
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", RUNS, *command, "--store", store], **pipes
    ) as runs:
        for _ in range(20):
            seen = read_manifest(store).revision
            print(file=runs.stdin, flush=True)
            child = int(runs.stdout.readline())
            assert child > 1  # Never a process group.
            if chance.random() < 0.7:
                eventually(lambda seen=seen: read_manifest(store).revision != seen)
            time.sleep(chance.uniform(0, 0.15))
            os.kill(child, signal.SIGKILL)
            assert int(runs.stdout.readline()) == -signal.SIGKILL
            before, kept = kept, Snapshot(store).table("readings").num_rows
            assert before <= kept
    assert 0 < kept < 262
    assert f"{262 - kept} read, {kept} already done" in cli(*command).out
    assert records(store) == records(tmp_path / "unbroken")
    assert list(store.rglob(".*")) == []


def test_a_full_disk_stops_the_run_and_it_resumes(cli, atlas, examples, store, tmp_path):
    for number in range(40):
        write(tmp_path / "in" / f"{number}.md", paper(f"Teapot {number}"))
    before = records(store)

    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    command = [*COMMAND, "extract", tmp_path / "in", "--store", store]
    result = subprocess.run(command, preexec_fn=full, capture_output=True, text=True)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert "What was stored before is safe" in result.stderr
    assert records(store) == before
    assert list(store.rglob(".*")) == []
    assert cli("extract", tmp_path / "in").code == 0
    assert atlas.status()["read"] == 46


def test_pdfs_that_hang_or_crash_the_parser_fail_alone(atlas, store, pdfs, tmp_path):
    site = write(tmp_path / "site" / "sitecustomize.py", BROKEN_PDFIUM).parent
    for number, harm in enumerate(("", "hang", "crash", "")):
        write(tmp_path / "in" / f"{number}{harm}.pdf", pdfs[number] + harm.encode())
    script = (
        "from backend.pipeline import workers as executors; from evalatlas.cli import main;"
        "executors.PAPER_TIMEOUT = 3; main()"
    )
    command = [sys.executable, "-c", script, "extract", tmp_path / "in", "--store", store]
    subprocess.run([*command, "--workers=1"], env=os.environ | {"PYTHONPATH": str(site)})
    assert atlas.status()["read"] == 2
    assert {os.path.split(f["source"])[1]: f["reason"] for f in atlas.status()["failures"]} == {
        "1hang.pdf": "reading took over the limit of 3 seconds",
        "2crash.pdf": "the file crashed the parser (exit code -11)",
    }


@pytest.mark.parametrize("temporary", ["", "t" * 120], ids=["short", "long"])
def test_workers_start_beside_a_folder_named_backend_with_any_tmpdir(store, tmp_path, temporary):
    (tmp_path / temporary).mkdir(exist_ok=True)
    environment = os.environ | ({"TMPDIR": str(tmp_path / temporary)} if temporary else {})
    write(tmp_path / "backend" / "__init__.py", "raise SystemExit('the wrong backend')")
    command = [
        sys.executable,
        "-P",
        "-m",
        "evalatlas",
        "extract",
        write(tmp_path / "a.md", paper()),
    ]
    result = subprocess.run(
        [*command, "--store", store], cwd=tmp_path, env=environment, capture_output=True
    )
    assert result.returncode == 0
    assert b"wrong" not in result.stderr
