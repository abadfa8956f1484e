"""Merging, renaming and splitting terms in every record, and suggesting which to merge."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz import fuzz, process

from backend.records.corrections import Author, append_edit
from backend.records.filters import Filters
from backend.records.naming import family_of
from backend.records.selection import Papers
from backend.records.view import View
from backend.sources.values import MAX_ITEMS, clean_text
from backend.store.log import Correction, Operation, in_force
from extraction.errors import UsageError
from extraction.questionnaire import Questionnaire
from extraction.terms import identity, normalise
from extraction.terms.spelling import key
from extraction.terms.vocabulary import is_known

_COMPARED = 3000
_ALIKE = 85


def term_fields(questionnaire: Questionnaire) -> list[str]:
    details = questionnaire.details.values()
    return [d.name for d in details if d.is_list and d.kind not in ("text", "agreement", "pair")]


def related_fields(field: str, questionnaire: Questionnaire) -> list[str]:
    """The fields that an edit of this field's terms applies to. Raises UsageError."""
    fields = term_fields(questionnaire)
    if field not in fields:
        raise UsageError(f"terms are in {', '.join(fields)}; not in {field!r}")
    return [f for f in fields if family_of(f, questionnaire) == family_of(field, questionnaire)]


def checked_edit(sources: Any, target: Any) -> dict[str, Any]:
    """The value of a log entry that edits terms."""
    names = [clean_text(str(name)) for name in sources] if isinstance(sources, list | tuple) else []
    target = clean_text(target) if isinstance(target, str) else ""
    if not (target and names and all(names)) or len(names) > MAX_ITEMS:
        raise UsageError(f"an edit takes 1 to {MAX_ITEMS} terms or spellings, and a name")
    return {"from": names, "to": target}


def edit_terms(
    view: View,
    op: Operation,
    field: str,
    sources: Sequence[str],
    target: str,
    author: Author,
) -> Correction:
    """Logs an edit. ``merge`` gives terms one name, and ``split`` gives spellings their own.

    ``distinct`` only records that a suggestion was wrong.
    """
    fields, value = related_fields(field, view.questionnaire), checked_edit(sources, target)
    if op == "split":
        written = view.snapshot.query(
            "SELECT DISTINCT value FROM answers WHERE list_contains(?, field)", [fields]
        )
        used = set(written["value"].to_pylist())
    else:
        records = [view.records(Filters(reader=reader)) for reader in view.catalogue.readers]
        used = {term for r in records for f in fields for term in r.papers.commonest(f)}
    if missing := [name for name in value["from"] if name not in used]:
        close = process.extractOne(missing[0], sorted(used), processor=str.lower, score_cutoff=70)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise UsageError(
            f"{field} has no {'spelling' if op == 'split' else 'term'} {missing[0]!r}{hint}"
        )
    if op == "merge" and value["from"] == [value["to"]]:
        raise UsageError("that changes nothing")
    # Logged under the first of its fields, so that two people's edits of one kind meet.
    return append_edit(view, "", fields[0], [(op, value)], author)


def edits_of(view: View, field: str) -> list[Correction]:
    """The log's entries about this field's terms, undos included."""
    first = related_fields(field, view.questionnaire)[0]
    return [entry for entry in view.log if (entry.paper_id, entry.field) == ("", first)]


def near_duplicates(view: View, papers: Papers, field: str) -> pd.DataFrame:
    """Pairs of the commonest terms that look alike, the rarer first.

    Two entries of the vocabulary are never suggested, nor names that differ in a number.
    """
    related_fields(field, view.questionnaire)
    kind, counts = view.questionnaire.details[field].kind, papers.counts(field)[:_COMPARED]
    names = list(counts.index)
    keys, meanings = [key(name) for name in names], [identity(kind, name) for name in names]
    scores = process.cdist(keys, keys, scorer=fuzz.ratio, score_cutoff=_ALIKE, dtype=np.uint8)
    codes, _ = pd.factorize(np.array(meanings, object))
    scores[codes[:, None] == codes] = 100
    # What was split off, or marked as different, is not suggested again.
    settled = {
        frozenset({entry.value["to"], name if entry.op == "distinct" else normalise(kind, name)})
        for entry in in_force(edits_of(view, field))
        for name in entry.value["from"]
    }
    rows = {}
    for rare, common in zip(*np.nonzero(np.tril(scores, -1)), strict=True):
        pair = (names[rare], names[common])
        are_entries = all(is_known(kind, normalise(kind, name)) for name in pair)
        same_numbers = re.findall(r"\d+", pair[0]) == re.findall(r"\d+", pair[1])
        is_plausible = meanings[rare] == meanings[common] or (same_numbers and not are_entries)
        if is_plausible and frozenset(pair) not in settled and rare not in rows:
            rows[rare] = (
                pair[0],
                counts.iloc[rare],
                pair[1],
                counts.iloc[common],
                scores[rare, common],
            )
    return pd.DataFrame(rows.values(), columns=["term", "n", "like", "n_like", "similarity"])
