"""Which papers and readers a job stands for. Nothing here writes."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from backend.batch.job import Job
from backend.sources.files import Source
from backend.sources.metadata import Metadata
from backend.store.filters import Filters
from backend.store.snapshot import Snapshot
from backend.store.view import View
from extraction.errors import UsageError
from extraction.readers.model.reader import WINDOWS, ModelReader
from extraction.readers.model.server import Model, resolve_host
from extraction.readers.signature import digest
from extraction.schema import QUESTIONS

T = TypeVar("T")


def check(job: Job) -> None:
    """Raises UsageError for options that do not go together."""
    if unknown := [name for name in job.questions if name not in QUESTIONS]:
        raise UsageError(f"there is no question {unknown[0]!r}; they are {', '.join(QUESTIONS)}")
    if twice := [name for name in job.models if job.models.count(name) > 1]:
        raise UsageError(f"--model {twice[0]} is given twice, and a model has one vote")
    if job.custom and not job.models:
        raise UsageError(
            "a question of your own needs --model; the builtin reader cannot answer it"
        )
    for_models = {
        "--only-uncertain": job.only_uncertain,
        "--context full": job.context == "full",
        "--questions": job.questions != tuple(QUESTIONS),
    }
    if not (job.models or job.verifier) and any(for_models.values()):
        option = next(name for name, given in for_models.items() if given)
        raise UsageError(f"{option} needs --model or --verifier")


def model_reader(job: Job, name: str) -> ModelReader:
    """Raises ReaderUnavailableError if the server or the model is missing."""
    return ModelReader(
        Model.find(name, resolve_host(job.host), WINDOWS[job.context]),
        job.context,
        job.questionnaire,
    )


def chosen_sources(job: Job, sources: list[Source], metadata: Metadata) -> list[Source]:
    def passes(source: Source) -> bool:
        known = {
            name: value
            for claim in metadata.claims(None, source.anthology_id, [source.name])
            for name, value in claim.items()
            if value is not None
        }
        return job.filters.admits(known.get("venue"), known.get("year"))

    return _sample(
        job, [s for s in sources if passes(s)], lambda s: s.anthology_id or Path(s.name).name
    )


def stored_papers(job: Job, snapshot: Snapshot) -> dict[str, str]:
    """The text hash of each stored paper of a job that has no sources."""
    texts = matching_texts(job.filters, snapshot)
    return {paper_id: texts[paper_id] for paper_id in _sample(job, list(texts), str)}


def matching_texts(filters: Filters, snapshot: Snapshot) -> dict[str, str]:
    frame = View(snapshot.directory).papers(filters).frame("paper_id", "text_hash").dropna()
    return dict(zip(frame["paper_id"], frame["text_hash"], strict=True))


def _sample(job: Job, items: list[T], name: Callable[[T], str]) -> list[T]:
    if job.limit is None or job.limit >= len(items):
        return items
    # Drawn by a hash of each item, so that others coming or going do not change the draw.
    drawn = set(sorted(items, key=lambda item: digest(job.seed, name(item)))[: job.limit])
    return [item for item in items if item in drawn]
