"""Applying corrections to a paper's record, whichever reading it came from."""

from typing import Any

from backend.store.log import Correction
from backend.store.naming import Naming, Spelling
from extraction.schema import YES, Question
from extraction.stated_pairs import StatedPair

_PAIRS = "metric_criteria"


def replay(
    record: dict[str, Any],
    entries: list[Correction],
    spellings: dict[str, list[Spelling]],
    naming: Naming,
) -> None:
    """Change ``record`` in place. ``spellings`` are the reading's own, by field.

    Lists are edited as spellings and named last, so a later merge of terms cannot widen a removal.
    """
    questionnaire = naming.questionnaire
    lists: dict[str, list[Spelling]] = {}
    for entry in entries:
        field = entry.field
        if questionnaire.is_list(field):
            lists[field] = _edited(lists.get(field, spellings.get(field, [])), entry, naming)
        else:
            record[field] = entry.value
        if (
            field in questionnaire.details
            and entry.op != "remove"
            and entry.value not in (None, [])
        ):
            record[questionnaire.question_of[field]] = YES
    for field, items in lists.items():
        names = [naming.name(field, *item) for item in items]
        record[field] = sorted(names if field == "judge_agreement" else set(names))
    if "metrics" in lists:
        _drop_pairs_without_metric(record, entries, naming)
    # Hidden, not erased: undoing the "no" brings the details back.
    for question in questionnaire.questions.keys() & {entry.field for entry in entries}:
        if record[question] != YES:
            hide_details(record, questionnaire.questions[question])


def _drop_pairs_without_metric(
    record: dict[str, Any], entries: list[Correction], naming: Naming
) -> None:
    """A removed metric takes its stated pairs with it, except those that a person gave."""
    given = {
        naming.name(_PAIRS, item, False)
        for entry in entries
        if entry.field == _PAIRS and entry.op != "remove"
        for item in ([entry.value] if entry.op == "add" else entry.value)
    }
    record[_PAIRS] = [
        item
        for item in record[_PAIRS]
        if item in given or ((pair := StatedPair.parse(item)) and pair.metric in record["metrics"])
    ]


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


def hide_details(record: dict[str, Any], question: Question) -> None:
    record.update({detail.name: [] if detail.is_list else None for detail in question.details})
