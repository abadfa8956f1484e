"""What runs on a Dask worker, and the form in which tasks and results travel."""

import multiprocessing
import pickle
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import extraction
from backend.batch import executors
from extraction.errors import AtlasError
from extraction.readers.signature import digest, digest_files

Task = tuple[str, bytes]
_LOCK = threading.Lock()
_FOR_GOOD = ExitStack()


@cache
def fingerprint() -> str:
    """Of all that decides a record. A worker with another one would not give the same records."""
    folders = (Path(extraction.__file__).parent, Path(__file__).parent)
    files = [p for f in folders for p in f.rglob("*") if p.suffix in (".py", ".toml", ".json")]
    return digest(digest_files(files), version("pypdfium2"))


def pack(isolated: bool, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Task:
    """As bytes, so that neither the scheduler nor a worker of another version has to load it."""
    return fingerprint(), pickle.dumps((isolated, function, arguments))


def unpack(result: bytes) -> Any:
    """Raises the task's own AtlasError."""
    value = pickle.loads(result)
    if isinstance(value, AtlasError):
        raise value
    return value


def execute(content: bytes, threads: int) -> bytes:
    isolated, function, arguments = pickle.loads(content)
    try:
        if not isolated:
            return pickle.dumps(function(*arguments))
        with _LOCK:
            submit = _processes(threads)
        return pickle.dumps(executors.outcome(submit(function, *arguments)))
    except AtlasError as error:
        return pickle.dumps(error)


@cache
def _processes(threads: int) -> executors.Submit:
    """PDFium is not thread-safe and can hang or crash, so it never runs in the worker itself."""
    # Dask starts workers as daemons, which may have no children. Ours end with their parent.
    multiprocessing.current_process().daemon = False
    return _FOR_GOOD.enter_context(executors.processes(threads))


def _entry_point() -> Callable[[Task], tuple[str, bytes | str]]:
    """A nested function travels by value, so it runs even where Eval Atlas is missing."""

    def read(task: Task) -> tuple[str, bytes | str]:
        """The worker's address, and the result or why this worker is unfit."""
        from distributed import get_worker

        worker = get_worker()
        try:
            from backend.batch import remote
        except ImportError:
            return worker.address, "Eval Atlas is not installed there"
        if remote.fingerprint() != task[0]:
            return worker.address, "it has another version of Eval Atlas or of pypdfium2"
        return worker.address, remote.execute(task[1], worker.state.nthreads)

    return read


RUN = _entry_point()
