"""An error that a judge reports, and the reports that InstructScore writes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Severity = Literal["major", "minor"]
# An explanation that misquotes does not show that its error is unreal.
ONLY_MARKED = "phrase_absent"
_PENALTIES = {"major": -5, "minor": -1}
_FIELD = re.compile(
    r"(?im)^[ \t]*(?:error (type|location|explanation) ?\d*|major ?/ ?(minor)"
    r"|(explanation) for(?: error)? ?\d*) ?:(.*)"
)
_CLEAN = re.compile(r"(?i)\bcontains (?:no|0) errors?\b")
_QUOTED = re.compile(r'"([^"]+)"|“([^“”]+)”|(?<!\w)[\'‘]([^\'‘’"]+)[\'’](?!\w)')


@dataclass(frozen=True)
class Error:
    """``phrases`` are the words that ``location`` quotes. ``problem`` is what a check found."""

    type: str
    severity: Severity
    location: str
    explanation: str
    phrases: tuple[str, ...] = ()
    span: tuple[int, int] | None = None
    problem: str | None = None

    @property
    def counts(self) -> bool:
        return self.problem in (None, ONLY_MARKED)


def score(errors: Iterable[Error]) -> int:
    return sum(_PENALTIES[error.severity] for error in errors)


def quoted(text: str) -> list[re.Match[str]]:
    return list(_QUOTED.finditer(text))


def parse_report(report: str) -> list[Error] | None:
    """None if it is no report. Entries count, since the header may miscount them."""
    entries: list[dict[str, str]] = []
    for *names, value in _FIELD.findall(report):
        name = "".join(names).lower()
        if not entries or name == "type" or name in entries[-1]:
            entries.append({})
        entries[-1][name] = value.strip()
    errors = []
    for entry in entries:
        if (severity := entry.get("minor", "").lower()[:5]) in _PENALTIES:
            location = entry.get("location", "")
            errors.append(
                Error(
                    entry.get("type", ""),
                    "major" if severity == "major" else "minor",
                    location,
                    entry.get("explanation", ""),
                    tuple(found[0][1:-1] for found in quoted(location)),
                )
            )
    return errors if errors or _CLEAN.search(report) else None
