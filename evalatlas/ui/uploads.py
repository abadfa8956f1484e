"""File pickers."""

from typing import Any

import streamlit as st

from extraction.documents import FORMATS
from extraction.documents.limits import MAX_BYTES


def paper_picker(label: str, key: str, **more: Any) -> Any:
    return st.file_uploader(
        label, list(FORMATS), key=key, max_upload_size=MAX_BYTES // 2**20, **more
    )
