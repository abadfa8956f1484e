"""Download buttons. Files are made only when a button is pressed, and on another thread."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from backend.exchange.formats import FORMATS, Format, bibtex
from backend.records.selection import Papers

_IMAGES = {"svg": "image/svg+xml", "png": "image/png"}
# A button's label, and its file's suffix, media type and content.
File = tuple[str, str, str, str | Callable[[], str | bytes]]


def downloads(
    name: str,
    label: str,
    table: Callable[[], pd.DataFrame],
    papers: Papers | None = None,
    image: Callable[[str], bytes] | None = None,
) -> None:
    """A table in each format, ``image`` for each suffix, and ``papers`` as BibTeX."""
    files: list[File] = [
        (f.label, suffix, f.mime, partial(_content, f, table)) for suffix, f in FORMATS.items()
    ]
    if image:
        files += [
            (suffix.upper(), suffix, mime, partial(image, suffix))
            for suffix, mime in _IMAGES.items()
        ]
    if papers is not None:
        files.append(("BibTeX", "bib", "application/x-bibtex", partial(bibtex, papers)))
    buttons(name, label, files)


def buttons(name: str, label: str, files: Sequence[File], file_name: str = "") -> None:
    with st.container(horizontal=True, vertical_alignment="center", key=f"download-{name}"):
        if label:
            st.caption(label, width="content")
        for title, suffix, mime, content in files:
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


def _content(file_format: Format, table: Callable[[], pd.DataFrame]) -> bytes:
    return file_format.write(table())
