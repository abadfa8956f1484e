"""The official form's validation. Nothing here stops a sheet from being saved."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from backend.datasheet.form import Answer, Question
from backend.datasheet.sheet import Sheet

Level = Literal["error", "warning"]


class Problem(NamedTuple):
    level: Level
    question: Question
    slot: str
    message: str


def problems(sheet: Sheet) -> list[Problem]:
    return [
        Problem(level, question, slot, message)
        for question, slot in sheet.places()
        for level, message in _faults(question, sheet.answer(question, slot))
    ]


def tally(found: list[Problem]) -> str:
    counts = {level: sum(p.level == level for p in found) for level in ("error", "warning")}
    return ", ".join(f"{n:,} {level}{'s' * (n != 1)}" for level, n in counts.items())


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
