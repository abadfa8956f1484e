"""The page of a stored PDF on which a quote stands."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from backend.records.view import View
from backend.store.writer import pdf_path
from evalatlas.ui import text
from evalatlas.ui.paper.state import Paper
from extraction.documents.pdf.page_image import marked_page
from extraction.errors import DocumentError


@st.cache_data(max_entries=16, show_spinner=False)
def _marked_page(path: str, number: int, quote: str, before: str) -> tuple[bytes, bool]:
    return marked_page(Path(path), number, quote, before)


def pdf_of(view: View, text_hash: str | None) -> Path | None:
    sources = view.snapshot.lookup("sources", "text_hash", [text_hash or ""])
    paths = (pdf_path(view.directory, name) for name in sources["file_hash"].to_pylist())
    return next((path for path in paths if path.exists()), None)


def stored_pdf(view: View, quote: Mapping[str, Any]) -> Path | None:
    return pdf_of(view, quote["text_hash"]) if quote["page"] else None


def show(paper: Paper, quote: Mapping[str, Any]) -> None:
    if not (path := stored_pdf(paper.page.view, quote)):
        return
    document = paper.documents[quote["text_hash"]]
    sentence = document.sentences[document.sentence_at(quote["start"])]
    before = document.text[sentence.start : quote["start"]]
    try:
        image, is_marked = _marked_page(str(path), quote["page"], quote["quote"], before)
    except DocumentError as error:
        text.notice(f"The {error}.", "bad")
        return
    marked = "with the quote marked" if is_marked else "on which the quote could not be located"
    text.note(f"Page {quote['page']} of the PDF, {marked}.")
    st.image(image, width="stretch", output_format="PNG")
