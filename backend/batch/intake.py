"""Taking files and downloads into the store, each parsed once."""

import shutil
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from backend.batch import executors
from backend.batch.job import Failure, Job, Progress, Summary
from backend.batch.registry import Registry, hashed_id
from backend.batch.tasks import Parsed, file_hash, parse_file
from backend.sources.download import Downloader
from backend.sources.files import Source
from backend.sources.metadata import Claim, Metadata
from backend.store.manifest import StoreError
from backend.store.rows import Entry, Row, document_entry, reading_entry
from backend.store.writer import Writer
from extraction.documents import PARSER_VERSION
from extraction.errors import DocumentError


class _Task(NamedTuple):
    """``file`` is None for a download that failed."""

    source: Source
    file: Path | None
    file_hash: str | None


def already_parsed(registry: Registry, source: Source, content_hash: str | None) -> Row | None:
    """The stored row that makes parsing, or downloading, this source needless."""
    if source.path is None:
        last = registry.by_path.get(source.name)
        rows = registry.parsed.get(registry.paper_named(source.anthology_id) or "", [])
        pdfs = (row for row in rows if row["format"] == "pdf")
        return last if last and last["text_hash"] else next(pdfs, None)
    row = registry.by_file.get(content_hash or "")
    return row if row and row["parser"] == PARSER_VERSION else None


@dataclass
class Intake:
    job: Job
    collection: str
    metadata: Metadata
    writer: Writer
    registry: Registry
    summary: Summary

    def run(self, sources: list[Source], progress: Progress) -> None:
        tasks = [task for source in sources if (task := self._plan(source))]
        if not tasks:
            return
        progress.start("Reading" if self.job.uses_builtin else "Parsing", len(tasks))
        workers = min(self.job.workers or executors.all_cores(), len(tasks))

        def commit(count: int) -> None:
            self.writer.commit()
            progress.advance(count)

        try:
            with executors.processes(workers) as submit:
                executors.drain(self._submit(tasks, submit), self._take, commit, workers)
        finally:
            shutil.rmtree(self._downloads, ignore_errors=True)

    @property
    def _downloads(self) -> Path:
        return self.writer.directory / ".downloads"

    def _plan(self, source: Source) -> _Task | None:
        """None for a source that an earlier run has dealt with."""
        content_hash = file_hash(source.path) if source.path else None
        last = self.registry.by_path.get(source.name)
        if known := already_parsed(self.registry, source, content_hash):
            paper_id, anthology_id = self.registry.joined(known["paper_id"], source.anthology_id)
            if source.path and (not last or last["error"] or last["file_hash"] != content_hash):
                self._note_copy(source, known, is_reverted=bool(last))
            self._register(source, paper_id, anthology_id, [])
            return None
        failed_before = (
            last
            and last["error"]
            and last["file_hash"] == content_hash
            and last["parser"] == PARSER_VERSION
        )
        if last and failed_before and source.path and not self.job.retry_failed:
            self.summary.fail(last["paper_id"], Failure(source.name, last["error"], is_new=False))
            self._write(self.registry.news(last["paper_id"], [], self.collection))
            return None
        return _Task(source, source.path, content_hash)

    def _note_copy(self, source: Source, known: Row, is_reverted: bool) -> None:
        """Record a known file's path. Only a file that was changed back becomes current."""
        row = {**known, "path": source.name}
        self._write(
            {"sources": [row if is_reverted else row | {"text_hash": None, "sketch": None}]}
        )

    def _submit(
        self, tasks: list[_Task], submit: executors.Submit
    ) -> Iterator[tuple[_Task, Future[Parsed]]]:
        downloader = Downloader()
        for task in tasks:
            try:
                task = task if task.file else self._download(downloader, task.source)
            except DocumentError as error:
                yield task, executors.failed(error)
            else:
                yield task, submit(parse_file, task.file, self.job.uses_builtin)

    def _download(self, downloader: Downloader, source: Source) -> _Task:
        content = downloader.paper(source.anthology_id or "")
        file = self._downloads / f"{source.anthology_id}.pdf"
        try:
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(content)
        except OSError as error:
            raise StoreError(f"cannot save {file}: {error.strerror}") from error
        return _Task(source, file, file_hash(file))

    def _take(self, task: _Task, future: Future[Parsed]) -> None:
        row: Row = {"path": task.source.name, "file_hash": task.file_hash, "parser": PARSER_VERSION}
        try:
            parsed = executors.outcome(future)
        except DocumentError as error:
            self._take_failure(task, row | {"text_hash": None, "error": str(error)})
            return
        document = parsed.document
        row |= {"format": parsed.format, "text_hash": document.hash, "error": None}
        row |= {"title": document.title, "sketch": parsed.sketch}
        paper_id, anthology_id = self.registry.identify(row, task.source.anthology_id)
        if parsed.format == "pdf" and task.file and task.file_hash:
            self.writer.keep_pdf(task.file, task.file_hash)
        entries = []
        if document.hash not in self.registry.by_text:
            entries.append(document_entry(document))
            entries += [reading_entry(paper_id, parsed.reading)] if parsed.reading else []
        own = [{"origin": "document", "title": document.title}] if document.title else []
        self._register(
            task.source,
            paper_id,
            anthology_id,
            own,
            {"sources": [row | {"paper_id": paper_id}]},
            *entries,
        )
        self.summary.worked.add(paper_id)
        if task.source.path is None and task.file:
            task.file.unlink()

    def _take_failure(self, task: _Task, row: Row) -> None:
        named = task.source.anthology_id
        paper_id = self.registry.paper_named(named) or named or hashed_id(task.file_hash or "")
        entry = {"sources": [row | {"paper_id": paper_id}]}
        if task.source.path:
            self._register(task.source, paper_id, named, [], entry)
        else:  # A download that fails, perhaps for a mistyped id, adds no paper.
            self._write(entry)
        self.summary.fail(paper_id, Failure(task.source.name, row["error"]))

    def _register(
        self,
        source: Source,
        paper_id: str,
        anthology_id: str | None,
        own: list[Claim],
        *entries: Entry,
    ) -> None:
        if source.anthology_id and anthology_id != source.anthology_id:
            relation = "the same paper as" if paper_id in self.registry.parsed else "a new paper,"
            self.summary.notes.append(
                f"{source.name} is named {source.anthology_id}, but its text is {relation}"
                f" {paper_id}."
            )
        file = {"origin": "file", "title": None if anthology_id else Path(source.name).name}
        claims = [*own, *self.metadata.claims(paper_id, anthology_id, [source.name])]
        if paper_id not in self.registry.anthology_ids:
            claims.insert(0, file)
        self._write(*entries, self.registry.news(paper_id, claims, self.collection))
        self.summary.papers.add(paper_id)

    def _write(self, *entries: Entry) -> None:
        self.writer.add(*map(self.registry.note, entries))
