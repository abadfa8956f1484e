"""One extraction run, from sources to stored readings."""

from collections.abc import Generator
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

from backend.batch import cluster, planning
from backend.batch.downloads import Downloads
from backend.batch.executors import Local, Workers
from backend.batch.intake import Intake
from backend.batch.job import Job, Progress, Summary
from backend.batch.passes import Passes
from backend.batch.registry import Registry
from backend.sources.files import Source
from backend.sources.grobid import Grobid
from backend.sources.metadata import Metadata
from backend.store import catalogue
from backend.store.catalogue import DEFAULT_COLLECTION, Collection
from backend.store.filters import Filters
from backend.store.manifest import read_manifest
from backend.store.questions import add_questions
from backend.store.snapshot import Snapshot
from backend.store.writer import Writer
from extraction.errors import UsageError


def run(job: Job, store: Path, progress: Progress, summary: Summary) -> None:
    """Fills ``summary`` as it goes, so that an interrupted run can still report."""
    planning.check(job)
    read_manifest(store)  # A newer or damaged store is refused before anything is fetched.
    found = planning.gather(job, store, summary.notes)
    with _workers(job) as workers:
        models = [planning.model_reader(job, name, workers) for name in job.models]
        verifier = planning.model_reader(job, job.verifier, workers) if job.verifier else None
        if job.grobid:
            workers.call(Grobid.at(job.grobid).check)
        if not job.sources and not Snapshot(store).table("papers").num_rows:
            raise UsageError("the store has no papers; name files, folders or ACL Anthology ids")
        if job.custom:
            add_questions(store, list(job.custom))
        with (
            Writer(store) as writer,
            closing(_batches(job, found, writer, workers, progress, summary)) as batches,
        ):
            for texts in batches:
                Passes(job, texts, writer, workers, summary, progress).run(models, verifier)


def _workers(job: Job) -> AbstractContextManager[Workers]:
    if job.scheduler:
        return cluster.connected(job.scheduler, job.workers)
    return nullcontext(Local(job.workers))


def _batches(
    job: Job,
    found: planning.Gathered,
    writer: Writer,
    workers: Workers,
    progress: Progress,
    summary: Summary,
) -> Generator[dict[str, str], None, None]:
    """Takes the sources in, and gives the text hash of each paper to read, as they come."""
    found.listings.save()
    registry, collection = Registry(writer.snapshot()), None
    given: dict[str, str] = {}

    def fresh() -> dict[str, str]:
        texts = {p: text for p in sorted(summary.papers) if (text := registry.text_hash(p))}
        texts = {p: text for p, text in texts.items() if given.get(p) != text}
        if job.filters.task and collection:
            wanted = Filters(collection=(collection,), task=job.filters.task)
            matching = planning.matching_texts(wanted, writer.snapshot())
            texts = {paper_id: text for paper_id, text in texts.items() if paper_id in matching}
        given.update(texts)
        return texts

    if found.found:
        collection = _destination(job, found.papers, writer, registry)
        downloads = Downloads(writer.directory, found.listings.downloader)
        intake = Intake(job, collection, found.metadata, writer, registry, summary, downloads)
        try:
            for _ in intake.run(found.papers, workers, progress):
                yield fresh()
        finally:
            downloads.stop()
    _describe_stored(job, found.metadata, writer, registry, summary)
    if job.sources:
        yield fresh()
    else:
        texts = planning.stored_papers(job, writer.snapshot())
        summary.papers.update(texts)
        if stale := sum(map(registry.has_older_parse, texts)):
            summary.notes.append(
                f"Papers parsed by an earlier version: {stale:,}. Name their files or Anthology ids"
                " again to have them parsed anew."
            )
        yield texts


def _destination(job: Job, sources: list[Source], writer: Writer, registry: Registry) -> str:
    wanted = job.destination or Collection(DEFAULT_COLLECTION)
    existing = catalogue.collections(writer.snapshot()).get(wanted.name)
    if existing is None:
        writer.add(wanted.entry())
    elif existing.fictional != wanted.fictional:
        raise UsageError(f"the collection {wanted.name} cannot hold both fictional and real papers")
    elif existing.reader and not all(
        registry.is_member(registry.paper_named(source.anthology_id), wanted.name)
        for source in sources
    ):
        raise UsageError(f"{wanted.name} holds imported results; add papers to another collection")
    return wanted.name


def _describe_stored(
    job: Job, metadata: Metadata, writer: Writer, registry: Registry, summary: Summary
) -> None:
    """Metadata also reaches earlier papers. Beside sources, a file name means only one of those."""
    if not metadata.anthology and not metadata.user:
        return
    for paper_id, anthology_id in list(registry.anthology_ids.items()):
        if paper_id not in summary.papers:
            paths = [row["path"] for row in registry.parsed.get(paper_id, []) if not job.sources]
            claims = metadata.claims(paper_id, anthology_id, paths)
            writer.add(registry.note(registry.news(paper_id, claims, None)))
    summary.notes += [
        f"Row {row.number} of {row.path} matches {count} papers; give more of the path to tell"
        " them apart."
        for row, count in metadata.shared()
    ]
    if unmatched := metadata.unmatched():
        first = unmatched[0]
        summary.notes.append(
            f"Metadata rows that match no paper: {len(unmatched):,}, such as row {first.number} of"
            f" {first.path}."
        )
