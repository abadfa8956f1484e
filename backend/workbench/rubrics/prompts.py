"""The prompt and the form of the answer for each question of a rubric."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from backend.workbench.calls import Call, chat, quoted
from backend.workbench.error_spans import MOST_ERRORS, Found
from backend.workbench.rubrics.rubric import Criterion, Rubric
from backend.workbench.rubrics.units import Unit, headings

WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
LONGEST_REASON = 300
_JUDGING = WORDS["judging"]


def form_of(criterion: Criterion) -> type[BaseModel]:
    """The schema that the server holds the answer to. The answer comes before its reason."""
    choices = tuple(map(int, criterion.choices) if criterion.scale else criterion.choices)
    one_of: Any = Literal[choices or ("error",)]
    if criterion.answer == "spans":
        errors: Any = list[create_model("Found", __base__=Found, type=(one_of, ...))]  # type: ignore[misc]
        return create_model("Errors", errors=(errors, Field(max_length=MOST_ERRORS)))
    reason: Any = {"reason": (str, Field(max_length=LONGEST_REASON))} if criterion.reason else {}
    return create_model("Answer", answer=(one_of, ...), **reason)


def context_lines(rubric: Rubric, context: Mapping[str, str]) -> list[str]:
    return [quoted(headings(rubric)[column], text) for column, text in context.items() if text]


def call_for(
    rubric: Rubric, unit: Unit, criterion: Criterion, form: type[BaseModel], is_swapped: bool
) -> Call:
    """The call that asks one question.

    What most calls share comes first, since a server reads a repeated opening only once: the
    options of a rubric's only criterion, and otherwise the texts.
    """
    opening, closing = [_JUDGING["role"], rubric.instructions], [criterion.question]
    (opening if len(rubric.criteria) == 1 else closing).append(criterion.options)
    if criterion.answer == "spans":
        opening.append(_JUDGING["spans"])
    elif criterion.reason:
        closing.append(f"{_JUDGING['answer_with_reason']} {criterion.reason}")
    else:
        closing.append(_JUDGING["answer"])
    lines = [*context_lines(rubric, unit.context), *_output_lines(rubric, unit, is_swapped), ""]
    return Call(chat("\n\n".join(filter(None, opening)), [*lines, *filter(None, closing)]), form)


def _output_lines(rubric: Rubric, unit: Unit, is_swapped: bool) -> Iterator[str]:
    heading = headings(rubric).get("output", "Output")
    if unit.kind == "pair":
        outputs = unit.outputs[::-1] if is_swapped else unit.outputs
        for place, output in zip(("first", "second"), outputs, strict=True):
            yield quoted(f"{_JUDGING[place]} {heading.lower()}", output)
    elif unit.outputs[0]:
        yield quoted(heading, unit.outputs[0])
    if unit.sentence:
        yield quoted(_JUDGING["sentence"], unit.sentence)
