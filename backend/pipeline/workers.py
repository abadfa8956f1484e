"""Running tasks side by side, and committing their results as they come."""

import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from multiprocessing import forkserver, resource_tracker
from typing import Any, NamedTuple, Protocol, TypeVar

from pebble import ProcessExpired, ProcessPool, ThreadPool, concurrent

from extraction.errors import AtlasError, DocumentError

# Seconds that a worker may spend on one paper.
PAPER_TIMEOUT = 120
_COMMIT_EVERY = 2.0
_AHEAD = 8

T = TypeVar("T")
Submit = Callable[..., Future[Any]]


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def processes(workers: int) -> Iterator[Submit]:
    """A worker that hangs or crashes is replaced, and only its paper fails."""
    pool = ProcessPool(workers, initializer=_prepare_worker, context=_context())
    try:
        yield lambda function, *args: pool.schedule(function, list(args), timeout=PAPER_TIMEOUT)
    finally:
        pool.stop()
        pool.join()


def warm_up() -> None:
    """Have the workers' start-up run beside the caller's own."""
    _context()


@cache
def _context() -> Any:
    """Where it can, one process does the slow start-up and every worker is a fork of it."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    forkserver.set_forkserver_preload(["backend.pipeline.preloaded"])
    # It would otherwise import from the current folder, which may have a "backend" of its own.
    before = dict(os.environ)
    os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(filter(None, sys.path)))
    resource_tracker.ensure_running()  # First, since it unblocks Ctrl-C as it starts.
    interrupt = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        forkserver.ensure_running()
    except OSError:  # Its socket needs a temporary folder with a short path.
        return multiprocessing.get_context("spawn")
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, interrupt)
        for name in ("PYTHONSAFEPATH", "PYTHONPATH"):
            del os.environ[name]
        os.environ.update(before)
    return multiprocessing.get_context("forkserver")


def in_thread(function: Callable[..., T], *arguments: Any) -> Future[T]:
    """The thread does not hold up the exit."""
    future: Future[T] = concurrent.thread(function)(*arguments)
    return future


class Pool(NamedTuple):
    """``size`` says how many tasks can run now. A remote worker cannot open our files."""

    submit: Submit
    size: Callable[[], int]
    is_remote: bool = False


class Workers(Protocol):
    def parsers(self, tasks: int) -> AbstractContextManager[Pool]:
        """For work that may hang or crash."""

    def callers(self, hosts: int) -> AbstractContextManager[Pool]:
        """For calls to so many servers."""

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """One call, made from where the callers are."""


@dataclass(frozen=True)
class Local:
    """This machine's workers. ``most`` overrides one a core, and one a server."""

    most: int | None = None

    @contextmanager
    def parsers(self, tasks: int) -> Iterator[Pool]:
        size = min(self.most or all_cores(), tasks)
        with processes(size) as submit:
            yield Pool(submit, lambda: size)

    @contextmanager
    def callers(self, hosts: int) -> Iterator[Pool]:
        size = self.most or hosts
        pool = ThreadPool(size)
        try:
            yield Pool(lambda function, *args: pool.schedule(function, list(args)), lambda: size)
        finally:
            pool.stop()  # A call that still waits for its answer does not hold up the exit.

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        return function(*arguments)


def _prepare_worker() -> None:
    """It ends with its parent, even after a kill -9 that gives the parent no chance to stop it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # A paper makes many small objects, and few cycles.

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def outcome(future: Future[T]) -> T:
    """The task's result. A worker's hang or crash is raised as that paper's DocumentError."""
    try:
        return future.result()
    except TimeoutError as error:
        raise hung() from error
    except ProcessExpired as error:
        raise crashed(error.exitcode) from error


def hung() -> DocumentError:
    return DocumentError(f"reading took over the limit of {PAPER_TIMEOUT} seconds")


def crashed(exit_code: int) -> DocumentError:
    return DocumentError(f"the file crashed the parser (exit code {exit_code})")


def drain(
    tasks: Iterable[tuple[T, Future[Any]]],
    take: Callable[[T, Future[Any]], None],
    commit: Callable[[int], None],
    pool: Pool,
    in_order: bool = True,
) -> None:
    """Hand each finished task to ``take``. ``commit`` gets their number within two seconds.

    Where a result depends on those before it, the order of submission makes a resumed run end in
    the same store as an unbroken one.
    """
    waiting: list[tuple[T, Future[Any]]] = []
    remaining = iter(tasks)
    taken, due, exhausted = 0, time.monotonic() + _COMMIT_EVERY, False
    while waiting or not exhausted:
        awaited = [future for _, future in (waiting[:1] if in_order else waiting)]
        if done := [place for place, future in enumerate(awaited) if future.done()]:
            # A failure that ends the run comes last, so that no finished work is dropped.
            take(*waiting.pop(min(done, key=lambda place: bool(awaited[place].exception()))))
            taken += 1
        elif not exhausted and len(waiting) < _AHEAD * pool.size():
            task = next(remaining, None)
            exhausted = task is None
            waiting.extend([task] if task else [])
        else:
            patience = max(due - time.monotonic(), 0) if taken else _COMMIT_EVERY
            wait(awaited, patience, FIRST_COMPLETED)
        if taken and time.monotonic() >= due:
            commit(taken)
            taken, due = 0, time.monotonic() + _COMMIT_EVERY
    commit(taken)


def run_isolated(function: Callable[..., T], *arguments: Any) -> T:
    """Raises the call's own AtlasError, or DocumentError if it hangs or crashes."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((function, arguments)),
            stdout=subprocess.PIPE,
            timeout=PAPER_TIMEOUT,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
    except subprocess.TimeoutExpired as error:
        raise hung() from error
    if done.returncode:
        raise crashed(done.returncode)
    result: T | AtlasError = pickle.loads(done.stdout)
    if isinstance(result, AtlasError):
        raise result
    return result


def _serve() -> None:
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        result = function(*arguments)
    except AtlasError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
