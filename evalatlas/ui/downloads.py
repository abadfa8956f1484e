"""Download buttons, one for each export format."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from backend.exports.formats import FORMATS, Format


def downloads(name: str, label: str, table: Callable[[], pd.DataFrame]) -> None:
    """``table`` is called only when a button is pressed, and on another thread."""
    with st.container(horizontal=True, vertical_alignment="center", key=f"download-{name}"):
        st.caption(label, width="content")
        for suffix, file_format in FORMATS.items():
            st.download_button(
                file_format.label,
                partial(_content, file_format, table),
                file_name=f"{name}.{suffix}",
                mime=file_format.mime,
                key=f"file-{name}-{suffix}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )


def _content(file_format: Format, table: Callable[[], pd.DataFrame]) -> bytes:
    return file_format.write(table())
