"""A record's values as people read them, on pages and in the terminal."""

from typing import Any

import numpy as np
import pandas as pd

from extraction.agreement import ReportedValue
from extraction.schema import NO, YES


def shown(field: str, value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(shown(field, item) for item in value) or "none"
    if pd.isna(value):
        return "unknown"
    if isinstance(value, bool | np.bool_):
        return YES if value else NO
    if field == "judge_agreement":
        return ReportedValue.model_validate_json(value).describe()
    return str(value)
