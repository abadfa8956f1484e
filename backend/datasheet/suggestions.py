"""Proposed answers. They travel in the sheet under a key of ours until they are accepted."""

from collections.abc import Iterable

from pydantic import TypeAdapter, ValidationError, model_validator

from backend.datasheet.form import NO_SLOT, QUESTIONS, Answer, Question
from backend.datasheet.sheet import Sheet, checked_name
from extraction.errors import UsageError
from extraction.schema import Evidence, Frozen

KEY = "evalatlas-suggestions"


class Suggestion(Frozen):
    number: str
    slot: str = NO_SLOT
    text: str = ""
    ticked: tuple[int, ...] = ()
    evidence: tuple[Evidence, ...]

    @model_validator(mode="after")
    def _fits_the_form(self) -> "Suggestion":
        question = QUESTIONS.get(self.number)
        if (
            not question
            or question.is_per_criterion != bool(self.slot)
            or not set(self.ticked) <= set(question.positions)
        ):
            raise ValueError("the form has no such place")
        return self

    @property
    def question(self) -> Question:
        return QUESTIONS[self.number]

    @property
    def answer(self) -> Answer:
        return Answer(self.text, self.ticked)

    def describe(self) -> str:
        return "; ".join(self.question.lines(self.answer))


_LIST = TypeAdapter(list[Suggestion])


def pending(sheet: Sheet) -> list[Suggestion]:
    try:
        return _LIST.validate_json(str(sheet.part(KEY).get(NO_SLOT) or "[]"))
    except ValidationError as error:
        raise UsageError(f"its entry {KEY} is damaged; remove that") from error


def keep(sheet: Sheet, suggestions: Iterable[Suggestion]) -> None:
    """As one text answer, the shape that the official form carries along untouched."""
    if kept := list(suggestions):
        text = _LIST.dump_json(kept, exclude_defaults=True).decode()
        sheet.entries[KEY] = {"data": {NO_SLOT: text}, "control": {}}
    else:
        sheet.entries.pop(KEY, None)


def dismiss(sheet: Sheet, unwanted: Iterable[Suggestion]) -> None:
    gone = set(unwanted)
    keep(sheet, (suggestion for suggestion in pending(sheet) if suggestion not in gone))


def accept(sheet: Sheet, wanted: Iterable[Suggestion]) -> None:
    """Each replaces its question's answer, and adds its criterion if the sheet lacks that."""
    wanted = list(wanted)
    for suggestion in wanted:
        slot = suggestion.slot and (criterion_for(sheet, suggestion.slot) or "")
        if suggestion.slot and not slot:
            slot = sheet.add_criterion(suggestion.slot)
        sheet.set(suggestion.question, slot, suggestion.answer)
    dismiss(sheet, wanted)


def unanswered(sheet: Sheet) -> list[Suggestion]:
    """Those that would replace nothing."""
    return [
        suggestion
        for suggestion in pending(sheet)
        if not sheet.answer(
            suggestion.question, criterion_for(sheet, suggestion.slot) or suggestion.slot
        )
    ]


def criterion_for(sheet: Sheet, slot: str) -> str | None:
    wanted = slot and checked_name(slot, "a criterion").casefold()
    return next((name for name in sheet.criteria if name.casefold() == wanted), None)


def follow(sheet: Sheet, old: str, new: str | None) -> None:
    """A criterion's suggestions go with it when it is renamed, or with ``None`` deleted."""
    keep(
        sheet,
        (
            s.model_copy(update={"slot": new}) if s.slot.casefold() == old.casefold() else s
            for s in pending(sheet)
            if new or s.slot.casefold() != old.casefold()
        ),
    )
