"""What a criterion's place in the QCET taxonomy says about it."""

import re

from backend.datasheet.form import QUESTIONS, Answer, Question
from backend.datasheet.sheet import Sheet
from extraction.terms.criteria import qcet_labels

STANDARD_NAME = QUESTIONS["4.3.1.2"]
# The letters of an id, such as QOG-w-3, in the order of each question's options.
_FRAMES, _TYPES, _ASPECTS = "OIE", "CGF", "fcw"
_ID = re.compile(r"Q[OITE][CGF]-[fcw]-\d+(?:\.\d+)*")


def criteria() -> dict[str, str]:
    """Each criterion's standard name, by id."""
    return {node: f"{name} ({node})" for node, name in qcet_labels().items() if _ID.match(node)}


def answers(node: str) -> dict[Question, Answer]:
    frame = Answer("Relative to target outputs, for which the form has no option.")
    if node[1] in _FRAMES:
        frame = Answer(ticked=(_FRAMES.index(node[1]) + 1,))
    return {
        QUESTIONS["4.1.1"]: Answer(ticked=(_TYPES.index(node[2]) + 1,)),
        QUESTIONS["4.1.2"]: Answer(ticked=(_ASPECTS.index(node[4]) + 1,)),
        QUESTIONS["4.1.3"]: frame,
        STANDARD_NAME: Answer(criteria()[node]),
    }


def choose(sheet: Sheet, slot: str, node: str) -> None:
    """Details that the user wrote stay."""
    sheet.require(slot)
    ours = answers(before) if (before := chosen(sheet, slot)) else {}
    for question, answer in answers(node).items():
        text = sheet.answer(question, slot).text
        is_theirs = question.options and text.strip() and text != ours.get(question, Answer()).text
        sheet.set(question, slot, answer._replace(text=text) if is_theirs else answer)


def chosen(sheet: Sheet, slot: str) -> str | None:
    found = _ID.search(sheet.answer(STANDARD_NAME, slot).text)
    return found[0] if found and found[0] in qcet_labels() else None
