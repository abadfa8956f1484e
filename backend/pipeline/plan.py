"""Which papers and readers a job stands for. Nothing here writes."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from backend.pipeline.job import Job
from backend.pipeline.workers import Workers
from backend.records.filters import Filters
from backend.records.view import View
from backend.sources.anthology import Volume
from backend.sources.files import ANTHOLOGY, Source, expand
from backend.sources.http import Downloader
from backend.sources.metadata import Metadata, load_metadata
from backend.sources.volumes import Conferences, Listings, named_volume
from backend.store.snapshot import Snapshot
from extraction.errors import UsageError
from extraction.readers.model.ollama_client import Model
from extraction.readers.model.reader import WINDOWS, ModelReader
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
    if job.grobid and not job.sources:
        raise UsageError(
            "--grobid converts the PDFs that you name; give their files, ids or volumes"
        )
    for_models = {
        "--only-uncertain": job.only_uncertain,
        "--context full": job.context == "full",
        "--questions": job.questions != tuple(QUESTIONS),
    }
    if not job.uses_models and any(for_models.values()):
        option = next(name for name, given in for_models.items() if given)
        raise UsageError(f"{option} needs --model or --verifier")


def model_reader(job: Job, name: str, workers: Workers) -> ModelReader:
    """Raises ReaderUnavailableError if no server has the model."""
    model = workers.call(Model.find, name, job.hosts, WINDOWS[job.context])
    return ModelReader(model, job.context, job.questionnaire)


class Gathered(NamedTuple):
    """``found`` counts the papers before filters and the sample."""

    papers: list[Source]
    found: int
    metadata: Metadata
    listings: Listings


def gather(job: Job, store: Path, notes: list[str]) -> Gathered:
    """The job's files and downloads. Fetches the lists of the volumes that it names."""
    found = expand(job.sources, store)
    metadata = load_metadata([*found.metadata, *job.metadata])
    if found.ignored:
        notes.append(
            f"Passed over {len(found.ignored):,} of another type, such as {found.ignored[0].name}."
        )
    if ANTHOLOGY in job.sources and not found.wants_conferences:
        notes.append(
            f"Read your own ./{ANTHOLOGY}. For the ACL Anthology, run this in another folder."
        )
    if (job.short or job.findings) and not found.wants_conferences:
        raise UsageError(f"--short and --findings go with the source {ANTHOLOGY}")
    listings = Listings(store, metadata.collections, Downloader(), job.retry_failed)
    named = [named_volume(volume, listings) for volume in found.volumes]
    conferences = Conferences(job.filters.venue, job.filters.year, job.short, job.findings)
    chosen = conferences.volumes(listings, notes) if found.wants_conferences else []

    papers = [*found.papers, *_listed(named, metadata, notes)]
    kept = [source for source in papers if _passes(job, source, metadata)]
    # Venue and year chose these, and Findings would fail the filter of their own conference.
    kept += (selected := _listed(chosen, metadata, notes))
    kept = _sample(job, list(dict.fromkeys(kept)), lambda s: s.anthology_id or Path(s.name).name)
    listed = (metadata.anthology.get(s.anthology_id or "") for s in kept if s.path is None)
    if retracted := [paper.anthology_id for paper in listed if paper and paper.is_retracted]:
        notes.append(f"Retracted, and counted as in the study: {', '.join(retracted)}.")
    return Gathered(kept, len(papers) + len(selected), metadata, listings)


def _listed(volumes: list[Volume], metadata: Metadata, notes: list[str]) -> list[Source]:
    for volume in volumes:
        metadata.add_volume(volume)
    papers = [paper for volume in volumes for paper in volume.papers]
    if absent := [paper.anthology_id for paper in papers if not paper.checksums]:
        notes.append(
            f"Left out {len(absent):,} whose PDF the Anthology does not hold, such as {absent[0]}."
        )
    return [Source(None, paper.anthology_id) for paper in papers if paper.checksums]


def _passes(job: Job, source: Source, metadata: Metadata) -> bool:
    known = {
        name: value
        for claim in metadata.claims(None, source.anthology_id, [source.name])
        for name, value in claim.items()
        if value is not None
    }
    return job.filters.admits(known.get("venue"), known.get("year"))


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
