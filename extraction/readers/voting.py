"""A majority vote over several readings of one paper."""

from collections import Counter
from collections.abc import Sequence

from extraction.readers.merging import harmonise, join
from extraction.readers.signature import digest
from extraction.schema import QUESTIONS, Answer, Reading

VOTE = "vote"


def vote(readings: Sequence[Reading]) -> Reading:
    """A reader that failed abstains. A tie goes to the reader that comes first.

    Lists are merged from the readers on the winning side. Every answer's note gives the ballot.
    """
    answers = harmonise(
        _count({reading.reader: reading.answer(question) for reading in readings})
        for question in QUESTIONS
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


def _count(ballot: dict[str, Answer]) -> Answer:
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
    return join(winners, note, confidence=round(votes / len(ballot), 3))
