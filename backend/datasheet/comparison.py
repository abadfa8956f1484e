"""Comparing two datasheets, question by question."""

from collections.abc import Callable, Iterator

import pandas as pd

from backend.datasheet import sheet
from backend.datasheet.sheet import NO_SLOT, SECTIONS, Answer, Sheet, questions_of
from extraction.terms import identity

SAME = "same"
_COLUMNS = ("number", "question", "criterion_a", "criterion_b", "status", "a", "b")
Pair = tuple[str | None, str | None]


def compare(a: Sheet, b: Sheet) -> pd.DataFrame:
    """A table of the two sheets' answers, with a row per question and criterion.

    ``status`` is same, different, only_a, only_b or blank. Spacing makes no difference.
    """
    rows = []
    for section in SECTIONS:
        questions = questions_of(section)
        pairs = _criteria(a, b) if questions[0].is_per_criterion else [(NO_SLOT, NO_SLOT)]
        for slots in pairs:
            for question in questions:
                answers = [
                    Answer() if slot is None else sheet.answer(question, slot)
                    for sheet, slot in zip((a, b), slots, strict=True)
                ]
                texts = ("\n".join(question.lines(answer)) for answer in answers)
                names = (slot or None for slot in slots)
                rows.append((question.number, question.prompt, *names, _status(*answers), *texts))
    return pd.DataFrame(rows, columns=_COLUMNS, dtype="string")


def differing(table: pd.DataFrame) -> pd.DataFrame:
    return table[~table["status"].isin([SAME, "blank"])]


def summary(table: pd.DataFrame) -> str:
    counts = table["status"].value_counts()
    words = {
        SAME: "the same",
        "different": "different",
        "only_a": "only in A",
        "only_b": "only in B",
        "blank": "blank in both",
    }
    return "Answers: " + ", ".join(f"{counts.get(k, 0)} {v}" for k, v in words.items()) + "."


def heading(row: pd.Series) -> str:
    names = dict.fromkeys(row[["criterion_a", "criterion_b"]].dropna())
    return f"{row['number']} {row['question']}" + (f" ({' / '.join(names)})" if names else "")


def _status(a: Answer, b: Answer) -> str:
    if a and b:
        return SAME if (a.ticked, a.text.split()) == (b.ticked, b.text.split()) else "different"
    return "only_a" if a else "only_b" if b else "blank"


def _criteria(a: Sheet, b: Sheet) -> Iterator[Pair]:
    """Pairs the two sheets' criteria by name, then by synonym, then by QCET id.

    If each sheet has only one criterion, those two are paired.
    """
    keys: list[Callable[[Sheet, str], object]] = [
        lambda _, name: name,
        lambda _, name: identity("criterion", name),
        sheet.chosen_qcet,
        lambda sheet, _: len(sheet.criteria) == 1,
    ]
    partners: dict[str, str] = {}
    for key in keys:
        for name in a.criteria:
            free = (other for other in b.criteria if other not in partners.values())
            wanted = name not in partners and key(a, name)
            if wanted and (match := next((o for o in free if key(b, o) == wanted), None)):
                partners[name] = match
    yield from ((name, partners.get(name)) for name in a.criteria)
    yield from ((None, name) for name in b.criteria if name not in partners.values())
