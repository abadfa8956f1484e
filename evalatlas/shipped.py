"""The two collections that come with the product."""

from pathlib import Path

from backend.exchange.imports import export_papers
from backend.exchange.results import ImportedPaper, imported_reading, store_imported
from backend.pipeline.job import Job
from backend.records.catalogue import Collection
from backend.sources.tables import table_rows
from evalatlas.paths import BUNDLE

STARTER = "starter"
STARTER_FOLDER = BUNDLE / "data" / STARTER
STARTER_LABELS = STARTER_FOLDER / "papers.jsonl"
STARTER_PLACES = STARTER_FOLDER / "places.parquet"
STARTER_BUILTIN = STARTER_FOLDER / "builtin.parquet"
_LABELS_CREDIT = (
    "Model-labelled: a large language model read the whole paper, and no person checked"
)
_BUILTIN_CREDIT = "The builtin reader; shipped without quotes"
_SCREENED_CREDIT = "The builtin reader, which found no text generation; the paper was not labelled"
_EXAMPLES_FOLDER = BUNDLE / "data" / "examples"
EXAMPLE_DRAFT = _EXAMPLES_FOLDER / "draft.md"
EXAMPLE_OUTPUTS = _EXAMPLES_FOLDER / "workbench" / "outputs.csv"
EXAMPLE_UNRATED = _EXAMPLES_FOLDER / "workbench" / "unrated.csv"
EXAMPLE_JUDGMENTS = _EXAMPLES_FOLDER / "workbench" / "judgments.csv"
EXAMPLE_RUBRIC = _EXAMPLES_FOLDER / "workbench" / "rubric.txt"
PRESET_EXAMPLES = {
    preset: _EXAMPLES_FOLDER / "workbench" / f"{name}.csv"
    for preset, name in {
        "booookscore": "summaries",
        "instructscore": "forecasts",
        "just-label": "senses",
        "just-pairs": "senses",
        "preference": "forecasts",
        "qsalience": "questions",
        "resort": "replies",
        "ttcw": "stories",
    }.items()
}
EXAMPLES = Collection(
    "examples",
    "Short fictional papers, written to show evidence quotes. Their results are made up.",
    fictional=True,
)


def load_starter(store: Path, with_places: bool = True) -> int:
    """Stores the starter, and returns its number of papers. Doing so again changes nothing.

    Without the places it loads faster, and no quote can attach.
    """
    papers = starter_papers(with_places)
    description = " ".join((STARTER_FOLDER / "description.txt").read_text(encoding="utf-8").split())
    store_imported(store, papers, STARTER, description)
    return len(papers)


def starter_papers(with_places: bool = False) -> list[ImportedPaper]:
    """Each has the builtin reading, and then the starter's own: its label, if it has one."""
    places = table_rows(STARTER_PLACES) if with_places else []
    labelled = export_papers(table_rows(STARTER_LABELS) + places, STARTER, _LABELS_CREDIT)
    labels = {paper.paper_id: paper.readings[0] for paper in labelled}
    papers = export_papers(table_rows(STARTER_BUILTIN), "builtin", _BUILTIN_CREDIT)
    for paper in papers:
        screened = imported_reading(STARTER, paper.readings[0].answers, _SCREENED_CREDIT, "builtin")
        paper.readings.append(labels.get(paper.paper_id, screened))
    return papers


def examples_job() -> Job:
    return Job(
        sources=(str(_EXAMPLES_FOLDER / "papers"),),
        metadata=(_EXAMPLES_FOLDER / "metadata.csv",),
        destination=EXAMPLES,
    )
