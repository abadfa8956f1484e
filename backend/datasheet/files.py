"""Reading and writing the official form's JSON."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from backend.datasheet import older, suggestions
from backend.datasheet.form import PER_CRITERION, QUESTIONS
from backend.datasheet.sheet import CRITERIA_KEY, MAX_ANSWER, MAX_CRITERIA, Sheet
from extraction.documents.decoding import decode
from extraction.errors import DocumentError, UsageError

MAX_BYTES = 5 * 2**20
_MAX_DEPTH = 20
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_TICKS = {q.option_key(n) for q in QUESTIONS.values() for n in q.positions} | older.TICK_KEYS
_TEXTS = {q.text_key for q in QUESTIONS.values()} | older.TEXT_KEYS | {suggestions.KEY}


class Loaded(NamedTuple):
    """``notes`` say what could not be carried over, and what is kept out of sight."""

    sheet: Sheet
    notes: list[str]


def read_sheet(path: Path) -> Loaded:
    try:
        with path.open("rb") as file:
            return parse_sheet(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error


def parse_sheet(content: bytes, name: str) -> Loaded:
    """Of HEDS 3.0 or the form before it. Raises UsageError."""
    try:
        if len(content) > MAX_BYTES:
            raise DocumentError(f"it is over the limit of {MAX_BYTES // 2**20} MB")
        sheet = Sheet(_entries(decode(content)))
        suggestions.pending(sheet)
        notes = older.migrate(sheet)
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
    """Half of an emoji, which a browser can save, cannot be written as UTF-8."""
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
