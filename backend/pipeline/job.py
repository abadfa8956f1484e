"""What a run is asked to do, and what it reports."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from backend.records.catalogue import Collection
from backend.records.filters import Filters
from extraction.questionnaire import CustomQuestion, Questionnaire
from extraction.readers.model.reader import Context
from extraction.schema import QUESTIONS


@dataclass(frozen=True)
class Job:
    """With no ``sources``, the job is the stored papers that have text and pass ``filters``."""

    sources: tuple[str, ...] = ()
    metadata: tuple[Path, ...] = ()
    destination: Collection | None = None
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
        """It never stands in for a model: it runs alone, first, or for what no model is asked."""
        is_needed = self.filters.task or not self.questions
        return self.only_uncertain or not self.models or bool(self.sources and is_needed)

    @property
    def uses_models(self) -> bool:
        return bool(self.models or self.verifier)

    @property
    def questionnaire(self) -> Questionnaire:
        return Questionnaire(self.custom)

    @property
    def custom_questions(self) -> list[str]:
        """Each gets a reading of its own, so that adding one asks no other again."""
        return list(self.questionnaire.own.values())


class Failure(NamedTuple):
    source: str
    reason: str
    is_new: bool = True


@dataclass
class Summary:
    """Sets of paper ids. ``worked`` are those on which this run did anything."""

    papers: set[str] = field(default_factory=set)
    worked: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)
    failures: list[Failure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    prompt_tokens: int = 0
    output_tokens: int = 0

    def fail(self, paper_id: str, failure: Failure) -> None:
        self.papers.add(paper_id)
        self.failed.add(paper_id)
        self.failures.append(failure)

    def tally(self) -> str:
        read, unchanged = self.worked - self.failed, self.papers - self.worked - self.failed
        return f"{len(read):,} read, {len(unchanged):,} already done, {len(self.failed):,} failed"


class Progress(Protocol):
    def start(self, label: str, total: int) -> None:
        """Turn to this step. If it has been started before, ``total`` adds to it."""

    def advance(self, steps: int) -> None:
        """Called once that many more papers are safely stored."""
