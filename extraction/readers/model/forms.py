"""The Pydantic model that a call's reply must fit, built from the questionnaire.

Ollama compiles it to a grammar, so it sticks to what that handles well: enums, required keys, and
short bounded strings and lists.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model

from extraction.agreement import STATISTICS
from extraction.schema import NO, QUESTIONS, YES, Detail, Question

_NAME = Annotated[str, Field(min_length=1, max_length=60)]
_MAX_ITEMS = {"metrics": 12, "judge_agreement": 12, "tasks": 3, "outputs": 2}
_USUAL_MAX_ITEMS = 6
# Worked out in code from the two lists of criteria.
_DERIVED = ("shared_criteria",)


def form(questions: Sequence[str], sentences: int) -> type[BaseModel]:
    return _form(tuple(questions), sentences)


@lru_cache(maxsize=256)
def _form(questions: tuple[str, ...], sentences: int) -> type[BaseModel]:
    number = Annotated[int, Field(ge=1, le=sentences)]
    return _model("Answers", **{name: _answer(QUESTIONS[name], number) for name in questions})


def _answer(question: Question, number: Any) -> Any:
    if not question.is_yes_no:
        return _model(question.name, answer=_one_of(question.choices), sentence=number)
    details = {d.name: _detail(d, number) for d in question.details if d.name not in _DERIVED}
    yes = _model(f"{question.name}_yes", answer=_one_of([YES]), sentence=number, **details)
    return yes | _model(f"{question.name}_no", answer=_one_of([NO]))


def _detail(detail: Detail, number: Any) -> Any:
    fields: dict[str, Any]
    if detail.name == "human_guideline":
        return _model(detail.name, sentence=number) | None
    if detail.name in ("human_agreement", "judge_agreement"):
        fields = {"statistic": _one_of(list(STATISTICS)), "value": float}
        if detail.kind == "agreement":
            fields |= dict.fromkeys(("criterion", "judge_model", "dataset"), _NAME | None)
            fields["level"] = _one_of(["output", "system"]) | None
    elif detail.kind == "number":
        fields = {"value": Annotated[int, Field(ge=1, le=999_999)]}
    elif detail.choices:
        fields = {"value": _one_of(detail.choices)}
    else:
        fields = {"name": _NAME}
    item: Any = _model(detail.name, **fields, sentence=number)
    most = _MAX_ITEMS.get(detail.name, _USUAL_MAX_ITEMS)
    return Annotated[list[item], Field(max_length=most)] if detail.is_list else item | None


def _model(title: str, /, **fields: Any) -> type[BaseModel]:
    required: dict[str, Any] = {name: (kind, ...) for name, kind in fields.items()}
    return create_model(title, **required)


def _one_of(values: Sequence[str]) -> Any:
    return Literal[tuple(values)]
