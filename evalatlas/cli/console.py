"""Progress and messages, on standard error."""

import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress
from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_LOG_EVERY = 10.0


def printable(text: str) -> str:
    """Without the control characters by which a file name could drive the terminal."""
    return _CONTROL.sub("?", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_warnings() -> None:
    """Such as that a run goes on without one of its servers."""
    for package in ("backend", "extraction"):
        logging.getLogger(package).handlers = [_Warnings()]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class ProgressBar:
    """A bar on a terminal. In a log, a line every few seconds."""

    def __init__(self, bar: progress.Progress) -> None:
        self._bar = bar
        self._logged = 0.0
        self._label = ""

    def start(self, label: str, total: int) -> None:
        self._label = printable(label)
        if task := self._task():
            self._bar.update(task.id, total=(task.total or 0) + total)
            return
        self._bar.add_task(self._label, total=total)
        self._logged = time.monotonic()
        if self._bar.disable:
            say(f"{label}: 0/{total}")

    def _task(self) -> progress.Task | None:
        return next((task for task in self._bar.tasks if task.description == self._label), None)

    def advance(self, steps: int) -> None:
        task = self._task()
        assert task is not None
        self._bar.advance(task.id, steps)
        if (
            self._bar.disable
            and steps
            and (task.finished or time.monotonic() - self._logged > _LOG_EVERY)
        ):
            self._logged = time.monotonic()
            left = (task.remaining or 0) * (task.elapsed or 0) / task.completed
            say(
                f"{task.description}: {task.completed:.0f}/{task.total},"
                f" {timedelta(seconds=round(left))} left"
            )


@contextmanager
def progress_bar() -> Iterator[ProgressBar]:
    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=console,
        disable=not console.is_terminal,
        speed_estimate_period=3600,
        refresh_per_second=4,
    ) as bar:
        yield ProgressBar(bar)
