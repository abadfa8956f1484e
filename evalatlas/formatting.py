"""Values, edits and counts in words, the same on pages and in the terminal."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from backend.annotation.queue import reasons as review_reasons
from backend.checks.report import source as quote_place
from backend.exchange.markup import without_controls
from backend.store.log import TERM_OPERATIONS, Correction
from extraction.agreement import ReportedValue
from extraction.schema import LABELS, NO, YES

__all__ = ["describe_edit", "quote_place", "review_reasons", "shown", "without_controls"]

_VERBS = {"set": "set to", "confirm": "confirmed as", "add": "added", "remove": "removed"}


def shown(field: str, value: Any) -> str:
    """A field's value in words."""
    if isinstance(value, list):
        return "; ".join(shown(field, item) for item in value) or "none"
    if isinstance(value, float) and not pd.isna(value):
        return f"{value:.12g}"
    if pd.isna(value):
        return "unknown"
    if isinstance(value, bool | np.bool_):
        return YES if value else NO
    if field == "judge_agreement":
        return ReportedValue.model_validate_json(value).describe()
    return str(value)


def describe_edit(entries: Sequence[Correction]) -> str:
    """What the log's entries of one edit do."""
    first = entries[0]
    if first.op not in TERM_OPERATIONS:
        changes = (f"{_VERBS[entry.op]} {shown(entry.field, entry.value)}" for entry in entries)
        return f"{LABELS[first.field]}: {', '.join(changes)}"
    sources = first.value["from"]
    verbs = {
        "merge": "merged into" if len(sources) > 1 else "now goes by",
        "split": "split off as",
        "distinct": "kept apart from",
    }
    return f"{', '.join(sources)} {verbs[first.op]} {first.value['to']}."
