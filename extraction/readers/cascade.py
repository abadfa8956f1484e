"""Which questions the builtin reader hands on to a model."""

from collections.abc import Sequence

from extraction.schema import Reading

# The builtin reader's confidence is calibrated, and most of its mistakes lie below this.
SURE = 0.85


def uncertain_questions(builtin: Reading, among: Sequence[str]) -> tuple[str, ...]:
    return tuple(q for q in among if (builtin.answer(q).confidence or 0.0) < SURE)
