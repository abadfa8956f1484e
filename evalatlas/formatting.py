"""A record's values as people read them, on pages and in the terminal."""

from typing import Any

import numpy as np
import pandas as pd

from backend.annotation.scoring import MEASURES
from backend.store.log import TERM_OPERATIONS, Correction
from extraction.agreement import ReportedValue
from extraction.schema import LABELS, NO, YES

_VERBS = {"set": "set to", "confirm": "confirmed as", "add": "added", "remove": "removed"}


def shown(field: str, value: Any) -> str:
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


def term_edit(entry: Correction) -> str:
    sources, target = ", ".join(entry.value["from"]), entry.value["to"]
    if entry.op == "merge":
        return (
            f"{sources} {'merged into' if len(entry.value['from']) > 1 else 'now goes by'}"
            f" {target}."
        )
    return f"{sources} {'split off as' if entry.op == 'split' else 'kept apart from'} {target}."


def change(entry: Correction) -> str:
    """What an entry of the log does."""
    if entry.op in TERM_OPERATIONS:
        return term_edit(entry)
    return f"{LABELS[entry.field]}: {_VERBS[entry.op]} {shown(entry.field, entry.value)}"


def accuracy_in_words(table: pd.DataFrame) -> pd.DataFrame:
    def measure(name: str) -> list[str]:
        rows = table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        return ["–" if np.isnan(row[0]) else "{:.2f} ({:.2f}–{:.2f})".format(*row) for row in rows]

    counts = [
        f"{r.n:,}" + f" (+{r.n_unanswered:,} unanswered)" * bool(r.n_unanswered)
        for r in table.itertuples()
    ]
    measures = {name.capitalize(): measure(name) for name in MEASURES}
    return pd.DataFrame(
        {"Field": table["field"], "Reader": table["reader"], "Papers": counts, **measures}
    )


def agreement_in_words(table: pd.DataFrame) -> pd.DataFrame:
    figures = table[["agreement", "kappa", "alpha"]].map(
        lambda x: "–" if np.isnan(x) else f"{x:.2f}"
    )
    who = (table["first"] + " and " + table["second"]).where(
        table["first"] != table["second"], "all"
    )
    columns = {"Field": table["field"], "Between": who, "Papers": table["n"]}
    return pd.DataFrame(columns).join(figures.set_axis(["Agreement", "κ", "α"], axis=1))
