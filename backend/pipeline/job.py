"""What a run is asked to do, and what it reports."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from backend.records.catalogue import Collection
from backend.records.filters import Filters
from extraction.questionnaire import CustomQuestion, Questionnaire
from extraction.readers.base import Context, ReaderOptions
from extraction.readers.ensemble import uncertain_questions
from extraction.schema import QUESTIONS, Reading


@dataclass(frozen=True)
class Job:
    """The options of a run. With no ``sources``, it reads the stored papers of ``filters``."""

    sources: tuple[str, ...] = ()
    metadata: tuple[Path, ...] = ()
    destination: Collection | None = None
    # False for papers that are stored already, and only get their text.
    joins_collection: bool = True
    filters: Filters = field(default_factory=Filters)
    limit: int | None = None
    seed: int = 0
    models: tuple[str, ...] = ()
    verifier: str | None = None
    hosts: tuple[str, ...] = ()
    context: Context = "evidence"
    questions: tuple[str, ...] = tuple(QUESTIONS)
    custom: tuple[CustomQuestion, ...] = ()
    only_uncertain: bool = False
    workers: int | None = None
    retry_failed: bool = False
    short: bool = False
    findings: bool = False
    grobid: str | None = None
    scheduler: str | None = None

    @property
    def uses_builtin(self) -> bool:
        """Whether the builtin reader runs first. It never stands in for a model that fails."""
        is_needed = self.filters.task or not self.questions
        return self.only_uncertain or not self.models or bool(self.sources and is_needed)

    @property
    def uses_models(self) -> bool:
        return bool(self.models or self.verifier)

    @property
    def questionnaire(self) -> Questionnaire:
        return Questionnaire(self.custom)

    @property
    def reader_options(self) -> ReaderOptions:
        return ReaderOptions(self.hosts, self.context, self.questionnaire)

    def rounds(self, builtin: Reading | None) -> list[tuple[str, ...]]:
        """The groups of questions that a paper is asked, each of which gets a reading of its own.

        The standard ones come first, and may be none. Each of the user's is a group, so that adding
        one asks no other again. ``only_uncertain`` needs the paper's ``builtin`` reading.
        """
        standard = self.questions
        if self.only_uncertain and builtin:
            standard = uncertain_questions(builtin, standard)
        return [standard, *((name,) for name in self.questionnaire.own.values())]


class Failure(NamedTuple):
    """A file or paper that failed, in this run or an earlier one."""

    source: str
    reason: str
    is_new: bool = True


@dataclass(repr=False)
class Summary:
    """What a run did. ``worked`` are the papers that it did any work on. A failed file is none."""

    papers: set[str] = field(default_factory=set)
    worked: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)
    failed_files: set[str] = field(default_factory=set)
    failures: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    prompt_tokens: int = 0
    output_tokens: int = 0

    def __repr__(self) -> str:
        return f"<Summary: {self.tally()}>"

    def fail(self, paper_id: str, failure: Failure) -> None:
        self.papers.add(paper_id)
        self.failed.add(paper_id)
        self.failures.append(failure)

    def fail_file(self, failure: Failure) -> None:
        self.failed_files.add(failure.source)
        self.failures.append(failure)

    def tally(self) -> str:
        read, unchanged = self.worked - self.failed, self.papers - self.worked - self.failed
        failed = len(self.failed) + len(self.failed_files)
        return f"{len(read):,} read, {len(unchanged):,} already done, {failed:,} failed"


class Progress(Protocol):
    """Receives the progress of slow work, to show it."""

    def start(self, label: str, total: int) -> None:
        """Turn to this step. If it has been started before, ``total`` adds to it."""

    def advance(self, steps: int) -> None:
        """Called once that many more papers are safely stored."""


class NoProgress:
    """A Progress that shows nothing."""

    def start(self, label: str, total: int) -> None:
        pass

    def advance(self, steps: int) -> None:
        pass
