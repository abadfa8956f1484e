"""Widgets for a field's value, a file, and a model."""

from typing import Any

import streamlit as st

from evalatlas import AtlasError, File, files, runs, schema
from evalatlas.schema import LABELS, QUESTIONS, UNKNOWN, Questionnaire
from evalatlas.ui.components import text


def field_input(
    field: str, value: Any, key: str, questionnaire: Questionnaire, may_be_unknown: bool = True
) -> None:
    """The widget for any field. ``value`` is in the form that is stored."""
    label, choices = LABELS[field], questionnaire.choices(field)
    if questionnaire.is_list(field):
        kind = questionnaire.details[field].kind
        known = schema.known_terms(questionnaire.details[field])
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
        options = [*choices, UNKNOWN] if may_be_unknown else list(choices)
        index = options.index(value or UNKNOWN) if value or may_be_unknown else None
        if field in QUESTIONS or questionnaire.is_yes_no(field):
            st.radio(label, options, index, key=key, horizontal=True)
        else:  # A radio button would render a user's choices as Markdown.
            st.selectbox(label, options, index, key=key)
    else:
        st.text_input(label, "" if value is None else str(value), key=key, placeholder=UNKNOWN)


def picker(
    label: str, key: str, suffixes: list[str], most: int = files.MAX_BYTES, **more: Any
) -> Any:
    return st.file_uploader(label, suffixes, key=key, max_upload_size=most // 2**20, **more)


def paper_picker(label: str, key: str, **more: Any) -> Any:
    return picker(label, key, list(files.PAPER_SUFFIXES), **more)


def file_of(upload: Any) -> File:
    return File(upload.name, upload.getvalue())


def offered_models() -> list[str] | None:
    """Ollama's models, or None once the page has said why there is no server."""
    try:
        return runs.installed_models()
    except AtlasError as error:
        text.problem(str(error).partition(", or name yours")[0])
        return None
