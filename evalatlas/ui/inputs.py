"""The widget for a value of any field."""

from typing import Any

import streamlit as st

from backend.sources.values import UNKNOWN
from extraction.questionnaire import Questionnaire
from extraction.schema import LABELS, QUESTIONS
from extraction.terms.vocabulary import vocabulary

_SUGGESTED = ("task", "dataset", "language", "metric", "method", "criterion")


def field_input(
    field: str, value: Any, key: str, questionnaire: Questionnaire, may_be_unknown: bool = True
) -> None:
    """``value`` is in the form that is stored."""
    label, choices = LABELS[field], questionnaire.choices(field)
    if questionnaire.is_list(field):
        kind = questionnaire.details[field].kind
        known = sorted(vocabulary(kind).entries) if kind in _SUGGESTED else []
        options = list(dict.fromkeys([*(value or []), *known]))
        st.multiselect(
            label,
            options,
            value,
            key=key,
            accept_new_options=True,
            placeholder="Type Metric -> Criterion" if kind == "pair" else "Choose or type",
            select_all=False,
        )
    elif choices:
        options = [*choices, *[UNKNOWN] * may_be_unknown]
        index = options.index(value or UNKNOWN) if value or may_be_unknown else None
        if field in QUESTIONS or questionnaire.is_yes_no(field):
            st.radio(label, options, index, key=key, horizontal=True)
        else:  # A radio button would render a user's choices as Markdown.
            st.selectbox(label, options, index, key=key)
    else:
        st.text_input(label, "" if value is None else str(value), key=key, placeholder=UNKNOWN)
