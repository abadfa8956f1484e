"""The standard questions together with a user's own."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from extraction.errors import UsageError
from extraction.schema import CUSTOM, NO, QUESTIONS, YES, Detail, Frozen, Question
from extraction.toml_text import parse_toml

NOT_STATED = "not stated"
MAX_QUESTIONS = 50
_STATED = "_stated"
_TYPES = {"yesno": "yes/no", "bool": "yes/no", "boolean": "yes/no"}
_Word = Annotated[str, Field(min_length=1, max_length=60)]


class CustomQuestion(Frozen, extra="forbid", str_strip_whitespace=True):
    """A user's own question, as one TOML table of a questions file defines it."""

    name: str
    type: Literal["yes/no", "choice", "number", "list"] = "yes/no"
    question: str = Field(min_length=1, max_length=500)
    choices: tuple[_Word, ...] = Field((), max_length=20)
    keywords: tuple[_Word, ...] = Field((), max_length=50)

    @field_validator("type", mode="before")
    @classmethod
    def _usual_name(cls, written: object) -> object:
        plain = re.sub("[^a-z]", "", str(written).lower())
        return _TYPES.get(plain, plain)

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not re.fullmatch(r"[a-z][a-z\d_]{0,39}", self.name) or self.name.endswith(_STATED):
            raise ValueError(
                f"a name is up to 40 small letters, digits and _, not ending in {_STATED}"
            )
        distinct = {choice.casefold() for choice in self.choices} - {"unknown"}
        if len(distinct) != len(self.choices) or (len(distinct) > 1) != (self.type == "choice"):
            raise ValueError(
                "a choice, and nothing else, takes two or more different choices, not 'unknown'"
            )
        return self

    def as_question(self) -> Question:
        """This as a Question of the schema.

        A number or list becomes the one detail of a question on whether the paper states it.
        """
        field, label = CUSTOM + self.name, self.name.replace("_", " ").capitalize()
        common = {
            "label": label,
            "text": " ".join(self.question.split()),
            "keywords": self.keywords,
        }
        if self.type in ("yes/no", "choice"):
            choices = (*dict.fromkeys([*self.choices, NOT_STATED]),) if self.choices else (YES, NO)
            return Question.model_validate({"name": field, "choices": choices, **common})
        is_list = self.type == "list"
        detail = Detail(
            name=field, label=label, kind="name" if is_list else "decimal", is_list=is_list
        )
        return Question.model_validate({"name": field + _STATED, "details": [detail], **common})


class Questionnaire:
    """The standard questions and a user's own, with their details.

    ``own`` maps the field of each of the user's questions to its question's name.
    """

    def __init__(self, custom: Iterable[CustomQuestion] = ()) -> None:
        self.custom = {question.name: question for question in custom}
        added = [question.as_question() for question in self.custom.values()]
        self.own = {CUSTOM + name: q.name for name, q in zip(self.custom, added, strict=True)}
        self.questions = QUESTIONS | {question.name: question for question in added}
        self.details = {d.name: d for question in self.questions.values() for d in question.details}
        self.question_of = {
            name: question.name
            for question in self.questions.values()
            for name in (question.name, *(detail.name for detail in question.details))
        }

    def is_list(self, field: str) -> bool:
        return field in self.details and self.details[field].is_list

    def is_yes_no(self, field: str) -> bool:
        return field in self.questions and self.questions[field].is_yes_no

    def choices(self, field: str) -> tuple[str, ...]:
        owner = self.questions.get(field) or self.details.get(field)
        return owner.choices if owner else ()

    def extended(self, more: Iterable[CustomQuestion]) -> "Questionnaire":
        """A questionnaire with these questions added or updated.

        Raises UsageError for a change that stored answers would not fit.
        """
        merged = dict(self.custom)
        for new in more:
            old = merged.get(new.name, new)
            if old.type != new.type or not set(old.choices) <= set(new.choices):
                raise UsageError(
                    f"the store has {new.name} with another type or other choices; give the new"
                    " question a new name"
                )
            merged[new.name] = new
        if len(merged) > MAX_QUESTIONS:
            raise UsageError(f"a store takes at most {MAX_QUESTIONS} questions of your own")
        return Questionnaire(merged.values())


STANDARD = Questionnaire()


def parse_questions(text: str, origin: object) -> list[CustomQuestion]:
    """Parses a TOML questions file. Raises UsageError, naming the question and the key."""
    tables = parse_toml(text, origin)
    if not tables or not all(isinstance(table, dict) for table in tables.values()):
        raise UsageError(f'{origin} must hold tables such as [significance] with question = "..."')
    return [make_question(name, table, origin) for name, table in tables.items()]


def make_question(name: str, table: Mapping[str, Any], origin: object) -> CustomQuestion:
    """The question that one table of a questions file defines. Raises UsageError."""
    try:
        return CustomQuestion(**{**table, "name": name.lower().removeprefix(CUSTOM)})
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f", {part}" for part in first["loc"][:1])
        reason = first["msg"].removeprefix("Value error, ")
        raise UsageError(f"{origin}, [{name}]{place}: {reason}") from error
