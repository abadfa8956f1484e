"""Which questions the builtin reader hands on to a model."""

from collections.abc import Sequence

from extraction.schema import Reading

# The builtin reader's confidence is calibrated: below this, over a quarter of its answers are wrong.
SURE = 0.7


def uncertain_questions(builtin: Reading, among: Sequence[str]) -> tuple[str, ...]:
    return tuple(q for q in among if (builtin.answer(q).confidence or 0.0) < SURE)
