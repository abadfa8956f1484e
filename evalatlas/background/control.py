"""Starting, following and stopping a background run."""

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from backend.batch.job import Job
from backend.batch.tasks import File
from backend.store.manifest import StoreError, read_manifest
from evalatlas.background.folder import START_UP, RunFolder, State
from evalatlas.paths import child_environment


class Background:
    """A store's one background run: the present one, or the last."""

    def __init__(self, store: Path) -> None:
        self.store = store
        self.folder = RunFolder(store)

    def state(self) -> State | None:
        state = self.folder.state()
        if state is None or not state.is_active or self._is_alive():
            return state
        state = self.folder.state() or state  # It may have ended since.
        is_late = state.phase == "starting" and time.time() > state.started + START_UP
        is_broken = state.phase == "running" or is_late
        return state.model_copy(update={"phase": "broken"}) if is_broken else state

    @property
    def is_stopping(self) -> bool:
        return self.folder.stop.exists()

    def start(self, job: Job, uploads: Sequence[File], subject: str) -> None:
        """Raises StoreError while another run is active."""
        with self._launching(subject, job):
            shutil.rmtree(self.folder.uploads, ignore_errors=True)
            sources = (*(str(self._save(file)) for file in uploads), *job.sources)
            self.folder.save_job(replace(job, sources=sources))

    def resume(self, retry_failed: bool = False) -> None:
        """The last job again. What is done is not redone."""
        state, job = self.folder.state(), replace(self.folder.job(), retry_failed=retry_failed)
        with self._launching(state.subject if state else "", job):
            self.folder.save_job(job)

    def stop(self) -> None:
        self.folder.stop.touch()

    @contextmanager
    def _launching(self, subject: str, job: Job) -> Iterator[None]:
        read_manifest(self.store)
        try:
            self.folder.path.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder.path / "starting.lock"):
                if (state := self.state()) and state.is_active:
                    raise StoreError("a run is under way; wait for it to end, or stop it")
                yield
                self.folder.stop.unlink(missing_ok=True)
                collection = job.destination.name if job.destination else ""
                self.folder.save_state(
                    State(subject=subject, collection=collection, started=time.time())
                )
                with self.folder.log.open("wb") as log:
                    process = subprocess.Popen(
                        [sys.executable, "-P", "-m", "evalatlas.background", self.store],
                        stdin=subprocess.DEVNULL,
                        stdout=log,
                        stderr=log,
                        env=child_environment(),
                        cwd=self.folder.path,
                        start_new_session=True,
                    )
                threading.Thread(target=process.wait, daemon=True).start()
        except OSError as error:
            raise StoreError(f"cannot write to {self.folder.path}: {error.strerror}") from error

    def _save(self, file: File) -> Path:
        """A mended file gets the path of the one that failed, and so clears its failure."""
        name = os.fsdecode(os.fsencode(file.name.replace("\\", "/").rpartition("/")[2])[-200:])
        name = name.replace("\0", "").lstrip(".") or "paper"
        path, copies = self.folder.uploads / name, 1
        while path.exists():
            copies += 1
            path = self.folder.uploads / f".{copies}" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
        return path

    def _is_alive(self) -> bool:
        try:
            with self.folder.alive(0.1):  # Longer than another page holds it to ask the same.
                return False
        except (Timeout, OSError):
            return True
