"""A majority vote over several readings of one paper."""

from collections import Counter
from collections.abc import Sequence

from extraction.questionnaire import STANDARD, Questionnaire
from extraction.readers.merging import harmonise, join
from extraction.readers.signature import digest
from extraction.schema import Answer, Reading

VOTE = "vote"


def vote(readings: Sequence[Reading], questionnaire: Questionnaire = STANDARD) -> Reading:
    """A reader that failed abstains. A tie goes to the reader that comes first.

    Lists are merged from the readers on the winning side. Every answer's note gives the ballot.
    """
    answers = harmonise(
        _count({reading.reader: reading.answer(question) for reading in readings}, questionnaire)
        for question in questionnaire.questions
        if any(reading.answer(question).status != "not_asked" for reading in readings)
    )
    ballots = [(r.signature, [a.model_dump() for a in r.answers]) for r in readings]
    return Reading(
        reader=VOTE,
        kind="vote",
        signature=digest(VOTE, ballots),
        text_hash=readings[0].text_hash,
        answers=answers,
    )


def _count(ballot: dict[str, Answer], questionnaire: Questionnaire) -> Answer:
    cast = [answer for answer in ballot.values() if answer.value is not None]
    note = "; ".join(
        f"{name}: {a.value or a.status.replace('_', ' ')}" for name, a in ballot.items()
    )
    if not cast:
        question = next(iter(ballot.values())).question
        return Answer(question=question, status="failed", note=f"no reader answered ({note})")
    tally = Counter(answer.value for answer in cast).most_common()
    winner, votes = tally[0]
    if len(tally) > 1 and tally[1][1] == votes:
        first = next(name for name, answer in ballot.items() if answer.value == winner)
        note = f"A tie, settled for {first} because it was named first. {note}"
    winners = [answer for answer in cast if answer.value == winner]
    return join(winners, questionnaire, note, confidence=round(votes / len(ballot), 3))
