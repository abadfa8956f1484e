"""The values that papers report for agreement between a judge and people."""

import pandas as pd

from extraction.agreement import ReportedValue, family_of

_TYPES = {
    "paper_id": "string", "statistic": "string", "criterion": "string", "judge_model": "string",
    "value": "Float64", "dataset": "string", "level": "string", "family": "string",
}  # fmt: skip


def judge_agreement(papers: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {"paper_id": paper_id, **reported.model_dump(), "family": family_of(reported.statistic)}
        for paper_id, items in zip(papers["paper_id"], papers["judge_agreement"], strict=True)
        for reported in map(ReportedValue.model_validate_json, items)
    ]
    return pd.DataFrame(rows, columns=list(_TYPES), dtype=object).astype(_TYPES)
