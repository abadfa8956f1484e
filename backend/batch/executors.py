"""Running tasks side by side, taking their results in order and committing as they come."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from pebble import ProcessExpired, ProcessPool, ThreadPool

from extraction.errors import DocumentError

# Seconds that a worker may spend on one paper.
PAPER_TIMEOUT = 120
_COMMIT_EVERY = 1.0
_AHEAD = 4

T = TypeVar("T")
Submit = Callable[..., Future[Any]]


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def processes(workers: int) -> Iterator[Submit]:
    """A worker that hangs or crashes is replaced, and only its paper fails."""
    pool = ProcessPool(
        workers, initializer=_prepare_worker, context=multiprocessing.get_context("spawn")
    )
    try:
        yield lambda function, *args: pool.schedule(function, list(args), timeout=PAPER_TIMEOUT)
    finally:
        pool.stop()
        pool.join()


@contextmanager
def threads(workers: int) -> Iterator[Submit]:
    """For calls to a server. A call still waiting for its answer does not hold up the exit."""
    pool = ThreadPool(workers)
    try:
        yield lambda function, *args: pool.schedule(function, list(args))
    finally:
        pool.stop()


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
        raise DocumentError(f"reading took over the limit of {PAPER_TIMEOUT} seconds") from error
    except ProcessExpired as error:
        raise DocumentError(f"the file crashed the parser (exit code {error.exitcode})") from error


def drain(
    tasks: Iterable[tuple[T, Future[Any]]],
    take: Callable[[T, Future[Any]], None],
    commit: Callable[[int], None],
    workers: int,
) -> None:
    """Hand each finished task to ``take``, in the order of submission.

    That order makes a resumed run end in the same store as an unbroken one. ``commit`` gets the
    number of tasks taken since its last call, at most a second after they were.
    """
    waiting: deque[tuple[T, Future[Any]]] = deque()
    remaining = iter(tasks)
    taken, due, exhausted = 0, time.monotonic() + _COMMIT_EVERY, False
    while waiting or not exhausted:
        if waiting and waiting[0][1].done():
            take(*waiting.popleft())
            taken += 1
        elif not exhausted and len(waiting) < _AHEAD * workers:
            task = next(remaining, None)
            exhausted = task is None
            waiting.extend([task] if task else [])
        else:
            wait(
                [waiting[0][1]], timeout=max(due - time.monotonic(), 0) if taken else _COMMIT_EVERY
            )
        if taken and time.monotonic() >= due:
            commit(taken)
            taken, due = 0, time.monotonic() + _COMMIT_EVERY
    commit(taken)


def failed(error: Exception) -> Future[Any]:
    """A task that failed before it could be submitted."""
    future: Future[Any] = Future()
    future.set_exception(error)
    return future
