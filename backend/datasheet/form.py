"""The datasheet's questions, and what an answer to one is."""

import re
import tomllib
from pathlib import Path
from typing import Literal, NamedTuple

from extraction.schema import Frozen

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
    """``ticked`` has the options' positions, from 1. Beside options, ``text`` elaborates."""

    text: str = ""
    ticked: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.ticked)


class Question(Frozen, extra="forbid"):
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
        """Its label without the request to describe."""
        return re.sub(r" \((?:please|enter) .*", "", self.label(position))

    def lines(self, answer: Answer) -> list[str]:
        """The ticked options, then the text."""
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
    return question.number + f" ({slot})" * bool(slot)
