"""Applying corrections to a paper's record, whichever reading it came from."""

from collections.abc import Callable
from typing import Any

from backend.store.log import Correction
from extraction.questionnaire import Questionnaire
from extraction.schema import YES, Question
from extraction.terms.spelling import plain_key


def replay(
    record: dict[str, Any],
    entries: list[Correction],
    name: Callable[[str, str], str],
    questionnaire: Questionnaire,
) -> None:
    """Change ``record`` in place. ``name`` gives the term that a field's spelling stands for."""
    for entry in entries:
        field = entry.field
        detail = questionnaire.details.get(field)
        if detail is None or not detail.is_list:
            record[field] = entry.value
        elif entry.op in ("set", "confirm"):
            record[field] = sorted({name(field, item) for item in entry.value})
        else:
            # A term that was imported as published may differ from ours in spelling alone.
            terms, named = record[field], name(field, entry.value)
            same = [term for term in terms if term == entry.value] or [
                t for t in terms if plain_key(name(field, t)) == plain_key(named)
            ]
            if entry.op == "remove":
                record[field] = [term for term in terms if term not in same]
            elif not same:
                record[field] = sorted([*terms, named])
        if detail and entry.op != "remove" and entry.value not in (None, []):
            record[questionnaire.question_of[field]] = YES
    # Hidden, not erased: undoing the "no" brings the details back.
    for question in questionnaire.questions.keys() & {entry.field for entry in entries}:
        if record[question] != YES:
            hide_details(record, questionnaire.questions[question])


def hide_details(record: dict[str, Any], question: Question) -> None:
    record.update({detail.name: [] if detail.is_list else None for detail in question.details})
