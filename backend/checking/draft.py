"""Reading a paper that is not to be stored."""

from typing import NamedTuple

from backend.batch.apart import apart
from backend.batch.tasks import File, parse_file
from backend.checking.findings import Finding, Paper
from backend.checking.judges import about_judges
from backend.checking.metrics import about_metrics
from backend.checking.people import about_people
from extraction.errors import DocumentError
from extraction.readers.builtin.analysis import analyse
from extraction.schema import METHODS, Reading

_SURE = 0.7


class Draft(NamedTuple):
    file: str
    title: str | None
    reading: Reading
    findings: list[Finding]


def read_draft(file: File) -> Draft:
    """Raises DocumentError with the reason."""
    try:
        return apart(examine, file)
    except DocumentError as error:
        raise DocumentError(f"{file.name}: {error}") from error


def examine(file: File) -> Draft:
    """In this process."""
    _, document, reading = parse_file(file, read=True)
    assert reading is not None
    if reading.failure:
        raise DocumentError(reading.failure)
    paper = Paper(reading, analyse(document).signals)
    sureness = {question: reading.answer(question).confidence or 0 for question in METHODS}
    is_own = reading.answer("paper_type").value != "survey"
    findings = [
        finding.model_copy(update={"is_sure": is_own and sureness[question] >= _SURE})
        for question, checks in zip(
            METHODS, (about_metrics, about_judges, about_people), strict=True
        )
        for finding in checks(paper)
    ]
    return Draft(file.name, document.title, reading, findings)
