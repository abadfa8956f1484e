"""One paper's record after its corrections, with the schema's dependencies holding."""

from typing import Any

from backend.records.answers import CONFIDENCE_COLUMNS
from backend.records.naming import Naming, Spelling
from backend.store.log import Correction
from extraction.questionnaire import Questionnaire
from extraction.schema import (
    DETAILS,
    INFERRED,
    NO,
    QUESTION_OF,
    QUESTIONS,
    YES,
    Question,
    StatedPair,
    prerequisites,
)

# A paper's row of the answers table, in which every value is text or a list of texts.
Record = dict[str, Any]


def replay(
    record: Record,
    entries: list[Correction],
    spellings: dict[str, list[Spelling]],
    naming: Naming,
    is_imported: bool,
) -> None:
    """Changes a reader's record in place. ``spellings`` are the reading's own, by field.

    A record that ``is_imported`` stays as it came, except where a correction bears on it.
    """
    questionnaire, before = naming.questionnaire, dict(record)
    record["corrected"] = sorted({entry.field for entry in entries})
    _apply(record, entries, spellings, naming)
    decided = {name for entry in entries for name in answered_by(entry, questionnaire)}
    for question in questionnaire.questions.values():
        is_checked = not is_imported or prerequisites(question.name) & decided
        lacks_prerequisite = any(record[name] == NO for name in question.requires)
        if is_checked and lacks_prerequisite and record[question.name] == YES:
            record[question.name] = NO
            decided.add(question.name)
        if question.name in decided and record[question.name] != YES:
            _hide_details(record, question)
    _derive(record, entries, naming)
    _drop_outdated_marks(record, before, entries)


def answered_by(entry: Correction, questionnaire: Questionnaire) -> dict[str, str | None]:
    """The answers that a correction gives. A detail says yes, and a yes holds for prerequisites."""
    question = questionnaire.question_of.get(entry.field)
    if question is None:
        return {}
    if entry.field == question and entry.value != YES:
        return {question: entry.value}
    if entry.op == "remove" or entry.value in (None, []):
        return {}
    return dict.fromkeys((question, *prerequisites(question)), YES)


def _apply(
    record: Record, entries: list[Correction], spellings: dict[str, list[Spelling]], naming: Naming
) -> None:
    """Lists are edited as spellings and named last, so a later merge cannot widen a removal."""
    lists: dict[str, list[Spelling]] = {}
    for entry in entries:
        field = entry.field
        if naming.questionnaire.is_list(field):
            lists[field] = _edited(lists.get(field, spellings.get(field, [])), entry, naming)
        else:
            record[field] = None if entry.value is None else str(entry.value)
        record.update(answered_by(entry, naming.questionnaire))
    for field, items in lists.items():
        names = [naming.name(field, *item) for item in items]
        record[field] = sorted(names if field == "judge_agreement" else set(names))


def _edited(items: list[Spelling], entry: Correction, naming: Naming) -> list[Spelling]:
    field = entry.field
    if entry.op in ("set", "confirm"):
        return [(item, False) for item in entry.value]

    def meaning(spelling: str) -> str:
        return naming.key(field, naming.name(field, spelling, until=entry.when))

    # A term that was imported as published may differ from ours in spelling alone.
    same = [item for item in items if naming.name(field, *item, until=entry.when) == entry.value]
    same = same or [item for item in items if meaning(item[0]) == meaning(entry.value)]
    if entry.op == "remove":
        return [item for item in items if item not in same]
    return items if same else [*items, (entry.value, False)]


def _hide_details(record: Record, question: Question) -> None:
    """Only the record loses them, so undoing the "no" brings them back."""
    record.update({detail.name: [] if detail.is_list else None for detail in question.details})


def _derive(record: Record, entries: list[Correction], naming: Naming) -> None:
    """Brings derived details up to date with their sources. What a person put in them stays."""
    readers = dict(item.split("=", 1) for item in record["readers"])
    for field, detail in DETAILS.items():
        own = [entry for entry in entries if entry.field == field]
        if detail.pairs_of and detail.pairs_of in record["corrected"]:
            given = {naming.name(field, i) for e in own if e.op != "remove" for i in e.items}
            terms = record[detail.pairs_of]
            record[field] = [i for i in record[field] if i in given or _first_of(i) in terms]
        if not detail.common_to or record[QUESTION_OF[field]] != YES:
            continue
        questions = [QUESTION_OF[name] for name in (field, *detail.common_to)]
        is_mixed = len(set(map(readers.get, questions))) > 1
        if is_mixed or {*detail.common_to, questions[0]} & set(record["corrected"]):
            first, second = (record[name] for name in detail.common_to)
            keys = {naming.key(field, term) for term in second}
            items = [(term, True) for term in first if naming.key(field, term) in keys]
            for entry in own:
                items = _edited(items, entry, naming)
            record[field] = sorted({t if named else naming.name(field, t) for t, named in items})


def _first_of(pair: str) -> str | None:
    return parsed.metric if (parsed := StatedPair.parse(pair)) else None


def _drop_outdated_marks(record: Record, before: Record, entries: list[Correction]) -> None:
    """Clears the reader's confidence and inferences where they no longer describe the value."""
    decided = {e.field for e in entries if e.op in ("set", "confirm")}
    raised = {QUESTION_OF.get(e.field) for e in entries if e.op == "add" or e.field in decided}
    for question in QUESTIONS:
        if question in raised or record[question] != before[question]:
            record[CONFIDENCE_COLUMNS[question]] = None
    added = {f"{e.field}={e.value}" for e in entries if e.op == "add"}
    marks = (mark.partition("=") for mark in record[INFERRED] if mark not in added)
    record[INFERRED] = [
        f"{field}={value}"
        for field, _, value in marks
        if field not in decided
        and value in (record[field] if isinstance(record[field], list) else [record[field]])
    ]
