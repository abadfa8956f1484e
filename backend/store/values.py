"""What people type or save for a field, checked and put in the form that is stored."""

import json
import re
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError
from rapidfuzz import process

from extraction.agreement import ReportedValue, in_range, statistic_named
from extraction.errors import UsageError
from extraction.schema import DETAILS, LABELS, NO, QUESTIONS, YES

MAX_LENGTH = 2000
MAX_ITEMS = 500
UNKNOWN = "unknown"
_YEARS = range(1900, 2101)
_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0"), YES),
    **dict.fromkeys(("no", "n", "false", "0", "0.0"), NO),
}
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def check_field(field: str) -> None:
    if field not in LABELS:
        close = process.extractOne(field, list(LABELS), score_cutoff=70)
        hint = f"did you mean {close[0]}?" if close else f"the fields are {', '.join(LABELS)}"
        raise UsageError(f"there is no field {field!r}; {hint}")


def is_list(field: str) -> bool:
    return field in DETAILS and DETAILS[field].is_list


def parse_value(field: str, value: Any) -> Any:
    """A list of strings for a list field; else a string, a number or None. Raises UsageError."""
    check_field(field)
    if is_list(field):
        items = [parse_item(field, item) for item in split_list(value) if str(item).strip()]
        if len(items) > MAX_ITEMS:
            raise UsageError(f"{field} takes at most {MAX_ITEMS} items")
        return items
    text = clean_text("" if value is None else str(value))
    if text.lower() in ("", UNKNOWN):
        return None
    if field == "year":
        return parse_year(text)
    owner = QUESTIONS.get(field) or DETAILS.get(field)
    if owner and owner.choices:
        choice = _ANSWERS.get(text.lower(), text.lower())
        if choice not in owner.choices:
            raise UsageError(f"{field} takes {', '.join(owner.choices)} or {UNKNOWN}, not {text!r}")
        return choice
    if field in DETAILS and DETAILS[field].kind == "number":
        if not re.fullmatch(r"(?:\d{1,9}|\d{1,3}(?:,\d{3}){1,2})(?:\.0)?", text):
            raise UsageError(f"{field} takes a whole number, not {text!r}")
        return int(float(text.replace(",", "")))
    return text


def parse_item(field: str, item: Any) -> str:
    """One item of a list field."""
    if DETAILS[field].kind == "agreement":
        return _reported_value(item)
    if not (text := clean_text(str(item))):
        raise UsageError(f"an item of {field} cannot be empty")
    return text


def parse_year(text: str) -> int:
    match = re.fullmatch(r"([0-9])[, ]?([0-9]{3})(?:[.,]0+)?", text)
    if not match or int(match[1] + match[2]) not in _YEARS:
        raise UsageError(f"{text!r} is not a year; write it as four digits, such as 2024")
    return int(match[1] + match[2])


def clean_text(text: str) -> str:
    if len(text) > MAX_LENGTH:
        raise UsageError(f"a value is over the limit of {MAX_LENGTH:,} characters")
    return " ".join(_CONTROL.sub(" ", text).split())


def split_list(value: Any) -> list[Any]:
    """A list, a JSON array, or items separated by semicolons."""
    if value is None or isinstance(value, dict):
        return [value] if value else []
    if not isinstance(value, str):
        return list(value) if isinstance(value, Iterable) else [value]
    if value.lstrip().startswith(("[", "{")):
        try:
            return split_list(json.loads(value))
        except (ValueError, RecursionError):
            pass
    return [] if value.strip().lower() in (UNKNOWN, "none") else value.split(";")


def _reported_value(item: Any) -> str:
    try:
        reported = (
            ReportedValue.model_validate_json(item)
            if isinstance(item, str)
            else ReportedValue.model_validate(item)
        )
    except ValidationError as error:
        raise UsageError(
            'a reported value is JSON such as {"statistic": "Pearson r", "value": 0.62}, with'
            " criterion, judge_model, dataset and level (output or system) where known"
        ) from error
    if statistic := statistic_named(reported.statistic):
        reported = reported.model_copy(update={"statistic": statistic.name})
    if not in_range(reported.statistic, reported.value):
        raise UsageError(
            f"{reported.value:g} is out of range for {reported.statistic}; write 85% as 0.85"
        )
    return reported.encode()
