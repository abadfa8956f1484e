"""Reading and writing the official form's JSON, of HEDS 3.0 or the November 2022 form."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from backend.datasheet import suggestions
from backend.datasheet.sheet import (
    CRITERIA_KEY,
    MAX_ANSWER,
    MAX_CRITERIA,
    NO_SLOT,
    PER_CRITERION,
    QUESTIONS,
    Answer,
    Question,
    Sheet,
    place,
)
from extraction.documents.decoding import decode
from extraction.errors import DocumentError, UsageError

_BECAME_CHOICES = [QUESTIONS[number] for number in ("1.1.1", "1.2", "5.2", "5.3")]
_BECAME_TEXT = [QUESTIONS[number] for number in ("4.3.3", "4.3.11.1", "4.3.12.1")]
_NAME_KEY = "heds-criteria-criterion-response_elicitation-participant_criterion_name"
_DROPPED_KEY = "heds-sample_evaluators_design-evaluators-evaluators-description"
_OLDER_TICKS = {q.option_key(position) for q in _BECAME_TEXT for position in (1, 2, 3)}
_OBSOLETE_TEXTS = {
    _NAME_KEY,
    *(q.key for q in _BECAME_CHOICES),
    *(f"{q.key}-other_text" for q in _BECAME_TEXT),
}
_OLDER_TEXTS = _OBSOLETE_TEXTS | {_DROPPED_KEY}

_LANGUAGES = {position: position % 185 + 1 for position in range(1, 186)}
# Where each option went, for the questions in which any moved.
_MOVED = {
    "2.2": {13: 14},
    "2.4": _LANGUAGES,
    "2.5": _LANGUAGES,
    "3.1.2": {3: 4, 4: 5, 5: 6},
    "3.3.5": {1: 2, 2: 4, 3: 5},
}
_HUMAN_OUTPUTS = ("2.2", 13)
_NEITHER = ("3.3.5", 3)
_DZONGKHA = 41
_ENGLISH = 42
# The older form starts most options in lower case, which 3.0 never does.
_OLDER_WORDS = re.compile(r"\d+\. \(?[a-z]")
_LINK = re.compile(r"https?://|www\.|\bdoi\b", re.IGNORECASE)
_NOTHING = re.compile(r"(?i)(?:n/?a|no|none)\.?")

MAX_BYTES = 5 * 2**20
_MAX_DEPTH = 20
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_TICKS = {q.option_key(n) for q in QUESTIONS.values() for n in q.positions} | _OLDER_TICKS
_TEXTS = {q.text_key for q in QUESTIONS.values()} | _OLDER_TEXTS | {suggestions.KEY}


def migrate(sheet: Sheet) -> list[str]:
    """Converts the sheet to HEDS 3.0 in place.

    Returns notes on what could not be carried over, or needs a look.
    """
    is_older = bool(sheet.entries.keys() & (_OLDER_TICKS | _OBSOLETE_TEXTS)) or any(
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
    if is_older:
        notes.insert(0, "The file was in the older format, and is converted by meaning.")
    return notes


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
    """Sets a migrated answer, and returns a note if it conflicts with one from the 3.0 form.

    The 3.0 answer then stays, and the older one goes below it.
    """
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
    """Migrates a multiple-choice answer to a question that takes text in 3.0, yielding notes.

    The first option, Discrete or Yes, is left out where there are details.
    """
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


class Loaded(NamedTuple):
    """A loaded sheet with its notes.

    ``notes`` say what could not be carried over, and what is kept out of sight.
    """

    sheet: Sheet
    notes: list[str]


def read_sheet(path: Path) -> Loaded:
    try:
        with path.open("rb") as file:
            return parse_sheet(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error


def parse_sheet(content: bytes, name: str) -> Loaded:
    """Parses the JSON of HEDS 3.0 or of the form before it. Raises UsageError."""
    try:
        if len(content) > MAX_BYTES:
            raise DocumentError(f"it is over the limit of {MAX_BYTES // 2**20} MB")
        sheet = Sheet(_entries(decode(content)))
        suggestions.pending(sheet)
        notes = migrate(sheet)
        sheet.complete()
    except (DocumentError, UsageError) as error:
        raise UsageError(f"{name} cannot be loaded as a datasheet: {error}") from error
    return Loaded(sheet, notes + _unseen(sheet))


def to_json(sheet: Sheet) -> str:
    sheet.complete()
    return json.dumps(sheet.entries, indent=4, ensure_ascii=False) + "\n"


def _entries(text: str) -> dict[str, Any]:
    try:
        entries = _cleaned(json.loads(text, parse_constant=_refuse, strict=False))
    except json.JSONDecodeError as error:
        raise DocumentError(
            f"it is not JSON ({error.msg}: line {error.lineno}, column {error.colno})"
        ) from error
    except (RecursionError, ValueError) as error:
        raise DocumentError("it is nested too deeply, or holds an impossible number") from error
    if not isinstance(entries, dict) or not any(key.startswith("heds-") for key in entries):
        raise DocumentError("it has no key that starts with heds-")
    for key in entries.keys() & {CRITERIA_KEY, *_TICKS, *_TEXTS}:
        _check(key, entries[key])
    if len(Sheet(entries).criteria) > MAX_CRITERIA:
        raise DocumentError(f"it has over {MAX_CRITERIA} criteria")
    return entries


def _refuse(constant: str) -> None:
    raise ValueError(constant)


def _cleaned(value: Any, depth: int = 0) -> Any:
    """The JSON value with lone surrogates replaced.

    A browser can save half of an emoji, which cannot be written as UTF-8. Raises ValueError for
    infinity or too much nesting.
    """
    if depth > _MAX_DEPTH or value in (float("inf"), float("-inf")):
        raise ValueError
    if isinstance(value, dict):
        return {_cleaned(key): _cleaned(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, depth + 1) for item in value]
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def _check(key: str, entry: Any) -> None:
    if not isinstance(entry, dict) or not all(
        isinstance(entry.get(part) or {}, dict) for part in ("data", "control", "text")
    ):
        raise DocumentError(f"{key} must be an object whose data, control and text are objects")
    for value in (entry.get("data") or {}).values():
        if key in _TICKS and value not in (True, False, None, ""):
            raise DocumentError(f"{key} must be true or false")
        if key in _TEXTS and isinstance(value, bool | list | dict):
            raise DocumentError(f"{key} must be text")
        if key in _TEXTS and key != suggestions.KEY and len(str(value)) > MAX_ANSWER:
            raise DocumentError(f"{key} is over the limit of {MAX_ANSWER:,} characters")


def _unseen(sheet: Sheet) -> list[str]:
    keys = [key for q in PER_CRITERION for key in (q.text_key, *map(q.option_key, q.positions))]
    slots = dict.fromkeys(slot for key in keys for slot, value in sheet.part(key).items() if value)
    notes = [
        f"The file has answers for “{slot}”, which is not among its criteria. They are kept, and"
        " adding a criterion of that name shows them."
        for slot in slots
        if slot and slot not in sheet.criteria
    ]
    for key, entry in sheet.entries.items():
        if key not in _TICKS and key not in _TEXTS and key != CRITERIA_KEY:
            data = entry.get("data", entry) if isinstance(entry, dict) else entry
            if values := list(filter(None, data.values() if isinstance(data, dict) else [data])):
                said = "; ".join(map(str, values))
                notes.append(f"HEDS 3.0 has no question {key}. The file keeps it: “{said}”")
    return notes
