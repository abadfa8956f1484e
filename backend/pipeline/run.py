"""One extraction run, from sources to stored readings."""

from collections import Counter
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from backend.pipeline import cluster, plan, workers
from backend.pipeline.ingest import Downloads, Ingest, earlier_parse
from backend.pipeline.job import Job, Progress, Summary
from backend.pipeline.read import Passes, readings_done, stored_documents
from backend.pipeline.tasks import Cost, cost_of, file_hash
from backend.pipeline.workers import Local, Workers
from backend.records import catalogue
from backend.records.catalogue import DEFAULT_COLLECTION, Collection, add_questions
from backend.records.filters import Filters
from backend.records.matching import PaperMatcher
from backend.sources.anthology import published
from backend.sources.files import Source
from backend.sources.http import Grobid
from backend.sources.metadata import Metadata
from backend.store.manifest import read_manifest
from backend.store.snapshot import Snapshot
from backend.store.writer import Writer
from extraction.documents import PARSER_VERSION
from extraction.errors import DocumentError, ReaderUnavailableError, UsageError
from extraction.readers.model.ollama_client import Hosts, Model
from extraction.readers.model.reader import WINDOWS, ModelReader


def run(job: Job, store: Path, progress: Progress, summary: Summary) -> None:
    """Fills ``summary`` as it goes, so that an interrupted run can still report."""
    plan.check(job)
    read_manifest(store)  # A newer or damaged store is refused before anything is fetched.
    found = plan.gather(job, store, summary.notes)
    with _workers(job) as workers:
        models = [plan.model_reader(job, name, workers) for name in job.models]
        verifier = plan.model_reader(job, job.verifier, workers) if job.verifier else None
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
    found: plan.Gathered,
    writer: Writer,
    workers: Workers,
    progress: Progress,
    summary: Summary,
) -> Generator[dict[str, str], None, None]:
    """Takes the sources in, and gives the text hash of each paper to read, as they come."""
    found.listings.save()
    matcher, collection = PaperMatcher(writer.snapshot()), None
    given: dict[str, str] = {}

    def fresh() -> dict[str, str]:
        texts = {p: text for p in sorted(summary.papers) if (text := matcher.text_hash(p))}
        texts = {p: text for p, text in texts.items() if given.get(p) != text}
        if job.filters.task and collection:
            wanted = Filters(collection=(collection,), task=job.filters.task)
            matching = plan.matching_texts(wanted, writer.snapshot())
            texts = {paper_id: text for paper_id, text in texts.items() if paper_id in matching}
        given.update(texts)
        return texts

    if found.found:
        collection = _destination(job, found.papers, writer, matcher)
        downloads = Downloads(writer.directory, found.listings.downloader)
        intake = Ingest(job, collection, found.metadata, writer, matcher, summary, downloads)
        try:
            for _ in intake.run(found.papers, workers, progress):
                yield fresh()
        finally:
            downloads.stop()
    _describe_stored(job, found.metadata, writer, matcher, summary)
    if job.sources:
        yield fresh()
    else:
        texts = plan.stored_papers(job, writer.snapshot())
        summary.papers.update(texts)
        if stale := sum(map(matcher.has_older_parse, texts)):
            summary.notes.append(
                f"Papers parsed by an earlier version: {stale:,}. Name their files or Anthology ids"
                " again to have them parsed anew."
            )
        yield texts


def _destination(job: Job, sources: list[Source], writer: Writer, matcher: PaperMatcher) -> str:
    wanted = job.destination or Collection(DEFAULT_COLLECTION)
    existing = catalogue.collections(writer.snapshot()).get(wanted.name)
    if existing is None:
        writer.add(wanted.entry())
    elif existing.fictional != wanted.fictional:
        raise UsageError(f"the collection {wanted.name} cannot hold both fictional and real papers")
    elif existing.reader and not all(
        matcher.is_member(matcher.paper_named(source.anthology_id), wanted.name)
        for source in sources
    ):
        raise UsageError(f"{wanted.name} holds imported results; add papers to another collection")
    return wanted.name


def _describe_stored(
    job: Job, metadata: Metadata, writer: Writer, matcher: PaperMatcher, summary: Summary
) -> None:
    """Metadata also reaches earlier papers. Beside sources, a file name means only one of those."""
    if not metadata.anthology and not metadata.user:
        return
    for paper_id, anthology_id in list(matcher.anthology_ids.items()):
        if paper_id not in summary.papers:
            paths = [row["path"] for row in matcher.parsed.get(paper_id, []) if not job.sources]
            claims = metadata.claims(paper_id, anthology_id, paths)
            writer.add(matcher.note(matcher.unstored_rows(paper_id, claims, None)))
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


@dataclass
class Estimate:
    """Counters are by pass, for the work that is still to do."""

    papers: int = 0
    unreadable: int = 0
    # By venue and year.
    downloads: Counter[tuple[str, int]] = field(default_factory=Counter)
    to_read: Counter[str] = field(default_factory=Counter)
    calls: Counter[str] = field(default_factory=Counter)
    tokens: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


def estimate(job: Job, store: Path, progress: Progress) -> Estimate:
    plan.check(job)
    result, snapshot = Estimate(), Snapshot(store)
    files, text_hashes = _papers(job, snapshot, result)
    readers = {name: _reader(job, name, result) for name in job.models}
    verifier = _reader(job, job.verifier, result) if job.verifier else None
    done = {
        signature
        for (_, signature), earlier in readings_done(snapshot).items()
        if not (earlier.failure and job.retry_failed)
    }
    verified = set(
        snapshot.query(
            "SELECT text_hash FROM readings WHERE kind = 'verified' AND starts_with(credit, ?)",
            [f"{job.verifier} "],
        )["text_hash"].to_pylist()
    )
    if job.sources and job.filters.task:
        result.notes.append(
            "Tasks are known only after reading, so this counts papers on any task."
        )
    if job.grobid:
        result.notes.append("This counts our own text of each PDF. GROBID's will be read anew.")
    seen: set[str] = set()

    def take(_: None, future: Future[tuple[str, list[Cost]]]) -> None:
        try:
            text_hash, costs = workers.outcome(future)
        except DocumentError:
            result.unreadable += 1
            return
        if text_hash in seen:
            return
        seen.add(text_hash)
        pending = [cost for cost in costs if cost.signature and cost.signature not in done]
        # A verifier's signature depends on answers that do not exist yet.
        pending += [
            cost for cost in costs if not cost.signature and (pending or text_hash not in verified)
        ]
        result.to_read.update(dict.fromkeys((cost.name for cost in pending), 1))
        for cost in pending:
            result.calls[cost.name] += cost.calls
            result.tokens[cost.name] += cost.tokens

    def tasks(submit: workers.Submit) -> Iterator[tuple[None, Future[tuple[str, list[Cost]]]]]:
        options = (
            list(readers.values()),
            verifier,
            job.questions,
            job.custom_questions,
            job.only_uncertain,
            job.uses_builtin,
        )
        yield from ((None, submit(cost_of, path, *options)) for path in files)
        yield from (
            (None, submit(cost_of, d, *options)) for d in stored_documents(snapshot, text_hashes)
        )

    if total := len(files) + len(text_hashes):
        progress.start("Estimating", total)
        with workers.Local(job.workers).parsers(total) as pool:
            workers.drain(tasks(pool.submit), take, progress.advance, pool)
    result.papers = len(seen)
    return result


def _papers(job: Job, snapshot: Snapshot, result: Estimate) -> tuple[list[Path], list[str]]:
    """Files to parse, and the hashes of texts that are stored."""
    if not job.sources:
        return [], list(plan.stored_papers(job, snapshot).values())
    found, matcher = plan.gather(job, snapshot.directory, result.notes), PaperMatcher(snapshot)
    files, text_hashes = [], []
    for source in found.papers:
        known = earlier_parse(matcher, source, file_hash(source.path) if source.path else None)
        if known and (known["parser"] == PARSER_VERSION or not source.path):
            text_hashes.append(matcher.text_hash(known["paper_id"]) or known["text_hash"])
        elif source.path:
            files.append(source.path)
        else:
            name = source.anthology_id or ""
            paper = found.metadata.anthology.get(name) or published(name)
            result.downloads[paper.venue, paper.year] += 1
    return files, text_hashes


def _reader(job: Job, name: str, result: Estimate) -> ModelReader:
    try:
        if job.scheduler and not job.hosts:
            raise ReaderUnavailableError("a dry run does not ask the workers")
        return plan.model_reader(job, name, workers.Local())
    except ReaderUnavailableError as error:
        result.notes.append(f"Counting every paper as unread by {name}, because {error}.")
        return ModelReader(
            Model(name, Hosts(), "", WINDOWS[job.context]), job.context, job.questionnaire
        )
