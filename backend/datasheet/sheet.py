"""The datasheet's questions, one sheet's answers to them, and the official form's rules."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from extraction.errors import UsageError
from extraction.schema import Frozen
from extraction.terms.qcet import qcet_labels

OFFICIAL_FORM = "https://nlp-heds.github.io"
CREDIT = "HEDS 3.0, the Human Evaluation Datasheet, is by Anya Belz and Craig Thomson."
# Outside Section 4, where the slot is a criterion's name.
NO_SLOT = ""
# Files keep these values as they are. The HEDS paper explains the second.
_MISWORDED = {
    "pregistration is not": "preregistration is",
    "Evaluators can ask questions during": "Evaluators can ask questions before",
}


class Answer(NamedTuple):
    """An answer to one question: text, ticked options or both.

    ``ticked`` has the options' positions, from 1. Beside options, ``text`` gives the details.
    """

    text: str = ""
    ticked: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.ticked)


class Question(Frozen, extra="forbid"):
    """One question of the datasheet, with its options."""

    number: str
    key: str
    kind: Literal["text", "integer", "radio", "checkbox"]
    prompt: str
    help: str = ""
    options: tuple[str, ...] = ()
    needs_text: tuple[int, ...] = ()
    exclusive: tuple[int, ...] = ()

    @property
    def section(self) -> str:
        return self.number[0]

    @property
    def is_per_criterion(self) -> bool:
        return self.section == "4"

    @property
    def positions(self) -> range:
        return range(1, len(self.options) + 1)

    @property
    def text_key(self) -> str:
        return f"{self.key}-other_text" if self.options else self.key

    def option_key(self, position: int) -> str:
        return f"{self.key}-{position}"

    def label(self, position: int) -> str:
        """An option as people read it."""
        value = self.options[position - 1]
        for written, meant in _MISWORDED.items():
            value = value.replace(written, meant)
        return re.sub(r"^\d+\. |</?u>|\.$", "", value)

    def choice(self, position: int) -> str:
        """An option's label without its request, such as "(please describe)"."""
        return re.sub(r" \((?:please|enter) .*", "", self.label(position))

    def lines(self, answer: Answer) -> list[str]:
        """An answer as lines: the ticked options, then the text."""
        return [*map(self.choice, answer.ticked), *filter(None, [answer.text.strip()])]


def _load() -> tuple[dict[str, str], dict[str, Question]]:
    form = tomllib.loads(Path(__file__).with_name("form.toml").read_text(encoding="utf-8"))
    questions: dict[str, Question] = {}
    for fields in form["questions"]:
        if source := fields.pop("options_of", None):
            fields["options"] = questions[source].options
        questions[fields["number"]] = Question(**fields)
    return form["headings"], questions


HEADINGS, QUESTIONS = _load()
SECTIONS = {number: title for number, title in HEADINGS.items() if "." not in number}
PER_CRITERION = [question for question in QUESTIONS.values() if question.is_per_criterion]


def questions_of(section: str) -> list[Question]:
    return [question for question in QUESTIONS.values() if question.section == section]


def place(question: Question, slot: str) -> str:
    return f"{question.number} ({slot})" if slot else question.number


CRITERIA_KEY = "heds-criteria-criterion"
MAX_CRITERIA = 100
MAX_NAME = 200
MAX_ANSWER = 100_000
Entry = dict[str, Any]

Level = Literal["error", "warning"]

STANDARD_NAME = QUESTIONS["4.3.1.2"]
# The letters of an id, such as QOG-w-3, in the order of each question's options.
_FRAMES = "OIE"
_TYPES = "CGF"
_ASPECTS = "fcw"
_QCET_ID = re.compile(r"Q[OITE][CGF]-[fcw]-\d+(?:\.\d+)*")


@dataclass
class Sheet:
    """One datasheet's answers, in the official form's JSON layout.

    ``entries`` may be sparse, and may hold keys and slots that the form does not have.
    """

    entries: dict[str, Any] = field(default_factory=dict)

    @property
    def criteria(self) -> list[str]:
        """The names of the sheet's criteria.

        A deleted criterion may have left answers behind, so only this list counts.
        """
        return [name for name in self.part(CRITERIA_KEY, "control") if name]

    def part(self, key: str, name: str = "data") -> dict[str, Any]:
        found: dict[str, Any] = self.entries.get(key, {}).get(name) or {}
        return found

    def places(self) -> Iterator[tuple[Question, str]]:
        """Each question with its slot, in the order of the form."""
        for section in SECTIONS:
            questions = questions_of(section)
            for slot in self.criteria if questions[0].is_per_criterion else [NO_SLOT]:
                yield from ((question, slot) for question in questions)

    def answer(self, question: Question, slot: str = NO_SLOT) -> Answer:
        text = self.part(question.text_key).get(slot)
        ticked = (n for n in question.positions if self.part(question.option_key(n)).get(slot))
        return Answer("" if text is None else str(text), tuple(ticked))

    def set(self, question: Question, slot: str, answer: Answer) -> None:
        if len(answer.text) > MAX_ANSWER:
            raise UsageError(f"an answer is over the limit of {MAX_ANSWER:,} characters")
        for position, value in enumerate(question.options, 1):
            entry = self._entry(question.option_key(position), question.number, "text")
            entry["data"][slot] = position in answer.ticked
            entry["text"][slot] = value if position in answer.ticked else ""
        number = None if question.options else question.number
        self._entry(question.text_key, number)["data"][slot] = answer.text

    def _entry(self, key: str, number: str | None, *more: str) -> Entry:
        entry: Entry = self.entries.setdefault(key, {})
        for name in ("data", "control", *more):
            entry[name] = entry.get(name) or {}
        entry.setdefault("number", number)
        return entry

    def complete(self) -> None:
        """Add every entry that an export of the official form has."""
        for question in QUESTIONS.values():
            if question is PER_CRITERION[0] and CRITERIA_KEY not in self.entries:
                self._entry(CRITERIA_KEY, "", "text")["data"][NO_SLOT] = ""
            for slot in (question.is_per_criterion and self.criteria) or [NO_SLOT]:
                self.set(question, slot, self.answer(question, slot))

    def add_criterion(self, name: str) -> str:
        """Adds a criterion and returns its name as stored.

        Any answers left behind under that name come back.
        """
        name = self._new_name(name)
        if len(self.criteria) >= MAX_CRITERIA:
            raise UsageError(f"a sheet holds at most {MAX_CRITERIA} criteria")
        if not self.criteria:
            self._forget(NO_SLOT, only_blank=True)
        self._list([*self.criteria, name], name)
        return name

    def copy_criterion(self, old: str, new: str) -> str:
        self.require(old)
        new = self.add_criterion(new)
        self._copy(old, new)
        return new

    def rename_criterion(self, old: str, new: str) -> str:
        self.require(old)
        new = self._new_name(new, old)
        if new != old:
            self._copy(old, new)
            self._forget(old)
            self._list([new if name == old else name for name in self.criteria], new)
        return new

    def delete_criterion(self, name: str) -> None:
        self.require(name)
        self._forget(name)
        rest = [other for other in self.criteria if other != name]
        self._list(rest, rest[0] if rest else NO_SLOT)

    def restore_criterion(self, name: str, earlier: "Sheet") -> None:
        """Brings a deleted criterion back, with its answers in an earlier state of the sheet."""
        slot = self.add_criterion(name)
        for question in PER_CRITERION:
            self.set(question, slot, earlier.answer(question, name))

    def require(self, slot: str) -> None:
        if slot and slot not in self.criteria:
            raise UsageError(f"the sheet has no criterion “{slot}”")

    def _new_name(self, name: str, replaced: str = "") -> str:
        name = checked_name(name, "a criterion")
        if name.casefold() in (other.casefold() for other in self.criteria if other != replaced):
            raise UsageError(f"the sheet already has a criterion “{name}”")
        return name

    def _list(self, names: list[str], shown: str) -> None:
        entry = self._entry(CRITERIA_KEY, "", "text")
        entry["control"] = {name: name == shown for name in names}
        entry["data"] = {shown: shown}

    def _slotted(self) -> Iterator[dict[str, Any]]:
        """The dictionaries of Section 4 that are keyed by criterion, even under unknown keys."""
        for key, entry in self.entries.items():
            if key.startswith(f"{CRITERIA_KEY}-") and isinstance(entry, dict):
                parts = (entry.get(name) for name in ("data", "text"))
                yield from (part for part in parts if isinstance(part, dict))

    def _copy(self, old: str, new: str) -> None:
        self._forget(new)
        for part in self._slotted():
            if old in part:
                part[new] = part[old]

    def _forget(self, slot: str, only_blank: bool = False) -> None:
        for part in self._slotted():
            if not (only_blank and part.get(slot)):
                part.pop(slot, None)


def checked_name(name: str, what: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise UsageError(f"{what} needs a name of 1 to {MAX_NAME} printable characters")
    return name


class Problem(NamedTuple):
    """A problem with one answer, and how serious it is."""

    level: Level
    question: Question
    slot: str
    message: str

    def __repr__(self) -> str:
        place = f"{self.question.number} ({self.slot})" if self.slot else self.question.number
        return f"<Problem at {place}, {self.level}: {self.message}>"


def find_problems(sheet: Sheet) -> list[Problem]:
    return [
        Problem(level, question, slot, message)
        for question, slot in sheet.places()
        for level, message in _faults(question, sheet.answer(question, slot))
    ]


def count_problems(found: list[Problem]) -> str:
    counts = {level: sum(p.level == level for p in found) for level in ("error", "warning")}
    return ", ".join(f"{n:,} {level}{'' if n == 1 else 's'}" for level, n in counts.items())


def _faults(question: Question, answer: Answer) -> Iterator[tuple[Level, str]]:
    text = answer.text.strip()
    if not (answer.ticked if question.options else text):
        yield "warning", "No option is ticked." if question.options else "Not answered."
    elif question.kind == "integer" and not re.fullmatch(r"[0-9]+|N/A", text):
        yield "error", "Write a whole number in digits, or N/A."
    if not text and (bare := [n for n in answer.ticked if n in question.needs_text]):
        yield "warning", f"“{question.choice(bare[0])}” needs details."
    alone = [n for n in answer.ticked if n in question.exclusive or question.kind == "radio"]
    if alone and len(answer.ticked) > 1:
        yield "error", f"“{question.choice(alone[0])}” cannot go with another option."


def qcet_criteria() -> dict[str, str]:
    """Each criterion's standard name, by id."""
    return {
        node: f"{name} ({node})" for node, name in qcet_labels().items() if _QCET_ID.match(node)
    }


def qcet_answers(node: str) -> dict[Question, Answer]:
    frame = Answer("Relative to target outputs, for which the form has no option.")
    if node[1] in _FRAMES:
        frame = Answer(ticked=(_FRAMES.index(node[1]) + 1,))
    return {
        QUESTIONS["4.1.1"]: Answer(ticked=(_TYPES.index(node[2]) + 1,)),
        QUESTIONS["4.1.2"]: Answer(ticked=(_ASPECTS.index(node[4]) + 1,)),
        QUESTIONS["4.1.3"]: frame,
        STANDARD_NAME: Answer(qcet_criteria()[node]),
    }


def choose_qcet(sheet: Sheet, slot: str, node: str) -> None:
    """Fills in a criterion's answers from a QCET node, keeping details that the user wrote."""
    sheet.require(slot)
    ours = qcet_answers(before) if (before := chosen_qcet(sheet, slot)) else {}
    for question, answer in qcet_answers(node).items():
        text = sheet.answer(question, slot).text
        is_theirs = question.options and text.strip() and text != ours.get(question, Answer()).text
        sheet.set(question, slot, answer._replace(text=text) if is_theirs else answer)


def chosen_qcet(sheet: Sheet, slot: str) -> str | None:
    found = _QCET_ID.search(sheet.answer(STANDARD_NAME, slot).text)
    return found[0] if found and found[0] in qcet_labels() else None
