"""What a run would cost, without writing, downloading a paper or calling a model."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path

from backend.batch import executors, planning
from backend.batch.costs import Cost, cost_of
from backend.batch.intake import earlier_parse
from backend.batch.job import Job, Progress
from backend.batch.passes import stored_documents
from backend.batch.registry import Registry, readings_done
from backend.batch.tasks import file_hash
from backend.sources.anthology_ids import published
from backend.store.snapshot import Snapshot
from extraction.documents import PARSER_VERSION
from extraction.errors import DocumentError, ReaderUnavailableError
from extraction.readers.model.hosts import Hosts
from extraction.readers.model.reader import WINDOWS, ModelReader
from extraction.readers.model.server import Model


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
    planning.check(job)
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
            text_hash, costs = executors.outcome(future)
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

    def tasks(submit: executors.Submit) -> Iterator[tuple[None, Future[tuple[str, list[Cost]]]]]:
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
        with executors.Local(job.workers).parsers(total) as pool:
            executors.drain(tasks(pool.submit), take, progress.advance, pool)
    result.papers = len(seen)
    return result


def _papers(job: Job, snapshot: Snapshot, result: Estimate) -> tuple[list[Path], list[str]]:
    """Files to parse, and the hashes of texts that are stored."""
    if not job.sources:
        return [], list(planning.stored_papers(job, snapshot).values())
    found, registry = planning.gather(job, snapshot.directory, result.notes), Registry(snapshot)
    files, text_hashes = [], []
    for source in found.papers:
        known = earlier_parse(registry, source, file_hash(source.path) if source.path else None)
        if known and (known["parser"] == PARSER_VERSION or not source.path):
            text_hashes.append(registry.text_hash(known["paper_id"]) or known["text_hash"])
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
        return planning.model_reader(job, name, executors.Local())
    except ReaderUnavailableError as error:
        result.notes.append(f"Counting every paper as unread by {name}, because {error}.")
        return ModelReader(
            Model(name, Hosts(), "", WINDOWS[job.context]), job.context, job.questionnaire
        )
