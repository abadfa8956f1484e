"""File pickers, and reading an uploaded paper without storing it."""

from typing import Any

import streamlit as st

from backend.checks.rules import Draft, read_draft
from backend.pipeline.tasks import File
from extraction.documents import FORMATS
from extraction.documents.limits import MAX_BYTES

_DRAFT = "last draft"


def picker(label: str, key: str, suffixes: list[str], most: int = MAX_BYTES, **more: Any) -> Any:
    return st.file_uploader(label, suffixes, key=key, max_upload_size=most // 2**20, **more)


def paper_picker(label: str, key: str, **more: Any) -> Any:
    return picker(label, key, list(FORMATS), **more)


def draft_of(file: File) -> Draft:
    """Kept for this visitor alone, since a draft may be confidential. Raises DocumentError."""
    if st.session_state.get(_DRAFT, (None,))[0] != file:
        with st.spinner("Reading the paper…"):
            st.session_state[_DRAFT] = file, read_draft(file)
    draft: Draft = st.session_state[_DRAFT][1]
    return draft
