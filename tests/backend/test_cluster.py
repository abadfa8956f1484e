"""A real Dask scheduler and worker processes."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from distributed import Client

from backend.pipeline import cluster as remote
from tests.servers import free_port
from tests.support import EXAMPLES, eventually, paper, records, run_cli, write

# Makes a process fail when it opens anything under one folder.
NO_SHARED_FILES = """
import os, sys
def refuse(event, arguments):
    if event == "open" and str(arguments[0]).startswith(os.environ["OUT_OF_REACH"]):
        raise FileNotFoundError(2, "this machine cannot see that folder")
sys.addaudithook(refuse)
"""


@pytest.fixture
def cluster(tmp_path, tmp_path_factory):
    home = write(tmp_path_factory.mktemp("node") / "sitecustomize.py", NO_SHARED_FILES).parent
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(*arguments, **variables):
            process = subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    "dask",
                    *arguments,
                    "--host=127.0.0.1",
                    "--no-dashboard",
                    "--dashboard-address=127.0.0.1:0",
                ],
                cwd=home,
                env=os.environ
                | {"PYTHONPATH": str(home), "OUT_OF_REACH": str(tmp_path)}
                | variables,
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process

        def workers(*settings):
            started = [
                start("worker", address, "--nthreads=1", *more, **variables)
                for more, variables in settings
            ]
            with Client(address, timeout=60, set_as_default=False) as client:
                client.wait_for_workers(len(started), timeout=60)
            return started

        scheduler = start("scheduler", f"--port={port}")
        yield SimpleNamespace(option=f"--scheduler={address}", workers=workers, scheduler=scheduler)


@pytest.mark.slow
def test_the_records_equal_a_local_runs_also_when_a_worker_is_killed(
    cluster, cli, atlas, store, site, pdfs, tmp_path
):
    site.publish("2030.inlg", {"main": pdfs[:3]})
    for number in range(150):
        write(tmp_path / "in" / f"{number}.md", paper(f"Teapot {number}", more="It boils. " * 500))
    write(tmp_path / "in" / "cut.pdf", pdfs[0][:400])
    command = ("extract", tmp_path / "in", EXAMPLES / "papers", "2030.inlg-main")
    run_cli(*command, "--store", tmp_path / "local")
    victim, _ = cluster.workers((["--no-nanny"], {}), ([], {}))

    def kill():
        read = eventually(lambda: atlas.status()["read"])
        victim.kill()
        return read

    with ThreadPoolExecutor() as pool:
        killed = pool.submit(kill)
        result = cli(*command, cluster.option)
    assert killed.result() < 159
    assert "159 read, 0 already done, 1 failed" in result.out
    assert records(store) == records(tmp_path / "local")


@pytest.mark.slow
def test_each_worker_uses_its_own_ollama_and_a_dead_ones_work_moves(
    cluster, cli, atlas, store, tmp_path, another_ollama, monkeypatch
):
    bad, good = another_ollama(), another_ollama()
    bad.fault = lambda request: len(request["messages"]) > 1 and (None, b"")
    for number in range(8):
        write(tmp_path / "in" / f"{number}.md", paper(f"Teapot {number}"))
    cluster.workers(*((["--no-nanny"], {"OLLAMA_HOST": host.url}) for host in (bad, good)))
    command = ("extract", tmp_path / "in", "--model=a", "--model=b")
    result = cli(*command, cluster.option)
    assert result.code == 0
    assert result.err.count("Going on without the worker") == 1
    run_cli(*command, "--host", good.url, "--store", tmp_path / "local")
    assert records(store) == records(tmp_path / "local")

    with monkeypatch.context() as patch:
        patch.setattr(remote, "fingerprint", lambda: "older")
        assert "another version of Eval Atlas" in cli("extract", "--model=c", cluster.option).err

    good.fault = bad.fault = lambda r: cluster.scheduler.kill() if len(r["messages"]) > 1 else None
    result = cli("extract", "--model=c", cluster.option)
    assert result.code == 1
    assert "went away" in result.err
    assert atlas.status()["failures"] == []
