"""A store at one revision: its tables and its log, read together."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import pandas as pd

from backend.sources.anthology_ids import id_of
from backend.store import catalogue
from backend.store.filters import Filters
from backend.store.log import Correction, Log
from backend.store.manifest import read_manifest
from backend.store.papers import Papers
from backend.store.records import BEST, Records, current_records
from backend.store.rows import load_readings
from backend.store.snapshot import Snapshot
from extraction.errors import UsageError
from extraction.schema import Reading

STATUSES = ("read", "partial", "unread", "failed")
_READERS_KEPT = 3


def revision_of(directory: Path) -> str:
    """Changes with every commit and every correction."""
    return f"{read_manifest(directory).revision}.{Log(directory).revision()}"


class View:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.snapshot = Snapshot(directory)
        self.log: list[Correction] = Log(directory).entries()
        self.revision = f"{self.snapshot.manifest.revision}.{self.log[-1].id if self.log else ''}"
        self.collections = catalogue.collections(self.snapshot)
        self._records: dict[str, Records] = {}
        self._lock = Lock()

    @cached_property
    def readers(self) -> list[str]:
        """Every name that chooses a reader."""
        readings = self.snapshot.table("readings")
        names = {*readings["reader"].unique().to_pylist(), *readings["source"].unique().to_pylist()}
        return [BEST, *sorted(names - {None, BEST})]

    @cached_property
    def failures(self) -> list[dict[str, str | None]]:
        return catalogue.failures(self.snapshot)

    def records(self, filters: Filters) -> Records:
        """Of all papers, by the reader that ``filters`` choose."""
        reader = filters.reader_for(self.collections)
        if filters.reader and reader not in self.readers:
            raise UsageError(
                f"there is no reader {reader!r}; the store has: {', '.join(self.readers)}"
            )
        with self._lock:
            records = self._records.pop(reader, None)
            if len(self._records) == _READERS_KEPT:
                del self._records[next(iter(self._records))]
            self._records[reader] = records or current_records(self.snapshot, self.log, reader)
            return self._records[reader]

    def papers(self, filters: Filters) -> Papers:
        return filters.apply(self.records(filters).papers, self.collections)

    def paper(self, reference: str, filters: Filters) -> pd.DataFrame:
        """The one row of the paper with this id, Anthology id or URL. Raises UsageError."""
        frame = self.records(filters).papers.index.frame
        for column, value in (("paper_id", reference), ("anthology_id", id_of(reference))):
            if value and len(found := frame[frame[column].fillna("") == value]):
                return found
        raise UsageError(f"the store has no paper {reference!r}")

    def readings(self, paper_id: str) -> list[Reading]:
        """Newest first."""
        seqs = self.snapshot.lookup("readings", "paper_id", [paper_id])["seq"].to_pylist()
        return [
            reading
            for _, reading in sorted(load_readings(self.snapshot, seqs).items(), reverse=True)
        ]

    def status(self) -> dict[str, Any]:
        papers = self.records(Filters()).papers
        statuses, members = (Counter(papers.counts(f).to_dict()) for f in ("status", "collections"))
        readers = self.snapshot.query(
            """
            SELECT reader, count(DISTINCT paper_id) AS papers, round(sum(seconds), 1) AS seconds,
                sum(prompt_tokens)::BIGINT AS prompt_tokens,
                sum(output_tokens)::BIGINT AS output_tokens
            FROM readings GROUP BY reader ORDER BY reader
            """
        )
        return {
            "store": str(self.directory),
            "format": self.snapshot.manifest.format,
            "papers": len(papers),
            **{status: statuses[status] for status in STATUSES},
            "corrections": len(self.log),
            "collections": [
                {**vars(collection), "papers": members[name]}
                for name, collection in self.collections.items()
            ],
            "readers": readers.to_pylist(),
            "failures": self.failures,
        }
