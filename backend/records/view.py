"""A store at one revision: its tables and its log, read together."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import pandas as pd

from backend.records import catalogue
from backend.records.answers import BEST, Answers, own_answers
from backend.records.catalogue import stored_questionnaire
from backend.records.current import Records, current_records
from backend.records.filters import Filters
from backend.records.naming import Naming, bears_on_names
from backend.records.quotes import Spellings
from backend.records.selection import Papers
from backend.sources.anthology import id_of
from backend.store.log import Correction, Log, in_force
from backend.store.manifest import read_manifest
from backend.store.rows import load_readings
from backend.store.snapshot import Snapshot
from extraction.errors import UsageError
from extraction.schema import METADATA_FIELDS, Reading

STATUSES = ("read", "partial", "unread", "failed")
# Readers' records are dropped, oldest first, once they add up to more papers than this.
_PAPERS_KEPT = 300_000


def revision_of(directory: Path) -> str:
    """Changes with every commit and every correction."""
    return f"{read_manifest(directory).revision}.{Log(directory).revision()}"


class View:
    """What depends on the tables alone is taken over from ``previous`` if they have not changed."""

    def __init__(self, directory: Path, previous: "View | None" = None) -> None:
        self.directory = directory
        revision = read_manifest(directory).revision
        same = previous if previous and previous.snapshot.manifest.revision == revision else None
        self.snapshot: Snapshot = same.snapshot if same else Snapshot(directory)
        self.questionnaire = stored_questionnaire(self.snapshot)
        self.log: list[Correction] = Log(directory).entries()
        self._naming_log: list[Correction] = [
            e for e in in_force(self.log) if bears_on_names(e, self.questionnaire)
        ]
        is_named_alike = same and same._naming_log == self._naming_log
        self._metadata_log = [entry for entry in self.log if entry.field in METADATA_FIELDS]
        self._answers: dict[str, Answers] = dict(same._answers) if same and is_named_alike else {}
        self.revision = f"{self.snapshot.manifest.revision}.{self.log[-1].id if self.log else ''}"
        self.collections = catalogue.collections(self.snapshot)
        self._records: dict[tuple[str, int], Records] = {}
        self._spellings: dict[tuple[str, str], Spellings] = {}
        self._lock = Lock()

    @cached_property
    def readers(self) -> list[str]:
        """Every name that chooses a reader."""
        readings = self.snapshot.table("readings")
        names = {*readings["reader"].unique().to_pylist(), *readings["source"].unique().to_pylist()}
        return [BEST, *sorted(names - {None, BEST})]

    @cached_property
    def own_readers(self) -> list[str]:
        """The readers themselves, without the names that choose among them."""
        return sorted(self.snapshot.table("readings")["reader"].unique().to_pylist())

    @property
    def everything(self) -> Papers:
        """The best records of all papers, the fictional ones too."""
        return self.records(Filters()).papers

    def paper_ids(self) -> dict[str, str]:
        """Each paper's id, by that id and by its Anthology id in lower case."""
        rows = self.everything.frame("anthology_id", "paper_id").fillna("").to_numpy()
        return {row[column].casefold(): row[1] for column in (0, 1) for row in rows if row[column]}

    @cached_property
    def failures(self) -> list[dict[str, str | None]]:
        return catalogue.failures(self.snapshot)

    def records(self, filters: Filters, corrected: bool = True) -> Records:
        """Of all papers, by the reader that ``filters`` choose. Metadata is always corrected."""
        reader = filters.reader_for(self.collections)
        if filters.reader and reader not in self.readers:
            raise UsageError(
                f"there is no reader {reader!r}; the store has: {', '.join(self.readers)}"
            )
        reader = BEST if self.own_readers == [reader] else reader  # The same records.
        log = self.log if corrected else self._metadata_log
        key = (reader, len(log))
        with self._lock:
            if key not in self._records:
                self._records[key] = current_records(self.snapshot, self._own_answers(reader), log)
            return self._records[key]

    def _own_answers(self, reader: str) -> Answers:
        if reader not in self._answers:
            other = next(iter(self._answers.values()), None)
            naming = other.naming if other else Naming(self.snapshot, self.log, self.questionnaire)
            if other and (len(self._answers) + 1) * len(other.table) > _PAPERS_KEPT:
                oldest = next(iter(self._answers))
                del self._answers[oldest]
                self._records = {k: found for k, found in self._records.items() if k[0] != oldest}
            self._answers[reader] = own_answers(self.snapshot, naming, reader)
        return self._answers[reader]

    def spellings(self, filters: Filters, field: str) -> Spellings:
        key = (filters.reader_for(self.collections), field)
        if key not in self._spellings:
            self._spellings[key] = Spellings(self.snapshot, self.records(filters), field)
        return self._spellings[key]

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
        papers = self.everything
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
