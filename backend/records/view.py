"""A store at one revision: its tables and its log, read together."""

import logging
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property, reduce
from itertools import count
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from backend.records.answers import Answers, own_answers
from backend.records.catalogue import Catalogue
from backend.records.choice import BEST
from backend.records.current import Records, current_records, updated_records
from backend.records.entries import lost_entries
from backend.records.filters import Filters
from backend.records.naming import Naming
from backend.records.quotes import Spellings
from backend.records.selection import Papers
from backend.records.standing import Standing
from backend.sources.arxiv import arxiv_id_of
from backend.sources.values import doi_of
from backend.store.log import READER, Correction, Log
from backend.store.manifest import read_manifest
from backend.store.rows import load_readings
from backend.store.snapshot import Snapshot
from extraction.errors import UsageError
from extraction.schema import EXCLUDED, METADATA_FIELDS, Reading

STATUSES = ("read", "partial", "unread", "failed")
# Readers' records are dropped, oldest first, once they add up to more papers than this.
_PAPERS_KEPT = 300_000
_RESULTS_KEPT = 24
_ALWAYS_CORRECTED = (*METADATA_FIELDS, EXCLUDED)
_LOG = logging.getLogger(__name__)

T = TypeVar("T")


def revision_of(directory: Path) -> str:
    """A text that changes with every commit and every correction."""
    return f"{read_manifest(directory).revision}.{Log(directory).revision()}"


class View:
    """The store as it was when this was made. Thread-safe.

    If only the log has grown since ``previous``, only the corrected papers' records are made anew.
    """

    def __init__(self, directory: Path, previous: "View | None" = None) -> None:
        self.directory = directory
        if previous and previous.snapshot.manifest.revision != read_manifest(directory).revision:
            previous = None
        self.catalogue: Catalogue = (
            previous.catalogue if previous else Catalogue(Snapshot(directory))
        )
        self.snapshot: Snapshot = self.catalogue.snapshot
        self.questionnaire = self.catalogue.questionnaire
        self.collections = self.catalogue.collections
        self.log: list[Correction] = Log(directory).entries(previous.log if previous else [])
        self.revision = f"{self.snapshot.manifest.revision}.{self.log[-1].id if self.log else ''}"
        self.standing = Standing.of(self.log)
        self._lock = RLock()
        self._results: dict[Hashable, Any] = {}
        self._answers: dict[str, Answers] = {}
        # By reader and whether they are corrected: records, and the length of the log behind them.
        self._records: dict[tuple[str, bool], tuple[Records, int]] = {}
        self._question_answers: dict[str, Papers] = {}
        if previous:
            self._inherit(previous)

    def _inherit(self, previous: "View") -> None:
        with previous._lock:
            is_continued = self.log[: len(previous.log)] == previous.log
            is_continued &= self.standing == previous.standing
            if previous._answers and is_continued and self.naming.agrees_with(previous.naming):
                self._answers = dict(previous._answers)
                self._records = dict(previous._records)

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.catalogue.name_counts(self.standing), self.log, self.questionnaire)

    @property
    def readers(self) -> list[str]:
        """Every name that chooses a reader."""
        return [BEST, *sorted({*self.catalogue.readers, *self.catalogue.imports} - {BEST})]

    @property
    def everything(self) -> Papers:
        """The best records of all papers, the fictional ones too."""
        return self.records(Filters()).papers

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """A result that is kept with this revision, among the last few that were used."""
        with self._lock:
            result: T = self._results.pop(key) if key in self._results else compute()
            self._results[key] = result
            if len(self._results) > _RESULTS_KEPT:
                del self._results[next(iter(self._results))]
            return result

    def records(self, filters: Filters, corrected: bool = True) -> Records:
        """All papers' records by the reader of ``filters``. Metadata and screening always hold."""
        reader = filters.reader_for(self.collections)
        if filters.reader and reader not in self.readers:
            raise UsageError(
                f"there is no reader {reader!r}; the store has: {', '.join(self.readers)}"
            )
        is_only_reader = self.catalogue.readers == [reader]
        if is_only_reader and not self.standing.is_set_aside(reader):
            reader = BEST  # The same records.
        with self._lock:
            records, seen = self._records.get((reader, corrected), (None, 0))
            if records is None or seen < len(self.log):
                log = [e for e in self.log if corrected or e.field in _ALWAYS_CORRECTED]
                inputs = (self._own_answers(reader), self.naming, log)
                if records is None:
                    records = current_records(*inputs)
                else:
                    changed = {entry.paper_id for entry in self.log[seen:]}
                    records = updated_records(records, changed, *inputs)
                self._records[reader, corrected] = records, len(self.log)
            return records

    def _own_answers(self, reader: str) -> Answers:
        if reader not in self._answers:
            held = (len(self._answers) + 1) * len(self.catalogue.papers)
            if self._answers and held > _PAPERS_KEPT:
                oldest = next(iter(self._answers))
                del self._answers[oldest]
                self._records = {k: found for k, found in self._records.items() if k[0] != oldest}
                self._results.clear()
            self._answers[reader] = own_answers(self.catalogue, self.naming, self.standing, reader)
        return self._answers[reader]

    def question_answers(self, reader: str) -> Papers:
        """All papers with one reader's uncorrected answers to the questions, and no other field.

        These are small, and so are kept when the reader's records are dropped.
        """
        with self._lock:
            if reader not in self._question_answers:
                papers = self.records(Filters(reader=reader), corrected=False).papers
                frame = papers.frame(*self.questionnaire.questions)
                self._question_answers[reader] = Papers.of(frame, self.questionnaire)
            return self._question_answers[reader]

    def spellings(self, filters: Filters, field: str) -> Spellings:
        key = ("spellings", filters.reader_for(self.collections), field)
        return self.cached(key, lambda: Spellings(self.snapshot, self.records(filters), field))

    def papers(self, filters: Filters) -> Papers:
        """The papers that pass the filters."""

        def select() -> Papers:
            wanted = filters.paper_id or ()
            if absent := [name for name in wanted if not self.find(name)]:
                _LOG.warning("Ids that the store lacks: %d, such as %s.", len(absent), absent[0])
            papers = filters.apply(self.records(filters).papers, self)
            extra = [found.rows for found in self.found_by_imports(filters, len(papers)).values()]
            return replace(papers, rows=reduce(np.union1d, extra, papers.rows))

        return self.cached(filters, select)

    def found_by_imports(self, filters: Filters, n: int) -> dict[str, Papers]:
        """By imported collection, the papers that it alone finds, if they are more than ``n``.

        A better reader may have answered for some of its papers, in other terms. These papers are
        kept, so that a search for terms in more collections never finds fewer papers.
        """
        is_combined = not filters.reader and filters.reader_for(self.collections) == BEST
        if not (is_combined and filters.names_terms and len(self.catalogue.readers) > 1):
            return {}
        chosen = filters.collection or self.collections
        found = {
            name: self.papers(filters.but(collection=name))
            for name in chosen
            if self.collections[name].reader
        }
        return {name: papers for name, papers in found.items() if len(papers) > n}

    def find(self, reference: str) -> str | None:
        """The id of the paper with this id, citation key, DOI, or Anthology or arXiv id or URL."""
        if found := self.catalogue.find(reference):
            return found
        names, preprint = self.cached("other names", self._other_names), arxiv_id_of(reference)
        forms = (reference, doi_of(reference), preprint.name if preprint else None)
        return next(filter(None, (names.get(form.casefold()) for form in forms if form)), None)

    def _other_names(self) -> dict[str, str]:
        names = {key.casefold(): paper_id for paper_id, key in self.citation_keys.items()}
        for column in ("doi", "arxiv_id"):
            pairs = self.everything.frame(column, "paper_id").dropna().to_numpy()
            names |= {name.casefold(): paper_id for name, paper_id in pairs}
        return names

    def paper_id(self, reference: str) -> str:
        """As ``find``, but raises UsageError."""
        if not (found := self.find(str(reference))):
            raise UsageError(f"the store has no paper {reference!r}")
        return found

    @cached_property
    def citation_keys(self) -> dict[str, str]:
        """By paper, the user's own key. A paper whose key an earlier one has gets a number too."""
        table = self.everything.frame("paper_id", "citation_key").assign(
            is_read=~self.everything.has("corrected", "citation_key"),
            since=self.catalogue.papers["first_cited"].fill_null(0).to_numpy(),
        )
        written = table.dropna().sort_values(["is_read", "since"]).iloc[:, :2].to_numpy()
        taken, used, keys = {key.casefold() for _, key in written}, set(), {}
        for paper_id, key in written:
            numbered = (f"{key}-{number}" for number in count(2))
            if key.casefold() in used:
                key = next(own for own in numbered if own.casefold() not in taken)
            used.add(key.casefold())
            taken.add(key.casefold())
            keys[paper_id] = key
        return keys

    def paper(self, reference: str, filters: Filters) -> pd.DataFrame:
        """The one row of the paper with this id, Anthology id or URL. Raises UsageError."""
        return self.records(filters).papers.with_ids([self.paper_id(reference)]).frame()

    def readings(self, paper_id: str) -> list[Reading]:
        """A paper's readings, newest first."""
        seqs = self.snapshot.lookup("readings", "paper_id", [paper_id])["seq"].to_pylist()
        readings = load_readings(self.snapshot, seqs)
        return [readings[seq] for seq in sorted(readings, reverse=True)]

    @property
    def failures(self) -> list[dict[str, str | None]]:
        """The files and readings that failed, but for those of readers that are set aside."""
        is_set_aside = self.standing.is_set_aside
        return [row for row in self.catalogue.failures if not is_set_aside(row["reader"] or "")]

    def papers_by_reader(self) -> dict[str, int]:
        """For each reader, the number of papers whose best record has an answer or term of its."""
        chosen = self.records(Filters()).chosen
        rows = self.snapshot.query(
            """
            SELECT reader, count(DISTINCT paper_id) FROM (
                SELECT paper_id, reader FROM heads WHERE value IS NOT NULL
                UNION ALL SELECT paper_id, unnest(readers) FROM lenders
            ) GROUP BY reader
            """,
            heads=chosen.heads,
            lenders=chosen.lenders,
        )
        return dict(zip(*rows.to_pydict().values(), strict=True))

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
        failed_papers = set(papers.having("status", "failed").column("paper_id"))
        failed_files = sum(
            bool(row["source"]) and row["paper_id"] not in failed_papers
            for row in self.catalogue.failures
        )
        statuses["failed"] += failed_files  # A script may ask only whether anything failed.
        return {
            "store": str(self.directory),
            "format": self.snapshot.manifest.format,
            "papers": len(papers),
            **{status: statuses[status] for status in STATUSES},
            "failed_files": failed_files,
            "excluded": len(papers.naming(EXCLUDED)),
            "missing": sum(
                row["fate"] == "missing" for row in lost_entries(self.catalogue, self.collections)
            ),
            "corrections": sum(entry.field not in (READER, EXCLUDED) for entry in self.log),
            "collections": [
                {**vars(collection), "papers": members[name]}
                for name, collection in self.collections.items()
            ],
            "readers": [
                row | {"set_aside": self.standing.is_set_aside(row["reader"])}
                for row in readers.to_pylist()
            ],
            "failures": self.failures,
        }
