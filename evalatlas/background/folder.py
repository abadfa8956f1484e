"""The files of a background run."""

from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, TypeAdapter, ValidationError

from backend.batch.job import Failure, Job
from backend.store.manifest import StoreError, replacing

_JOB = TypeAdapter(Job)
# Seconds that a new process may take to show that it is alive.
START_UP = 60


class State(BaseModel):
    """``steps`` has the papers done and the papers in all. ``broken`` is a process that died."""

    subject: str
    collection: str
    phase: Literal["starting", "running", "finished", "stopped", "failed", "broken"] = "starting"
    started: float
    steps: dict[str, tuple[int, int]] = {}
    n_failures: int = 0
    failures: list[Failure] = []
    notes: list[str] = []
    outcome: str = ""

    @property
    def is_active(self) -> bool:
        return self.phase in ("starting", "running")


class RunFolder:
    def __init__(self, store: Path) -> None:
        self.path = store / "run"
        self.stop, self.log, self.uploads = (self.path / n for n in ("stop", "log.txt", "uploads"))

    def state(self) -> State | None:
        try:
            return State.model_validate_json((self.path / "state.json").read_bytes())
        except (OSError, ValidationError):
            return None

    def save_state(self, state: State) -> None:
        with replacing(self.path / "state.json") as draft:
            draft.write_text(state.model_dump_json(), encoding="utf-8")

    def job(self) -> Job:
        try:
            return _JOB.validate_json((self.path / "job.json").read_bytes())
        except (OSError, ValidationError) as error:
            raise StoreError("the last run's job is gone; start it anew") from error

    def save_job(self, job: Job) -> None:
        (self.path / "job.json").write_bytes(_JOB.dump_json(job))

    def alive(self, timeout: float) -> FileLock:
        """The process holds this for as long as it lives."""
        return FileLock(self.path / "alive.lock", timeout=timeout)
