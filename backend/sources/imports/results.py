"""What every importer hands over."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from backend.store.values import clean_text
from extraction.documents.decoding import decode
from extraction.documents.limits import check_size
from extraction.errors import DocumentError, UsageError
from extraction.readers.signature import digest
from extraction.schema import Answer, ReaderKind, Reading, Term


@dataclass
class ImportedPaper:
    """Of equally ranked ``readings``, the last one is preferred."""

    paper_id: str
    readings: list[Reading]
    metadata: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z\d][\w.-]{0,99}", self.paper_id, re.ASCII):
            raise UsageError(f"{self.paper_id[:100]!r} is not a paper id")


def imported_reading(
    reader: str, answers: Iterable[Answer], credit: str, kind: ReaderKind = "imported"
) -> Reading:
    kept = tuple(answers)
    signature = digest(reader, credit, [answer.model_dump() for answer in kept])
    return Reading(reader=reader, kind=kind, signature=signature, answers=kept, credit=credit)


def terms_of(fields: Mapping[str, Iterable[object]]) -> tuple[Term, ...]:
    return tuple(
        Term(field=name, value=text)
        for name, values in fields.items()
        for value in values
        if value is not None and (text := clean_text(str(value)[:2000]))
    )


def read_text(path: Path) -> str:
    try:
        check_size(path.stat().st_size)
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except DocumentError as error:
        raise UsageError(f"{path}: {error}") from error


def parse_json(text: str, origin: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{origin} is not valid JSON: {error}") from error
