"""The two collections that come with the product."""

from pathlib import Path

from backend.batch.importing import store_imported
from backend.batch.job import Job
from backend.sources.imports.own_exports import export_papers, table_rows
from backend.store.catalogue import Collection
from evalatlas.paths import BUNDLE

STARTER = "starter"
STARTER_FOLDER = BUNDLE / "data" / STARTER
_EXAMPLES_FOLDER = BUNDLE / "data" / "examples"
EXAMPLE_DRAFT = _EXAMPLES_FOLDER / "draft.md"
EXAMPLE_OUTPUTS, EXAMPLE_UNRATED, EXAMPLE_JUDGMENTS, EXAMPLE_RUBRIC = (
    _EXAMPLES_FOLDER / "workbench" / name
    for name in ("outputs.csv", "unrated.csv", "judgments.csv", "rubric.txt")
)
EXAMPLES = Collection(
    "examples",
    "Short fictional papers, written to show evidence quotes. Their results are made up.",
    fictional=True,
)


def load_starter(store: Path) -> int:
    """Returns the number of papers in it. Loading it again changes nothing."""
    rows = table_rows(STARTER_FOLDER / "papers.jsonl")
    papers = export_papers(
        rows, reader=STARTER, credit="The builtin reader; shipped without quotes"
    )
    description = " ".join((STARTER_FOLDER / "description.txt").read_text(encoding="utf-8").split())
    store_imported(store, papers, STARTER, description)
    return len(papers)


def examples_job() -> Job:
    return Job(
        sources=(str(_EXAMPLES_FOLDER / "papers"),),
        metadata=(_EXAMPLES_FOLDER / "metadata.csv",),
        destination=EXAMPLES,
    )
