"""The schema's dependencies and derived fields, applied to one reading's answers."""

from collections.abc import Iterable

from extraction.schema import NO, QUESTION_OF, QUESTIONS, YES, Answer, Detail, Term
from extraction.terms import identity


def harmonise(answers: Iterable[Answer]) -> tuple[Answer, ...]:
    """Makes answers consistent: in the schema's order, with no yes whose prerequisite is a no.

    Derived details are worked out anew, wherever their sources were asked too.
    """
    given = {answer.question: answer for answer in answers}
    for question in QUESTIONS.values():
        answer = given.get(question.name)
        if answer is None or answer.value != YES:
            continue
        unmet = [name for name in question.requires if name in given and given[name].value == NO]
        if unmet:
            note = f"It is a no because {unmet[0]} is."
            given[question.name] = Answer(question=question.name, value=NO, note=note)
            continue
        for detail in question.details:
            given[question.name] = _with_derived(given[question.name], detail, given)
    return tuple(given[name] for name in QUESTIONS | given if name in given)


def _with_derived(answer: Answer, detail: Detail, given: dict[str, Answer]) -> Answer:
    if not detail.common_to or any(QUESTION_OF[field] not in given for field in detail.common_to):
        return answer
    first, second = (
        [term for term in given[QUESTION_OF[field]].terms if term.field == field]
        for field in detail.common_to
    )
    others = {identity(detail.kind, term.value): term for term in second}
    common = [
        _joined(detail, term, same)
        for term in first
        if (same := others.get(identity(detail.kind, term.value)))
    ]
    own = [term for term in answer.terms if term.field != detail.name]
    return answer.model_copy(update={"terms": (*own, *common)})


def _joined(detail: Detail, term: Term, same: Term) -> Term:
    return Term(
        field=detail.name,
        value=term.value,
        evidence=tuple(dict.fromkeys(term.evidence + same.evidence)),
        places=term.places + same.places,
        confidence=min(filter(None, (term.confidence, same.confidence)), default=None),
        inferred=term.inferred or same.inferred,
    )
