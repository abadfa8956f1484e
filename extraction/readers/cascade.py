"""Which questions the builtin reader hands on to a model."""

from collections.abc import Sequence

from extraction.schema import METHODS, YES, Reading

# The builtin reader's confidence is calibrated, and most of its mistakes lie below this.
SURE = 0.85
_SIDES = {"uses_llm_judge", "uses_human_eval"}


def uncertain_questions(builtin: Reading, among: Sequence[str]) -> tuple[str, ...]:
    """With them go the questions whose answers they could leave inconsistent."""
    unsure = {q for q in among if (builtin.answer(q).confidence or 0.0) < SURE}
    if "is_nlg" in unsure and builtin.answer("is_nlg").value != YES:
        unsure.update(METHODS)  # Each is a no only because generation is.
    if "validates_judge" in unsure or (
        builtin.answer("validates_judge").value == YES and unsure & _SIDES
    ):
        unsure.update({"validates_judge", *_SIDES})
    return tuple(question for question in among if question in unsure)
