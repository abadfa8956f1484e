"""Download buttons. Files are made only when a button is pressed, and on another thread."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from evalatlas import Selection, files

_IMAGES = {"svg": "image/svg+xml", "png": "image/png"}
# A button's label, and its file's suffix, media type and content.
Button = tuple[str, str, str, str | Callable[[], str | bytes]]


def table_buttons(
    name: str,
    label: str,
    table: Callable[[], pd.DataFrame],
    papers: Selection | None = None,
    image: Callable[[str], bytes] | None = None,
) -> None:
    """Buttons for a table in each format, ``image`` for each suffix, and ``papers`` as BibTeX."""
    offered: list[Button] = [
        (kind.label, suffix, kind.mime, partial(_content, suffix, table))
        for suffix, kind in files.TABLE_FORMATS.items()
    ]
    if image:
        offered += [
            (suffix.upper(), suffix, mime, partial(image, suffix))
            for suffix, mime in _IMAGES.items()
        ]
    if papers is not None:
        offered.append(("BibTeX", "bib", "application/x-bibtex", papers.bibtex))
    tasks = papers.filters.task if papers is not None else ()
    subject = re.findall(r"\w+", tasks[0].lower()) if len(tasks) == 1 else []
    buttons(name, label, offered, "-".join([name, *subject]))


def buttons(name: str, label: str, offered: Sequence[Button], file_name: str = "") -> None:
    with st.container(horizontal=True, vertical_alignment="center", key=f"download-{name}"):
        if label:
            st.caption(label, width="content")
        for title, suffix, mime, content in offered:
            st.download_button(
                title,
                content,
                file_name=f"{file_name or name}.{suffix}",
                mime=mime,
                key=f"file-{name}-{suffix}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )


def _content(suffix: str, table: Callable[[], pd.DataFrame]) -> bytes:
    return files.table_bytes(table(), suffix)
