"""What the background process does."""

import logging
import os
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from backend.batch.job import Summary
from backend.batch.run import run
from evalatlas.background.folder import START_UP, RunFolder, State
from extraction.errors import AtlasError

_KEPT = 200


def work(store: Path) -> None:
    folder, summary = RunFolder(store), Summary()
    state = folder.state()
    assert state is not None
    journal = _Journal(folder, state, summary)
    for package in ("backend", "extraction"):
        logging.getLogger(package).addHandler(journal)
    with folder.alive(START_UP):
        try:
            state.phase = "running"
            journal.save()
            with _stoppable(folder):
                run(folder.job(), store, journal, summary)
            state.phase, state.outcome = "finished", summary.tally()
            if not summary.failures:
                shutil.rmtree(folder.uploads, ignore_errors=True)
        except KeyboardInterrupt:
            state.phase = "stopped"
        except AtlasError as error:
            state.phase, state.outcome = "failed", str(error)
        journal.save()


@contextmanager
def _stoppable(folder: RunFolder) -> Iterator[None]:
    """A request to stop works as Ctrl-C does."""

    def watch() -> None:
        while not folder.stop.exists():
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


class _Journal(logging.Handler):
    """Keeps the state file current with the run's progress, failures and warnings."""

    def __init__(self, folder: RunFolder, state: State, summary: Summary) -> None:
        super().__init__()
        self._folder, self._state, self._summary = folder, state, summary
        self._label = ""
        self._writing = threading.Lock()

    def start(self, label: str, total: int) -> None:
        done, before = self._state.steps.get(label, (0, 0))
        self._label, self._state.steps[label] = label, (done, before + total)
        self.save()

    def advance(self, steps: int) -> None:
        done, total = self._state.steps[self._label]
        self._state.steps[self._label] = (done + steps, total)
        self.save()

    def emit(self, record: logging.LogRecord) -> None:
        self._summary.notes.append(record.getMessage())
        self.save()

    def save(self) -> None:
        failures = self._summary.failures
        self._state.failures, self._state.n_failures = failures[:_KEPT], len(failures)
        self._state.notes = self._summary.notes[:_KEPT]
        with self._writing, suppress(OSError):  # A full disk stops the run at its next commit.
            self._folder.save_state(self._state)
