"""Joining answers: from the parts of one paper, or to questions that depend on each other."""

from collections import Counter
from collections.abc import Iterable, Sequence

from extraction.questionnaire import NOT_STATED, STANDARD, Questionnaire
from extraction.schema import NO, QUESTIONS, YES, Answer, Term
from extraction.terms import identity

_MAX_QUOTES = 3


def merge_terms(terms: Iterable[Term], questionnaire: Questionnaire) -> tuple[Term, ...]:
    """The union of the lists. A field with one value takes the commonest, then the first."""
    merged: dict[tuple[str, str], Term] = {}
    counts: Counter[tuple[str, str]] = Counter()
    for term in terms:
        key = (term.field, identity(questionnaire.details[term.field].kind, term.value))
        first = merged.setdefault(key, term)
        evidence = tuple(dict.fromkeys(first.evidence + term.evidence))[:_MAX_QUOTES]
        if first.inferred != term.inferred:
            first = term if first.inferred else first
            evidence = first.evidence
        merged[key] = first.model_copy(update={"evidence": evidence})
        counts[key] += 1
    commonest = {key[0]: key for key, _ in reversed(counts.most_common())}
    return tuple(
        term
        for key, term in merged.items()
        if questionnaire.details[key[0]].is_list or commonest[key[0]] == key
    )


def join(
    answers: Sequence[Answer],
    questionnaire: Questionnaire,
    note: str | None,
    confidence: float | None = None,
) -> Answer:
    """One answer from several that have the same value."""
    evidence = dict.fromkeys(passage for answer in answers for passage in answer.evidence)
    return Answer(
        question=answers[0].question,
        value=answers[0].value,
        confidence=confidence,
        evidence=tuple(evidence)[:_MAX_QUOTES],
        terms=merge_terms((term for answer in answers for term in answer.terms), questionnaire),
        note=note,
    )


def merge_parts(answers: Sequence[Answer], questionnaire: Questionnaire = STANDARD) -> Answer:
    """A yes in any part is a yes. A no needs every part, so a failed part fails it."""
    failed = [answer for answer in answers if answer.status == "failed"]
    if not questionnaire.is_yes_no(answers[0].question):
        return next((answer for answer in answers if answer.value != NOT_STATED), answers[0])
    yes = [answer for answer in answers if answer.value == YES]
    if not yes:
        return (failed or answers)[0]
    notes = [answer.note for answer in yes if answer.note]
    if failed:
        notes.append(f"{len(failed)} of {len(answers)} parts failed, so its lists may be short.")
    return join(yes, questionnaire, " ".join(notes) or None)


def harmonise(answers: Iterable[Answer]) -> tuple[Answer, ...]:
    """A comparison needs a judge and people; its shared criteria are those that both assess."""
    by_question = {answer.question: answer for answer in answers}
    comparison = by_question.get("validates_judge")
    sides = [by_question[q] for q in ("uses_llm_judge", "uses_human_eval") if q in by_question]
    if comparison and comparison.value == YES:
        if any(side.value == NO for side in sides):
            note = "There is no judge, or no human evaluation, to compare."
            comparison = Answer(question=comparison.question, value=NO, note=note)
        elif len(sides) == 2:
            own = tuple(term for term in comparison.terms if term.field != "shared_criteria")
            comparison = comparison.model_copy(update={"terms": own + _shared_criteria(*sides)})
        by_question[comparison.question] = comparison
    return tuple(
        by_question[question] for question in QUESTIONS | by_question if question in by_question
    )


def _shared_criteria(judge: Answer, human: Answer) -> tuple[Term, ...]:
    asked = {identity("criterion", t.value): t for t in human.terms if t.field == "human_criteria"}
    return tuple(
        Term(
            field="shared_criteria",
            value=term.value,
            evidence=tuple(dict.fromkeys(term.evidence + same.evidence)),
            places=term.places + same.places,
            confidence=min(filter(None, (term.confidence, same.confidence)), default=None),
            inferred=term.inferred or same.inferred,
        )
        for term in judge.terms
        if term.field == "judge_criteria" and (same := asked.get(identity("criterion", term.value)))
    )
