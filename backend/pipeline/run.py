"""One run from sources to stored readings: plan, ingest, read."""

from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

from backend.pipeline import cluster
from backend.pipeline.ingest import ingest
from backend.pipeline.job import Job, Progress, Summary
from backend.pipeline.plan import make_plan
from backend.pipeline.read import Passes
from backend.pipeline.workers import Local, Workers
from backend.records.catalogue import add_questions
from backend.sources.http import Grobid
from backend.store.snapshot import Snapshot
from backend.store.writer import Writer
from extraction.errors import UsageError
from extraction.readers.base import Reader
from extraction.readers.registry import create_reader


def run(job: Job, store: Path, progress: Progress, summary: Summary) -> None:
    """Does the job. It fills ``summary`` as it goes, so that an interrupted run can report."""
    with _workers(job) as workers:

        def create(name: str) -> Reader:
            return workers.call(create_reader, name, job.reader_options)

        plan = make_plan(job, store, summary.notes, create)
        if job.grobid:
            workers.call(Grobid.at(job.grobid).check)
        if not job.sources and not Snapshot(store).table("papers").num_rows:
            raise UsageError("the store has no papers; name files, folders or ACL Anthology ids")
        if job.custom:
            add_questions(store, list(job.custom))
        with (
            Writer(store) as writer,
            closing(ingest(plan, writer, workers, progress, summary)) as batches,
        ):
            for texts in batches:
                Passes(plan, texts, writer, workers, summary, progress).run()


def _workers(job: Job) -> AbstractContextManager[Workers]:
    if job.scheduler:
        return cluster.connected(job.scheduler, job.workers)
    return nullcontext(Local(job.workers))
