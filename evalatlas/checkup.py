"""A paper's report, with the starter collection standing in where the store has too few papers."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from backend.checking import peers
from backend.checking.draft import Draft
from backend.checking.report import Report
from backend.store.filters import Filters
from backend.store.papers import Papers
from backend.store.view import View
from evalatlas.shipped import load_starter

_ENOUGH = 30


def report(draft: Draft, view: View, filters: Filters) -> Report:
    papers, source = peers.on_its_task(draft, view.papers(filters)), "the store"
    if described := filters.describe():
        source += f" ({described})"
    elif len(papers) < _ENOUGH and len(shipped := peers.on_its_task(draft, _starter())) > len(
        papers
    ):
        papers, source = shipped, "the starter collection"
    return Report(draft, peers.beside(draft, papers, source))


@cache
def _starter() -> Papers:
    """In memory, so that a check changes no store."""
    with TemporaryDirectory() as folder:
        load_starter(Path(folder), with_places=False)
        return View(Path(folder)).papers(Filters())
