"""The Human Evaluation Datasheet, HEDS 3.0: filling one in, checking, writing and comparing."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from backend.checks.report import Report
from backend.datasheet import comparison, files, from_rubric, sheet, suggestions
from backend.datasheet.documents import DOCUMENTS as FORMATS
from backend.datasheet.files import MAX_BYTES, Loaded
from backend.datasheet.sheet import (
    CREDIT,
    HEADINGS,
    MAX_ANSWER,
    MAX_NAME,
    NO_SLOT,
    OFFICIAL_FORM,
    QUESTIONS,
    SECTIONS,
    Answer,
    Problem,
    Question,
    Sheet,
    count_problems,
    place,
    qcet_criteria,
    questions_of,
)
from backend.datasheet.storage import Deleted, SheetStorage
from backend.datasheet.suggestions import Suggestion
from backend.exchange.markup import UNSET
from backend.sources.upload import File
from evalatlas import rubrics
from evalatlas.files import FileLike, as_path, as_tuple
from evalatlas.reading import read
from evalatlas.rubrics import RubricLike
from extraction.errors import UsageError
from extraction.schema import Reading

__all__ = [
    "CREDIT",
    "FORMATS",
    "HEADINGS",
    "MAX_ANSWER",
    "MAX_BYTES",
    "MAX_NAME",
    "NO_SLOT",
    "OFFICIAL_FORM",
    "QUESTIONS",
    "SECTIONS",
    "Answer",
    "Comparison",
    "Datasheet",
    "Datasheets",
    "Deleted",
    "Problem",
    "Question",
    "Suggestion",
    "compare",
    "count_problems",
    "load",
    "new",
    "place",
    "qcet_criteria",
    "questions_of",
]


@dataclass(repr=False)
class Datasheet(Sheet):
    """One sheet. A slot is the criterion that an answer of Section 4 is about.

    ``notes`` say what could not be carried over from its file.
    """

    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        places = list(self.places())
        answered = sum(bool(self.answer(*where)) for where in places)
        return (
            f"<Datasheet: {answered} of {len(places)} answered, {len(self.suggestions)} suggested,"
            f" {count_problems(self.problems())}>"
        )

    def fill(
        self, number: str, text: str = "", ticked: Sequence[int] = (), criterion: str = NO_SLOT
    ) -> None:
        """Answers the question with this number. ``ticked`` are its options' places, from 1."""
        if number not in QUESTIONS:
            raise UsageError(f"the datasheet has no question {number!r}")
        question = QUESTIONS[number]
        if question.is_per_criterion != bool(criterion):
            raise UsageError("a question of Section 4, and no other, takes a criterion")
        if wrong := [position for position in ticked if position not in question.positions]:
            raise UsageError(f"question {number} has no option {wrong[0]}")
        self.require(criterion)
        self.set(question, criterion, Answer(text, tuple(sorted(ticked))))

    def problems(self) -> list[Problem]:
        """The errors and warnings that the official form would show."""
        return sheet.find_problems(self)

    def render(self, file_format: str = "json") -> str:
        """The sheet as the official form's JSON, as a LaTeX appendix or as Markdown."""
        if file_format not in FORMATS:
            raise UsageError(f"the formats are {', '.join(FORMATS)}; not {file_format!r}")
        return FORMATS[file_format].write(self)

    def missing_in_latex(self) -> list[str]:
        """The codes, such as [U+4E2D], that stand for characters which plain LaTeX lacks."""
        return UNSET.findall(self.render("latex"))

    # Criteria

    def rename_criterion(self, old: str, new: str) -> str:
        suggestions.follow(self, old, self._new_name(new, old))
        return super().rename_criterion(old, new)

    def delete_criterion(self, name: str) -> None:
        suggestions.follow(self, name, None)
        super().delete_criterion(name)

    def qcet_match(self, criterion: str) -> str | None:
        """The id of the criterion's match in the QCET taxonomy."""
        return sheet.chosen_qcet(self, criterion)

    def match_qcet(self, criterion: str, node: str) -> None:
        """Answers the questions that follow from a match in the QCET taxonomy."""
        sheet.choose_qcet(self, criterion, node)

    # Suggestions

    @property
    def suggestions(self) -> list[Suggestion]:
        """The answers that were found in a paper, and are neither accepted nor dismissed."""
        return suggestions.pending(self)

    def slot_of(self, suggestion: Suggestion) -> str:
        """The sheet's own name for a suggestion's criterion, if it has one."""
        return suggestions.slot_for(self, suggestion.slot)

    def accept(self, *wanted: Suggestion | str, replace: bool = False) -> int:
        """Takes these suggestions, or those for these question or section numbers, as answers.

        With none, it takes those for unanswered questions. Your own text and ticks stay, and one
        that ``conflicts`` with them needs ``replace``. Returns how many it took.
        """
        chosen = [] if wanted else suggestions.unanswered(self)
        for item in wanted:
            if not isinstance(item, str):
                chosen.append(item)
            elif found := [s for s in self.suggestions if f"{s.number}.".startswith(f"{item}.")]:
                chosen += found
            else:
                raise UsageError(f"the sheet has no suggestion for {item}")
        return len(suggestions.accept(self, dict.fromkeys(chosen), replace))

    def conflicts(self, suggestion: Suggestion) -> bool:
        """Whether its question takes one option or number, and you have given another."""
        return suggestions.conflicts(self, suggestion)

    def dismiss(self, unwanted: Iterable[Suggestion]) -> None:
        suggestions.dismiss(self, unwanted)


def new(
    paper: FileLike | Reading | Report | None = None,
    criteria: Iterable[str] = (),
    rubric: RubricLike | None = None,
) -> Datasheet:
    """A new sheet. Answers are suggested from a ``paper``, and filled in from a ``rubric``."""
    datasheet = Datasheet()
    if rubric is not None:
        from_rubric.prefill(datasheet, rubrics.load(rubric))
    for name in as_tuple(criteria):
        datasheet.add_criterion(name)
    if paper is not None:
        if isinstance(paper, Report):
            paper = paper.draft.reading
        found = suggestions.suggest(paper if isinstance(paper, Reading) else read(paper))
        suggestions.keep(datasheet, found)
        if not found:
            datasheet.notes.append("No answer was found in the paper.")
    return datasheet


def load(file: FileLike) -> Datasheet:
    """The sheet in a JSON file of the official form, version 3.0 or the one before."""
    if isinstance(file, File):
        return _datasheet(files.parse_sheet(file.content, file.name))
    return _datasheet(files.read_sheet(as_path(file)))


def _datasheet(loaded: Loaded) -> Datasheet:
    return Datasheet(loaded.sheet.entries, loaded.notes)


@dataclass(frozen=True, repr=False)
class Comparison:
    """Two sheets side by side. ``table`` has a row for each question."""

    table: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Comparison: {self.summary}>"

    @property
    def differences(self) -> pd.DataFrame:
        return comparison.differing(self.table)

    @property
    def summary(self) -> str:
        return comparison.summary(self.table)

    @staticmethod
    def heading(row: pd.Series) -> str:
        """The words that name a row's question."""
        return comparison.heading(row)


def compare(a: Datasheet, b: Datasheet) -> Comparison:
    return Comparison(comparison.compare(a, b))


class Datasheets:
    """The sheets that a store keeps, by name."""

    def __init__(self, store: Path) -> None:
        self._storage = SheetStorage(store)

    def __repr__(self) -> str:
        return f"<Datasheets: {', '.join(self.names()) or 'none'}>"

    def names(self) -> list[str]:
        """The sheets' names, newest first."""
        return self._storage.names()

    def get(self, name: str) -> Datasheet:
        """A copy of a sheet. Change the stored one with ``editing``."""
        return _datasheet(self._storage.get(name))

    def add(self, name: str, datasheet: Datasheet) -> str:
        """Stores a sheet and replaces none. Returns its name, with a number if that was taken."""
        return self._storage.add(name, Loaded(datasheet, datasheet.notes))

    @contextmanager
    def editing(self, name: str) -> Iterator[Datasheet]:
        """The stored sheet, which is saved as the block leaves it, unless the block raises."""
        with self._storage.editing(name) as loaded:
            yield _datasheet(loaded)

    def rename(self, old: str, new: str) -> str:
        return self._storage.rename(old, new)

    def delete(self, name: str, criterion: str | None = None) -> None:
        """Moves a sheet, or one of its criteria, to the trash, which keeps the last 20."""
        self._storage.delete(name, criterion)

    def deleted(self) -> list[Deleted]:
        """What the trash holds, newest first."""
        return self._storage.deleted()

    def restore(self, deleted: Deleted) -> str:
        """Takes something out of the trash, and returns the name of its sheet."""
        return self._storage.restore(deleted)
