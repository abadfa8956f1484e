"""Proposed answers. They travel in the sheet under a key of ours until they are accepted."""

from collections.abc import Iterable

from pydantic import TypeAdapter, ValidationError, model_validator

from backend.datasheet.form import NO_SLOT, QUESTIONS, Answer, Question
from backend.datasheet.sheet import Sheet
from extraction.errors import UsageError
from extraction.schema import Evidence, Frozen
from extraction.terms import identity

UNNAMED = "Unnamed criterion"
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
    """Each replaces its question's answer, but no details. It adds its criterion if need be."""
    wanted = list(wanted)
    for suggestion in wanted:
        question, slot = suggestion.question, slot_for(sheet, suggestion.slot)
        if slot and slot not in sheet.criteria:
            slot = sheet.add_criterion(slot)
        details = sheet.answer(question, slot).text.strip() if question.options else ""
        text = "\n".join(dict.fromkeys(filter(None, [details, suggestion.text])))
        sheet.set(question, slot, Answer(text, suggestion.ticked))
    dismiss(sheet, wanted)


def unanswered(sheet: Sheet) -> list[Suggestion]:
    """Those that would replace nothing."""
    return [s for s in pending(sheet) if not sheet.answer(s.question, slot_for(sheet, s.slot))]


def slot_for(sheet: Sheet, suggested: str) -> str:
    """The sheet's own name for a suggested criterion, if it has one."""
    names = sheet.criteria
    if not suggested or suggested in names:
        return suggested
    if suggested == UNNAMED and len(names) == 1:
        return names[0]
    wanted = identity("criterion", suggested)
    return next((name for name in names if identity("criterion", name) == wanted), suggested)


def follow(sheet: Sheet, old: str, new: str | None) -> None:
    """Call it before a criterion is renamed, or with ``None`` deleted. Its suggestions go along."""
    moved = (
        s.model_copy(update={"slot": new}) if slot_for(sheet, s.slot) == old else s
        for s in pending(sheet)
    )
    keep(sheet, (suggestion for suggestion in moved if suggestion.slot is not None))
