"""The Pydantic model that a call's reply must fit, built from the questionnaire.

Ollama compiles it to a grammar, so it sticks to what that handles well: enums, required keys, and
short bounded strings and lists.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model

from extraction.agreement import STATISTICS
from extraction.schema import DETAILS, NO, STATED_PAIRS, YES, Detail, Question, Reading

_NAME = Annotated[str, Field(min_length=1, max_length=60)]
_MAX_ITEMS = {
    "metrics": 12,
    "judge_agreement": 12,
    "tasks": 3,
    "outputs": 2,
    "judge_methods": 3,
    "human_methods": 3,
    "human_agreement": 3,
}
_USUAL_MAX_ITEMS = 6
_MAX_CITED = 3
STATISTIC_FIELDS = ("human_agreement", "judge_agreement")
NOT_ASKED = (STATED_PAIRS, *(name for name, detail in DETAILS.items() if detail.common_to))


def most_items(field: str, drafted: int = 0) -> int:
    """The maximum length of a field's list in a reply.

    A verifier has room to keep all of the ``drafted`` items, and to add some.
    """
    return max(_MAX_ITEMS.get(field, _USUAL_MAX_ITEMS), drafted + 2 if drafted else 0)


def response_schema(
    questions: Sequence[Question], sentences: int, has_statistics: bool, draft: Reading | None
) -> type[BaseModel]:
    """The Pydantic model for a reply to these questions.

    Without ``has_statistics`` there is no room for values, which could only be invented.
    """
    number = Annotated[int, Field(ge=1, le=sentences)]
    left_out = NOT_ASKED if has_statistics else (*NOT_ASKED, *STATISTIC_FIELDS)
    drafted = Counter(
        term.field for answer in (draft.answers if draft else ()) for term in answer.terms
    )
    return _model("Answers", **{q.name: _answer(q, number, left_out, drafted) for q in questions})


def _answer(question: Question, number: Any, left_out: Sequence[str], drafted: Counter[str]) -> Any:
    cited = Annotated[list[number], Field(min_length=1, max_length=_MAX_CITED)]
    if not question.is_yes_no:
        return _model(question.name, answer=_one_of(question.choices), sentences=cited)
    details = {
        d.name: _detail(d, number, drafted[d.name])
        for d in question.details
        if d.name not in left_out
    }
    yes = _model(f"{question.name}_yes", answer=_one_of([YES]), sentences=cited, **details)
    return yes | _model(f"{question.name}_no", answer=_one_of([NO]))


def _detail(detail: Detail, number: Any, drafted: int) -> Any:
    item: Any
    if detail.name == "human_guideline":
        return number | None
    if detail.name in STATISTIC_FIELDS:
        fields: dict[str, Any] = {"statistic": _one_of(list(STATISTICS)), "value": float}
        if detail.kind == "agreement":
            fields |= dict.fromkeys(("criterion", "judge_model", "dataset"), _NAME | None)
            fields["level"] = _one_of(["output", "system"]) | None
        item = _model(detail.name, **fields, sentence=number)
    elif detail.kind == "number":
        item = _model(detail.name, value=Annotated[int, Field(ge=1, le=999_999)], sentence=number)
    elif detail.kind == "decimal":
        item = _model(detail.name, value=float, sentence=number)
    elif detail.choices:
        item = _model(detail.name, value=_one_of(detail.choices), sentence=number)
    else:
        item = _NAME  # Code finds the sentence that names it, which halves the reply.
    most = most_items(detail.name, drafted)
    return Annotated[list[item], Field(max_length=most)] if detail.is_list else item | None


def _model(title: str, /, **fields: Any) -> type[BaseModel]:
    required: dict[str, Any] = {name: (kind, ...) for name, kind in fields.items()}
    return create_model(title, **required)


def _one_of(values: Sequence[str]) -> Any:
    return Literal[tuple(values)]
