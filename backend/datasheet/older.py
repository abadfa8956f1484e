"""Sheets of the November 2022 form, whose keys often mean something else in HEDS 3.0.

A file has no version, and the 3.0 form may have saved an older one again. So each answer is judged
by itself: a ticked option by the words saved with it, and by its position only if it has none.
"""

import re
from collections.abc import Iterator

from backend.datasheet.form import NO_SLOT, QUESTIONS, Answer, Question, place
from backend.datasheet.sheet import Sheet

_BECAME_CHOICES = [QUESTIONS[number] for number in ("1.1.1", "1.2", "5.2", "5.3")]
_BECAME_TEXT = [QUESTIONS[number] for number in ("4.3.3", "4.3.11.1", "4.3.12.1")]
_NAME_KEY = "heds-criteria-criterion-response_elicitation-participant_criterion_name"
_DROPPED_KEY = "heds-sample_evaluators_design-evaluators-evaluators-description"
TICK_KEYS = {q.option_key(position) for q in _BECAME_TEXT for position in (1, 2, 3)}
_OBSOLETE_TEXTS = {
    _NAME_KEY,
    *(q.key for q in _BECAME_CHOICES),
    *(f"{q.key}-other_text" for q in _BECAME_TEXT),
}
TEXT_KEYS = _OBSOLETE_TEXTS | {_DROPPED_KEY}

_LANGUAGES = {position: position % 185 + 1 for position in range(1, 186)}
# Where each option went, for the questions in which any moved.
_MOVED = {
    "2.2": {13: 14},
    "2.4": _LANGUAGES,
    "2.5": _LANGUAGES,
    "3.1.2": {3: 4, 4: 5, 5: 6},
    "3.3.5": {1: 2, 2: 4, 3: 5},
}
_HUMAN_OUTPUTS, _NEITHER = ("2.2", 13), ("3.3.5", 3)
_DZONGKHA, _ENGLISH = 41, 42
# The older form starts most options in lower case, which 3.0 never does.
_OLDER_WORDS = re.compile(r"\d+\. \(?[a-z]")
_LINK = re.compile(r"https?://|www\.|\bdoi\b", re.IGNORECASE)
_NOTHING = re.compile(r"(?i)(?:n/?a|no|none)\.?")


def migrate(sheet: Sheet) -> list[str]:
    """Changes the sheet. Returns what could not be carried over, or needs a look."""
    is_older = bool(sheet.entries.keys() & (TICK_KEYS | _OBSOLETE_TEXTS)) or any(
        _OLDER_WORDS.match(words) for q in QUESTIONS.values() for _, _, words in _ticks(sheet, q)
    )
    is_resaved = is_older and any(
        isinstance(entry, dict) and entry.get("number") for entry in sheet.entries.values()
    )
    notes = [
        note
        for question in QUESTIONS.values()
        for note in _move_ticks(sheet, question, by_position=is_older and not is_resaved)
    ]
    for question in _BECAME_CHOICES:
        notes += _to_choice(sheet, question)
    for question in _BECAME_TEXT:
        notes += _to_text(sheet, question)
    for slot, name in _take(sheet, _NAME_KEY).items():
        notes += _put(sheet, QUESTIONS["4.3.1.1"], slot, Answer(name))
    if dropped := str(sheet.part(_DROPPED_KEY).get(NO_SLOT) or "").strip():
        notes.append(
            "3.2.2.5, on the type of evaluators, is not in HEDS 3.0; its answer may suit 3.2.5."
            f" The file keeps it: “{dropped}”"
        )
    if is_resaved:
        notes += _after_resaving(sheet)
    return ["The file was in the older format, and is converted by meaning."] * is_older + notes


def _ticks(sheet: Sheet, question: Question) -> Iterator[tuple[str, int, str]]:
    """The slot, position and saved words of each ticked option."""
    for position in question.positions:
        key = question.option_key(position)
        for slot, is_ticked in sheet.part(key).items():
            if is_ticked:
                yield slot, position, str(sheet.part(key, "text").get(slot) or "")


def _gist(option: str) -> str:
    return re.sub(r"^\d+\.|\(please.*|\W", "", option.lower())


def _move_ticks(sheet: Sheet, question: Question, by_position: bool) -> Iterator[str]:
    if question.number not in _MOVED:
        return
    gists = [_gist(option) for option in question.options]
    answers: dict[str, Answer] = {}
    for slot, position, words in list(_ticks(sheet, question)):
        text, ticked = answers.get(slot) or Answer(sheet.answer(question, slot).text)
        if _gist(words) in gists:
            position = gists.index(_gist(words)) + 1
        elif by_position or _OLDER_WORDS.match(words):
            if (question.number, position) == _HUMAN_OUTPUTS:
                text = f"Outputs written by people. {text}".strip()
                yield "2.2 no longer offers outputs written by people, so it says Other."
            elif (question.number, position) == _NEITHER:
                yield (
                    "3.3.5 now says None of the above. Check it: the older form did not ask about"
                    " a fixed date or a time limit on the whole evaluation."
                )
            position = _MOVED[question.number].get(position, position)
        answers[slot] = Answer(text, (*ticked, position))
    for slot, answer in answers.items():
        sheet.set(question, slot, answer)


def _take(sheet: Sheet, key: str) -> dict[str, str]:
    """Removes an obsolete entry, and gives its answers by slot."""
    answers = {slot: str(value) for slot, value in sheet.part(key).items() if value}
    sheet.entries.pop(key, None)
    return answers


def _put(sheet: Sheet, question: Question, slot: str, answer: Answer) -> list[str]:
    """An answer that was given in the 3.0 form stays. The older one then goes below it."""
    present = sheet.answer(question, slot)
    if not present:
        sheet.set(question, slot, answer)
    elif answer.text.strip() not in present.text:
        text = f"{present.text}\nIn the older form: {answer.text}".strip()
        sheet.set(question, slot, present._replace(text=text))
        return [f"{place(question, slot)} has an answer from each form. Keep the right one."]
    return []


def _to_choice(sheet: Sheet, question: Question) -> Iterator[str]:
    for slot, text in _take(sheet, question.key).items():
        position = _choice_for(question.number, text.strip())
        is_bare = position and _NOTHING.fullmatch(text.strip())
        answer = Answer("" if is_bare else text, (position,) if position else ())
        yield from _put(sheet, question, slot, answer)
        if text.strip() and not sheet.answer(question, slot).ticked:
            yield (
                f"{question.number} is now a choice, and “{text.strip()}” does not settle it. The"
                " text is in its details; tick an option."
            )


def _choice_for(number: str, text: str) -> int | None:
    if number == "1.1.1":
        if re.match(r"(?i)\W*(?:for )?pre-?registration", text):
            return 3
        return 1 if _LINK.search(text) else None
    if number == "1.2":
        return 1 if _LINK.search(text) else 2 if _NOTHING.fullmatch(text) else None
    if re.fullmatch(r"(?i)(?:no|none)\.?", text):
        return 1
    return 2 if re.match(r"(?i)yes\b", text) else None


def _to_text(sheet: Sheet, question: Question) -> Iterator[str]:
    """The first option of each, Discrete or Yes, goes without saying once there are details."""
    is_scale = question.number == "4.3.3"
    words = ("Discrete", "Continuous", "N/A") if is_scale else ("Measured", "Not measured", "N/A")
    ticks = {slot: n for n in (1, 2, 3) for slot in _take(sheet, question.option_key(n))}
    details = _take(sheet, f"{question.key}-other_text")
    for slot in ticks | details:
        parts = [words[ticks[slot] - 1]] if slot in ticks else []
        if slot in details:
            parts = [*parts[: ticks.get(slot) != 1], details[slot]]
        yield from _put(sheet, question, slot, Answer(": ".join(dict.fromkeys(parts))))


def _after_resaving(sheet: Sheet) -> Iterator[str]:
    for question in (QUESTIONS["2.4"], QUESTIONS["2.5"]):
        answer = sheet.answer(question)
        if _DZONGKHA in answer.ticked:
            ticked = tuple(_ENGLISH if n == _DZONGKHA else n for n in answer.ticked)
            sheet.set(question, NO_SLOT, answer._replace(ticked=ticked))
            yield f"{question.number} is English again; the 3.0 form had made it Dzongkha."
    yield (
        "The 3.0 form has saved this older sheet, and may have shifted its options. Check"
        f" {', '.join(_MOVED)}."
    )
