"""The second step of a run: downloading and parsing files, each once, into the store."""

import shutil
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pebble import ThreadPool

from backend.pipeline import workers
from backend.pipeline.job import Failure, Job, Progress, Summary
from backend.pipeline.tasks import (
    CONVERTED,
    PDF_FORMATS,
    Prepared,
    file_hash,
    load_file,
    prepare_file,
)
from backend.pipeline.workers import Pool, Workers, drain
from backend.records.matching import PaperMatcher, hashed_id
from backend.sources.anthology import Listed
from backend.sources.files import Source
from backend.sources.http import Downloader, DownloadsStoppedError, Grobid, checksum
from backend.sources.metadata import Claim, Metadata
from backend.store.manifest import StoreError, replacing
from backend.store.rows import Entry, Row, reading_entry
from backend.store.tables import UNREADABLE
from backend.store.writer import Writer, pdf_path
from extraction.documents import PARSER_VERSION
from extraction.errors import DocumentError, UnreadableTextError

# The most downloads that models wait for before they get their next papers.
_WAVE = 500


class Downloads:
    """A file waits on disk until its paper is stored, so a stopped run fetches nothing twice."""

    def __init__(self, store: Path, downloader: Downloader) -> None:
        self._folder = store / ".downloads"
        self._downloader = downloader
        self._thread = ThreadPool(1)

    def path(self, anthology_id: str) -> Path:
        return self._folder / f"{anthology_id}.pdf"

    def start(self, anthology_id: str, listed: Listed | None) -> Future[None]:
        file, checksums = (listed.file, listed.checksums) if listed else (anthology_id, ())
        arguments = [self.path(anthology_id), file, checksums]
        started: Future[None] = self._thread.schedule(self._fetch, arguments)
        return started

    def stop(self) -> None:
        self._thread.stop()

    def tidy(self) -> None:
        """What another, stopped run has waiting stays."""
        if not any(self._folder.glob("[!.]*.pdf")):
            shutil.rmtree(self._folder, ignore_errors=True)

    def _fetch(self, path: Path, file: str, checksums: Collection[str]) -> None:
        try:
            if path.exists() and (not checksums or checksum(path.read_bytes()) in checksums):
                return
            path.unlink(missing_ok=True)
            content = self._downloader.paper(file, checksums)
            self._folder.mkdir(exist_ok=True)
            with replacing(path) as draft:
                draft.write_bytes(content)
        except OSError as error:
            raise StoreError(
                f"cannot save {path}: {error.strerror}. What was stored before is safe"
            ) from error


class _Task(NamedTuple):
    """``file`` exists once ``download``, if there is one, has succeeded."""

    source: Source
    file: Path
    file_hash: str | None
    download: Future[None] | None = None


def earlier_parse(matcher: PaperMatcher, source: Source, content_hash: str | None) -> Row | None:
    """The stored row of this file, or of the PDF that makes this download needless."""
    if source.path:
        return matcher.by_file.get(content_hash or "")
    last = matcher.by_path.get(source.name)
    rows = matcher.parsed.get(matcher.paper_named(source.anthology_id) or "", [])
    pdfs = (row for row in reversed(rows) if row["format"] in PDF_FORMATS)
    return last if last and last["text_hash"] else next(pdfs, None)


def is_current(row: Row, job: Job) -> bool:
    return row["parser"] == PARSER_VERSION and not (job.grobid and row["format"] == "pdf")


@dataclass
class Ingest:
    job: Job
    collection: str
    metadata: Metadata
    writer: Writer
    matcher: PaperMatcher
    summary: Summary
    downloads: Downloads
    _stored_downloads: list[Path] = field(default_factory=list)
    _not_tried: list[DownloadsStoppedError] = field(default_factory=list)

    def run(self, sources: list[Source], workers: Workers, progress: Progress) -> Iterator[None]:
        """Pauses whenever models can start on what has arrived while the rest downloads."""
        ordered = sorted(sources, key=self._last_failure)
        tasks = [task for source in ordered if (task := self._plan(source))]
        downloads = any(task.download for task in tasks)
        label = "reading" if self.job.uses_builtin else "parsing"
        label = f"Downloading and {label}" if downloads else label.capitalize()

        def commit(count: int) -> None:
            self.writer.commit()
            while self._stored_downloads:
                self._stored_downloads.pop().unlink(missing_ok=True)
            progress.advance(count)

        total = len(tasks)
        while tasks:
            size = _arrived(tasks) if downloads and self.job.uses_models else len(tasks)
            wave, tasks = tasks[:size], tasks[size:]
            progress.start(label, total)
            with workers.parsers(size) as pool:
                started = ((task, self._start(task, pool)) for task in wave)
                drain(started, self._take, commit, pool)
            total = 0
            if tasks:
                yield
        self.downloads.tidy()
        if self._not_tried:
            reason = f"{self._not_tried[0]}. The same command resumes"
            left = Failure(f"Downloads not tried ({len(self._not_tried):,})", reason)
            self.summary.failures.insert(0, left)

    def _last_failure(self, source: Source) -> int:
        """Downloads that failed before go last, or a few would stop every run at its start."""
        last = self.matcher.by_path.get(source.name)
        return int(last["seq"]) + 1 if not source.path and last and last["error"] else 0

    def _plan(self, source: Source) -> _Task | None:
        """None for a source that an earlier run has dealt with."""
        content_hash = file_hash(source.path) if source.path else None
        last = self.matcher.by_path.get(source.name)
        known = earlier_parse(self.matcher, source, content_hash)
        if known and is_current(known, self.job):
            paper_id, anthology_id = self.matcher.joined(known["paper_id"], source.anthology_id)
            is_new = source.path and (not last or last["file_hash"] != content_hash)
            if is_new or (last and last["error"]):
                self._note_copy(source, known, is_reverted=bool(last))
            if not source.path:  # A kill may have come between its commit and its removal.
                self.downloads.path(source.anthology_id or "").unlink(missing_ok=True)
            self._register(source, paper_id, anthology_id, [])
            return None
        listed = self.metadata.anthology.get(source.anthology_id or "")
        if last and self._would_fail_again(last, source, content_hash, bool(listed)):
            self.summary.fail(last["paper_id"], Failure(source.name, last["error"], is_new=False))
            self._write(self.matcher.unstored_rows(last["paper_id"], [], self.collection))
            return None
        if source.path:
            return _Task(source, source.path, content_hash)
        if known and (kept := pdf_path(self.writer.directory, known["file_hash"])).exists():
            if file_hash(kept) == known["file_hash"]:
                return _Task(source, kept, known["file_hash"])
            self.summary.notes.append(f"{kept} is damaged, and is downloaded again.")
        name = source.anthology_id or ""
        return _Task(source, self.downloads.path(name), None, self.downloads.start(name, listed))

    def _would_fail_again(
        self, last: Row, source: Source, content_hash: str | None, is_verified: bool
    ) -> bool:
        """A download is known to be the same file only if its checksum was right."""
        is_same = last["file_hash"] == content_hash if source.path else is_verified
        was_converted = last["format"] == CONVERTED
        is_same_way = last["parser"] == PARSER_VERSION and was_converted == bool(self.job.grobid)
        is_settled = last["error"] and last["file_hash"] and not self.job.retry_failed
        return bool(is_settled and is_same and is_same_way)

    def _failed_format(self, error: DocumentError) -> str | None:
        if self.job.grobid:
            return CONVERTED
        return UNREADABLE if isinstance(error, UnreadableTextError) else None

    def _note_copy(self, source: Source, known: Row, is_reverted: bool) -> None:
        """Record a known file's path. Only a file that was changed back becomes current."""
        row = {**known, "path": source.name}
        self._write(
            {"sources": [row if is_reverted else row | {"text_hash": None, "sketch": None}]}
        )

    def _start(self, task: _Task, pool: Pool) -> Future[Prepared]:
        convert = Grobid.at(self.job.grobid).convert if self.job.grobid else None

        def submit() -> Future[Prepared]:
            file = load_file(task.file) if pool.is_remote else task.file
            return pool.submit(prepare_file, file, self.job.uses_builtin, convert)

        def once_here() -> Prepared:
            if task.download:
                task.download.result()
            return submit().result()

        return workers.in_thread(once_here) if task.download or pool.is_remote else submit()

    def _take(self, task: _Task, future: Future[Prepared]) -> None:
        if task.download and not task.download.exception():
            task = task._replace(file_hash=file_hash(task.file))
        row: Row = {"path": task.source.name, "file_hash": task.file_hash, "parser": PARSER_VERSION}
        try:
            self._take_paper(task, row, workers.outcome(future))
        except DownloadsStoppedError as error:
            self._not_tried.append(error)
        except DocumentError as error:
            failure = {"text_hash": None, "format": self._failed_format(error), "error": str(error)}
            self._take_failure(task, row | failure)
        self._stored_downloads += [task.file] if task.download else []

    def _take_paper(self, task: _Task, row: Row, parsed: Prepared) -> None:
        row |= parsed.source | {"error": None}
        paper_id, anthology_id = self.matcher.identify(row, task.source.anthology_id)
        if row["format"] in PDF_FORMATS and task.file_hash:
            self.writer.keep_pdf(task.file, task.file_hash)
        entries = []
        if row["text_hash"] not in self.matcher.by_text:
            entries.append(parsed.text)
            entries += [reading_entry(paper_id, parsed.reading)] if parsed.reading else []
        stated = {"title": row["title"], **parsed.imprint._asdict()}
        own = [{"origin": "document", **stated}] if any(stated.values()) else []
        self._register(
            task.source,
            paper_id,
            anthology_id,
            own,
            {"sources": [row | {"paper_id": paper_id}]},
            *entries,
        )
        self.summary.worked.add(paper_id)

    def _take_failure(self, task: _Task, row: Row) -> None:
        named = task.source.anthology_id
        earlier = self.matcher.by_file.get(task.file_hash or "", {}).get("paper_id")
        own = self.matcher.paper_named(named) or named or hashed_id(task.file_hash or "")
        paper_id = earlier or own
        entry = {"sources": [row | {"paper_id": paper_id}]}
        if task.source.path or named in self.metadata.anthology:
            self._register(task.source, paper_id, named, [], entry)
        else:  # An id that no volume lists may be mistyped, so it adds no paper.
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
            relation = "the same paper as" if paper_id in self.matcher.parsed else "a new paper,"
            self.summary.notes.append(
                f"{source.name} is named {source.anthology_id}, but its text is {relation}"
                f" {paper_id}."
            )
        file = {"origin": "file", "title": None if anthology_id else Path(source.name).name}
        claims = [*own, *self.metadata.claims(paper_id, anthology_id, [source.name])]
        if paper_id not in self.matcher.anthology_ids:
            claims.insert(0, file)
        self._write(*entries, self.matcher.unstored_rows(paper_id, claims, self.collection))
        self.summary.papers.add(paper_id)

    def _write(self, *entries: Entry) -> None:
        self.writer.add(*map(self.matcher.note, entries))


def _arrived(tasks: list[_Task]) -> int:
    """How many of the first tasks need not wait for a download. At least one."""
    waiting = (n for n, t in enumerate(tasks[:_WAVE]) if t.download and not t.download.done())
    return max(1, next(waiting, _WAVE))
