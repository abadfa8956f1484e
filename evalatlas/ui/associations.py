"""The parts of the Associations page."""

import pandas as pd
import streamlit as st

from evalatlas.ui import charts, text
from evalatlas.ui.downloads import downloads
from evalatlas.ui.frame import Page

_METRICS, _CRITERIA = 16, 18
_WHO = {"human_criteria": ("people", "human"), "judge_criteria": ("LLM judges", "judge")}
_FEW = 30


def introduction() -> int:
    """Returns the number of papers that a term needs to be shown."""
    words, control = st.columns([4, 1], gap="large")
    words.markdown(
        "The likelihood ratio (LR) says how many times more often a criterion is assessed in papers"
        " that use a metric than in papers that do not. It shows co-use, not that the metric"
        " measures the criterion, and a shared task explains much of it."
    )
    return int(
        control.number_input(
            "Papers a term needs", 1, 1000, 1, key="min_papers", bind="query-params"
        )
    )


def heatmap(page: Page, field: str, least: int) -> None:
    assessors, adjective = _WHO[field]
    st.subheader(f"Metrics and the criteria that {assessors} assess", anchor=False)
    pairs = page.table("associations", pair=f"metrics:{field}", min_papers=least)
    if pairs.empty:
        st.info(
            f"Too few of these papers name both a metric and a {adjective} criterion. Widen the"
            " filters."
        )
        return
    metrics, criteria = _commonest(pairs, "a", _METRICS), _commonest(pairs, "b", _CRITERIA)
    shown = pairs[pairs["a"].isin(metrics) & pairs["b"].isin(criteria)]
    st.altair_chart(charts.heatmap_chart(shown, metrics, criteria), key=field)
    n = int(pairs["n"].iloc[0])
    text.note(
        f"Counts the {n:,} selected papers that name a {adjective} criterion"
        f"{', which is too few to rely on' * (n < _FEW)}, and shows their commonest terms. An empty"
        " cell has no paper. Only framed cells are unlikely to be chance (q < 0.05)."
    )
    downloads(f"associations-{field}", f"All {len(pairs):,} pairs", lambda: pairs)


def _commonest(pairs: pd.DataFrame, side: str, most: int) -> list[str]:
    terms = pairs.drop_duplicates(side).sort_values([f"n_{side}", side], ascending=[False, True])
    return list(terms[side].head(most))
