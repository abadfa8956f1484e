"""Which papers a count of a field is out of."""

from backend.store.papers import QCET_FIELDS, Papers
from extraction.errors import UsageError
from extraction.schema import DETAILS

AMONG = ("default", "all")


def is_criteria(field: str) -> bool:
    return field in QCET_FIELDS or (field in DETAILS and DETAILS[field].kind == "criterion")


def population(papers: Papers, *fields: str, among: str = "default") -> Papers:
    """The papers that answered the fields. For criteria, by default, those that name one."""
    if among not in AMONG:
        raise UsageError(f"among takes {' or '.join(AMONG)}, not {among!r}")
    for field in fields:
        papers = papers.answered(field)
        if among == "default" and is_criteria(field):
            papers = papers.naming(field)
    return papers
