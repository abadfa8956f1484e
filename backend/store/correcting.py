"""Checking a correction and adding it to the log."""

from typing import Any

from backend.store.filters import Filters
from backend.store.log import LATEST, Correction, Log, Operation, in_force
from backend.store.values import check_field, clean_text, parse_item, parse_value
from backend.store.view import View
from extraction.errors import UsageError
from extraction.terms import identity


def correct(
    view: View,
    paper: str,
    field: str,
    value: Any,
    op: Operation = "set",
    *,
    who: str | None = None,
    why: str = "",
    follows: str | None = LATEST,
) -> Correction:
    """Raises UsageError for a bad request, and ConflictError if ``follows`` is out of date."""
    check_field(field, view.questionnaire)
    paper_id = view.paper(paper, Filters())["paper_id"].iloc[0]
    if op in ("add", "remove"):
        if not view.questionnaire.is_list(field):
            raise UsageError(f"{field} is not a list, so set it instead")
        value = parse_item(field, value)
        if op == "remove":
            _check_present(view, paper_id, field, value)
            value = _before_edits(view, paper_id, field, value)
    elif op in ("set", "confirm"):
        value = parse_value(field, value, view.questionnaire)
    else:
        raise UsageError(f"the operation must be set, add, remove or confirm, not {op!r}")
    return _append(view, paper_id, field, op, value, who, why, follows)


def undo(
    view: View,
    entry_id: str,
    *,
    who: str | None = None,
    why: str = "",
    follows: str | None = LATEST,
) -> Correction:
    entry = next((entry for entry in in_force(view.log) if entry.id == entry_id), None)
    if entry is None:
        raise UsageError(f"there is no correction {entry_id!r} in force")
    return _append(view, entry.paper_id, entry.field, "undo", entry.id, who, why, follows)


def last_in_force(view: View, paper: str, field: str) -> Correction:
    check_field(field, view.questionnaire)
    paper_id = str(view.paper(paper, Filters())["paper_id"].iloc[0])
    for entry in in_force(view.log)[::-1]:
        if (entry.paper_id, entry.field) == (paper_id, field):
            return entry
    raise UsageError(f"{field} of {paper_id} has no correction to undo")


def _check_present(view: View, paper_id: str, field: str, value: str) -> None:
    """A mistyped term would otherwise be logged and remove nothing."""
    kind = view.questionnaire.details[field].kind
    terms = [
        t.value
        for r in view.readings(paper_id)
        for a in r.answers
        for t in a.terms
        if t.field == field
    ]
    current = view.paper(paper_id, Filters())[field].iloc[0]
    if identity(kind, value) not in {identity(kind, term) for term in [*terms, *current]}:
        raise UsageError(
            f"{field} of {paper_id} has no {value!r}; it has: {'; '.join(current) or 'nothing'}"
        )


def _before_edits(view: View, paper_id: str, field: str, term: str) -> str:
    """A renamed term is removed under the paper's spelling, so it stays out after an undo."""
    records, kind = view.records(Filters()), view.questionnaire.details[field].kind
    terms = (t for r in view.readings(paper_id) for a in r.answers for t in a.terms)
    own = [
        t.value for t in terms if t.field == field and records.naming.name(field, t.value) == term
    ]
    is_renamed = own and all(identity(kind, spelling) != identity(kind, term) for spelling in own)
    return own[0] if is_renamed else term


def _append(
    view: View,
    paper_id: str,
    field: str,
    op: Operation,
    value: Any,
    who: str | None,
    why: str,
    follows: str | None,
) -> Correction:
    return Log(view.directory).append(
        paper_id, field, op, value, who=clean_text(who or ""), why=clean_text(why), follows=follows
    )
