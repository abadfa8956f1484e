"""Correcting a paper's field, and undoing that. One edit is one transaction."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow.compute as pc

from backend.records.filters import Filters
from backend.records.view import View
from backend.sources.values import check_field, clean_text, parse_items, parse_value
from backend.store.log import LATEST, Correction, Log, Operation, as_edits, in_force
from extraction.errors import UsageError
from extraction.terms import identity


class Author(NamedTuple):
    """Who makes an edit and why. ``follows`` is the field's last entry that they have seen."""

    who: str | None = None
    why: str = ""
    follows: str | None = LATEST


def correct(
    view: View, paper: str, field: str, value: Any, op: Operation, author: Author
) -> Correction:
    """Logs one edit. Raises UsageError for a bad one, and ConflictError for an outdated one."""
    if op == "add":
        return correct_list(view, paper, field, value, [], author)
    if op == "remove":
        return correct_list(view, paper, field, [], value, author)
    if op not in ("set", "confirm"):
        raise UsageError(f"the operation must be set, add, remove or confirm, not {op!r}")
    change = (op, parse_value(field, value, view.questionnaire))
    return append_edit(view, view.catalogue.paper_id(paper), field, [change], author)


def correct_list(
    view: View, paper: str, field: str, add: Any, remove: Any, author: Author
) -> Correction:
    """Logs additions and removals as one edit: all of them, or none if any is wrong.

    Each item gets an entry, so that a later reading's other items still show.
    """
    check_field(field, view.questionnaire)
    paper_id = view.catalogue.paper_id(paper)
    if not view.questionnaire.is_list(field):
        raise UsageError(f"{field} is not a list, so set it instead")
    changes: list[tuple[Operation, str]] = [
        *(("remove", item) for item in _removed(view, paper_id, field, remove)),
        *(("add", item) for item in parse_items(field, add, view.questionnaire)),
    ]
    if not changes:
        raise UsageError(f"name at least one item of {field} to add or remove")
    return append_edit(view, paper_id, field, list(dict.fromkeys(changes)), author)


def undo(view: View, entry_id: str, author: Author) -> Correction:
    """Logs that the whole edit with this entry no longer holds."""
    for edit in as_edits(in_force(view.log)):
        if any(entry.id == entry_id for entry in edit):
            changes: list[tuple[Operation, str]] = [("undo", entry.id) for entry in edit]
            return append_edit(view, edit[0].paper_id, edit[0].field, changes, author)
    raise UsageError(f"there is no correction {entry_id!r} in force")


def last_in_force(view: View, paper: str, field: str) -> Correction:
    check_field(field, view.questionnaire)
    paper_id = view.catalogue.paper_id(paper)
    for entry in in_force(view.log)[::-1]:
        if (entry.paper_id, entry.field) == (paper_id, field):
            return entry
    raise UsageError(f"{field} of {paper_id} has no correction to undo")


def append_edit(
    view: View, paper_id: str, field: str, changes: Sequence[tuple[Operation, Any]], author: Author
) -> Correction:
    who, why = clean_text(author.who or ""), clean_text(author.why or "")
    return Log(view.directory).append(
        paper_id, field, changes, who=who, why=why, follows=author.follows
    )


def _removed(view: View, paper_id: str, field: str, given: Any) -> list[str]:
    """The items to log as removed. Raises UsageError for one that the paper lacks, as a typo."""
    if not (items := parse_items(field, given, view.questionnaire)):
        return []
    kind = view.questionnaire.details[field].kind
    current = view.paper(paper_id, Filters())[field].iloc[0]
    seqs = view.snapshot.lookup("readings", "paper_id", [paper_id])["seq"].to_pylist()
    answers = view.snapshot.lookup("answers", "seq", seqs).sort_by([("seq", "descending")])
    written = answers.filter(pc.field("field") == field)["value"].to_pylist()
    if isinstance(given, str) and given in current:  # One term that has a semicolon in it.
        items = [given]
    present = {identity(kind, term) for term in [*written, *current]}
    removed = []
    for item in items:
        if identity(kind, item) not in present:
            raise UsageError(
                f"{field} of {paper_id} has no {item!r}; it has: {'; '.join(current) or 'nothing'}"
            )
        # A renamed term is removed under the paper's spelling, so it stays out after an undo.
        own = [spelling for spelling in written if view.naming.name(field, spelling) == item]
        is_renamed = own and all(identity(kind, s) != identity(kind, item) for s in own)
        removed.append(own[0] if is_renamed else item)
    return removed
