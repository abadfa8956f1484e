"""A paper's report, with the starter collection standing in where the store has too few papers."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from backend.checks.report import Report, compare_with_peers, on_its_task
from backend.checks.rules import Draft
from backend.records.filters import Filters
from backend.records.selection import Papers
from backend.records.view import View
from evalatlas.shipped import load_starter

_ENOUGH = 30


def report(draft: Draft, view: View, filters: Filters) -> Report:
    papers, source = on_its_task(draft, view.papers(filters)), "the store"
    if described := filters.describe():
        source += f" ({described})"
    elif len(papers) < _ENOUGH and len(shipped := on_its_task(draft, _starter())) > len(papers):
        papers, source = shipped, "the starter collection"
    return Report(draft, compare_with_peers(draft, papers, source))


@cache
def _starter() -> Papers:
    """In memory, so that a check changes no store."""
    with TemporaryDirectory() as folder:
        load_starter(Path(folder), with_places=False)
        return View(Path(folder)).papers(Filters())
