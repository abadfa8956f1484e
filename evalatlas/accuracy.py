"""The measured accuracy of the readers behind a selection. docs/accuracy.md has the method."""

import json
from collections.abc import Iterable
from functools import cache

import pandas as pd

from backend.records.selection import QCET_FIELDS
from evalatlas.paths import BUNDLE
from evalatlas.selection import Selection

MEASURED = BUNDLE / "data" / "accuracy.json"
_COLUMNS = {"reader": "string", "field": "string", "f1": "Float64"}


def measured(selection: Selection, fields: Iterable[str]) -> pd.DataFrame:
    """The F1 of each of the papers' readers on each field. It is empty where none was measured.

    The starter's is that of a second labelling by the same model, so it shows only repeatability.
    """
    rows = []
    for field in dict.fromkeys(QCET_FIELDS.get(name, name) for name in fields):
        papers = selection._papers.answered(field)
        prefix = f"{papers.index.questionnaire.question_of[field]}="
        of_mixed = (
            i.removeprefix(prefix) for i in papers.commonest("readers") if i.startswith(prefix)
        )
        own = (name for name in papers.commonest("reader") if name != "mixed")
        for reader in dict.fromkeys([*own, *of_mixed]):
            rows.append((reader, field, _scores().get(reader, {}).get(field)))
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


@cache
def _scores() -> dict[str, dict[str, float]]:
    return dict(json.loads(MEASURED.read_bytes()))
