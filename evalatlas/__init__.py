"""Eval Atlas: how NLP papers evaluate generated text, with the sentence that proves it.

>>> import evalatlas
>>> evalatlas.read("draft.pdf")
>>> atlas = evalatlas.open_store("survey")
>>> atlas.extract("papers/")
>>> atlas.adoption(venue="ACL", task="Machine Translation")

Names are imported on first use, so that ``import evalatlas`` and ``evalatlas --help`` are quick.
"""

import os
import warnings
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING


def _check_not_shadowed() -> None:
    """Raises ImportError if a user's file has the name of one of the product's own packages."""
    root = Path(__file__).resolve().parents[1]
    for name in ("backend", "extraction"):
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent != root / name:
            raise ImportError(
                f"{spec.origin} hides Eval Atlas's own package “{name}”. Rename it, or run your"
                " script from another folder."
            )


_check_not_shadowed()

from evalatlas import paths  # noqa: E402
from extraction.errors import (  # noqa: E402
    AtlasError,
    DocumentError,
    ReaderUnavailableError,
    UsageError,
)

if TYPE_CHECKING:
    from backend.checks.report import Report
    from backend.pipeline.job import Progress, Summary
    from backend.pipeline.run import Estimate
    from backend.records.filters import Filters
    from backend.sources.upload import File
    from backend.store.log import ConflictError, Correction
    from backend.store.manifest import StoreError
    from evalatlas import (
        datasheets,
        figures,
        files,
        formatting,
        labels,
        plots,
        questions,
        readers,
        report,
        rubrics,
        runs,
        schema,
        survey,
        workbench,
    )
    from evalatlas.atlas import Atlas
    from evalatlas.paper import Paper
    from evalatlas.reading import Reading, check, read
    from evalatlas.selection import Selection

__all__ = [
    "Atlas",
    "AtlasError",
    "ConflictError",
    "Correction",
    "DocumentError",
    "Estimate",
    "File",
    "Filters",
    "Paper",
    "Progress",
    "ReaderUnavailableError",
    "Reading",
    "Report",
    "Selection",
    "StoreError",
    "Summary",
    "UsageError",
    "check",
    "datasheets",
    "figures",
    "files",
    "formatting",
    "labels",
    "open_store",
    "plots",
    "questions",
    "read",
    "readers",
    "report",
    "rubrics",
    "runs",
    "schema",
    "survey",
    "warm_up",
    "workbench",
]
# The module of each name that is imported on first use. The others are modules themselves.
_HOMES = {
    "Atlas": "evalatlas.atlas",
    "ConflictError": "backend.store.log",
    "Correction": "backend.store.log",
    "Estimate": "backend.pipeline.run",
    "File": "backend.sources.upload",
    "Filters": "backend.records.filters",
    "Paper": "evalatlas.paper",
    "Progress": "backend.pipeline.job",
    "Reading": "evalatlas.reading",
    "Report": "backend.checks.report",
    "Selection": "evalatlas.selection",
    "StoreError": "backend.store.manifest",
    "Summary": "backend.pipeline.job",
    "check": "evalatlas.reading",
    "read": "evalatlas.reading",
}


def open_store(
    directory: str | os.PathLike[str] | None = None, *, missing_ok: bool = False
) -> "Atlas":
    """The store in ``directory``, or the default one.

    Where there is none yet, it is empty and is created by the first write. That gives a warning,
    unless ``missing_ok``. Raises StoreError if it is damaged or was written by a newer version.
    """
    from evalatlas.atlas import Atlas

    atlas = Atlas(paths.store_directory(directory))
    if not missing_ok and not atlas.exists:
        warnings.warn(f"There is no store at {atlas.directory} yet, so it is empty.", stacklevel=2)
    return atlas


def warm_up() -> None:
    """Begins the slow start-up of the processes that read papers. Calling it is optional."""
    from backend.pipeline import workers

    workers.warm_up()


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # Or a type checker would accept any name.

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return getattr(import_module(_HOMES[name]), name)
        if name in __all__:
            return import_module(f"evalatlas.{name}")
        raise AttributeError(f"module 'evalatlas' has no attribute {name!r}")
