"""What a verifier changed, worked out by comparing its answers with the draft."""

from collections.abc import Iterator

from extraction.questionnaire import STANDARD, Questionnaire
from extraction.schema import Answer, Change, Term
from extraction.terms import identity


def changes_between(
    draft: Answer, checked: Answer, questionnaire: Questionnaire = STANDARD
) -> Iterator[Change]:
    if checked.value is None:
        return
    same = draft.value == checked.value
    yield Change(
        field=checked.question,
        action="confirmed" if same else "corrected",
        before=draft.value,
        after=checked.value,
    )
    before, after = (
        # A verifier is not asked about stated pairs.
        {_slot(t, questionnaire): t.value for t in a.terms if t.field != "metric_criteria"}
        for a in (draft, checked)
    )
    for slot in before | after:
        field, old, new = slot[0], before.get(slot), after.get(slot)
        if old is None or new is None:
            yield Change(field=field, action="added" if new else "removed", before=old, after=new)
        elif old == new:
            yield Change(field=field, action="confirmed", before=old, after=new)
        else:
            action = "normalised" if questionnaire.details[field].is_list else "corrected"
            yield Change.model_validate(
                {"field": field, "action": action, "before": old, "after": new}
            )


def _slot(term: Term, questionnaire: Questionnaire) -> tuple[str, str]:
    detail = questionnaire.details[term.field]
    return term.field, identity(detail.kind, term.value) if detail.is_list else ""
