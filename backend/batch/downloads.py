"""A run's downloads, fetched in order and ahead of the reading."""

import shutil
from collections.abc import Collection
from concurrent.futures import Future
from pathlib import Path

from pebble import ThreadPool

from backend.sources.anthology_xml import Listed
from backend.sources.download import Downloader, checksum
from backend.store.manifest import StoreError, replacing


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
