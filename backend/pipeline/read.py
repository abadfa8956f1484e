"""Readers' passes over stored papers. One reader finishes before the next starts."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

from backend.pipeline import workers
from backend.pipeline.job import Failure, Job, Progress, Summary
from backend.pipeline.tasks import BUILTIN, failed_builtin, read_builtin
from backend.pipeline.workers import Pool, Workers
from backend.store.rows import load_documents, load_readings, reading_entry
from backend.store.snapshot import Snapshot
from backend.store.writer import Writer
from extraction.documents import Document
from extraction.errors import DocumentError
from extraction.readers.ensemble import uncertain_questions, vote
from extraction.readers.model.reader import ModelReader
from extraction.schema import Reading

# Papers whose texts or readings are in memory at a time.
_CHUNK = 200


class _Task(NamedTuple):
    paper_id: str
    text_hash: str
    signature: str


# By paper: the signature of the reading that a pass gave it.
Signatures = dict[str, str]


@dataclass
class Passes:
    """``texts`` has the text hash of each paper of the job."""

    job: Job
    texts: dict[str, str]
    writer: Writer
    workers: Workers
    summary: Summary
    progress: Progress

    def run(self, models: list[ModelReader], verifier: ModelReader | None) -> None:
        drafts = self._builtin() if self.job.uses_builtin else {}
        questions = dict.fromkeys(self.texts, self.job.questions)
        if self.job.only_uncertain:
            unsure = {
                p: uncertain_questions(r, self.job.questions) for p, r in self._stored(drafts)
            }
            questions = {paper_id: asked for paper_id, asked in unsure.items() if asked}
        if self.job.questions:
            self._ask(models, verifier, questions, drafts)
        for name in self.job.custom_questions:
            self._ask(models, verifier, dict.fromkeys(self.texts, (name,)), {})

    def _ask(
        self,
        models: list[ModelReader],
        verifier: ModelReader | None,
        questions: dict[str, tuple[str, ...]],
        drafts: Signatures,
    ) -> None:
        ballots = [self._model(reader, questions, {}) for reader in models]
        if ballots:
            drafts = self._vote(ballots) if len(ballots) > 1 else ballots[0]
        if verifier:
            self._model(verifier, questions, {p: drafts[p] for p in questions})

    def _builtin(self) -> Signatures:
        signatures = {p: BUILTIN.signature(text_hash) for p, text_hash in self.texts.items()}
        if tasks := self._open_tasks(signatures):
            with self.workers.parsers(len(tasks)) as pool:
                self._read("Reading", tasks, pool, lambda _, text: pool.submit(read_builtin, text))
        return signatures

    def _model(
        self, reader: ModelReader, questions: dict[str, tuple[str, ...]], drafts: Signatures
    ) -> Signatures:
        checked = self._stored(drafts) if drafts else ((paper_id, None) for paper_id in questions)
        signatures = {
            p: reader.signature(self.texts[p], questions[p], draft) for p, draft in checked
        }
        if tasks := self._open_tasks(signatures):
            reader.model.thinks = self.workers.call(reader.model.probe)
            snapshot = self.writer.snapshot()
            done = readings_done(snapshot)

            def start(paper_id: str, document: Document) -> Future[Reading]:
                seqs = [done[paper_id, drafts[paper_id]].seq] if drafts else []
                draft = next(iter(load_readings(snapshot, seqs).values()), None)
                return pool.submit(reader.read, document, questions[paper_id], draft)

            label = f"{'Verifying' if drafts else 'Reading'} with {reader.model.name}"
            with self.workers.callers(len(reader.model.hosts.urls)) as pool:
                self._read(label, tasks, pool, start)
        return signatures

    def _vote(self, ballots: list[Signatures]) -> Signatures:
        done = readings_done(self.writer.snapshot())
        signatures, questionnaire = {}, self.job.questionnaire
        for count, votes in enumerate(zip(*map(self._stored, ballots), strict=True), 1):
            paper_id, result = votes[0][0], vote([r for _, r in votes], questionnaire)
            signatures[paper_id] = result.signature
            if (paper_id, result.signature) not in done:
                self.writer.add(reading_entry(paper_id, result))
                self.summary.worked.add(paper_id)
            if count % _CHUNK == 0:
                self.writer.commit()
        return signatures

    def _open_tasks(self, signatures: Signatures) -> list[_Task]:
        done = readings_done(self.writer.snapshot())
        tasks = []
        for paper_id, signature in signatures.items():
            earlier = done.get((paper_id, signature))
            if earlier is None or (earlier.failure and self.job.retry_failed):
                tasks.append(_Task(paper_id, self.texts[paper_id], signature))
            elif earlier.failure:
                is_new = paper_id in self.summary.worked
                self.summary.fail(paper_id, Failure(paper_id, earlier.failure, is_new))
        return tasks

    def _read(
        self,
        label: str,
        tasks: list[_Task],
        pool: Pool,
        start: Callable[[str, Document], Future[Reading]],
    ) -> None:
        def commit(count: int) -> None:
            self.writer.commit()
            self.progress.advance(count)

        self.progress.start(label, len(tasks))
        documents = stored_documents(self.writer.snapshot(), [task.text_hash for task in tasks])
        started = ((t, start(t.paper_id, d)) for t, d in zip(tasks, documents, strict=True))
        workers.drain(started, self._take, commit, pool, in_order=False)

    def _take(self, task: _Task, future: Future[Reading]) -> None:
        try:
            reading = workers.outcome(future)
        except DocumentError as error:
            reading = failed_builtin(task.text_hash, str(error))
        self.writer.add(reading_entry(task.paper_id, reading))
        self.summary.worked.add(task.paper_id)
        self.summary.prompt_tokens += reading.prompt_tokens
        self.summary.output_tokens += reading.output_tokens
        if reading.failure:
            self.summary.fail(task.paper_id, Failure(task.paper_id, reading.failure))

    def _stored(self, signatures: Signatures) -> Iterator[tuple[str, Reading]]:
        snapshot = self.writer.snapshot()
        done = readings_done(snapshot)
        seqs = [
            (paper_id, done[paper_id, signature].seq) for paper_id, signature in signatures.items()
        ]
        for start in range(0, len(seqs), _CHUNK):
            chunk = seqs[start : start + _CHUNK]
            readings = load_readings(snapshot, [seq for _, seq in chunk])
            yield from ((paper_id, readings[seq]) for paper_id, seq in chunk)


def stored_documents(snapshot: Snapshot, text_hashes: list[str]) -> Iterator[Document]:
    for start in range(0, len(text_hashes), _CHUNK):
        chunk = text_hashes[start : start + _CHUNK]
        documents = load_documents(snapshot, chunk)
        yield from (documents[text_hash] for text_hash in chunk)


class Done(NamedTuple):
    seq: int
    failure: str | None


def readings_done(snapshot: Snapshot) -> dict[tuple[str, str], Done]:
    """The newest reading for each (paper, signature)."""
    table = snapshot.table("readings").sort_by("seq")
    columns = (table[name].to_pylist() for name in ("paper_id", "signature", "seq", "failure"))
    return {(p, s): Done(seq, failure) for p, s, seq, failure in zip(*columns, strict=True)}
