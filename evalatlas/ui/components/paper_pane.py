"""The paper itself, beside its answers: a page of its PDF, or its text, with one quote marked."""

from base64 import b64encode

import streamlit as st

from evalatlas import DocumentError, Paper
from evalatlas.document_html import marked_text
from evalatlas.quote_html import Quote
from evalatlas.ui.components import controls, text


def show(paper: Paper, quote: Quote | None) -> None:
    document = paper.documents[quote["text_hash"]] if quote else paper.document
    if not document:
        return
    has_page = quote and paper.has_page_image(quote)
    views = {"PDF page": True, "Text": False}
    with st.container(horizontal=True, vertical_alignment="center"):
        as_page = has_page and controls.segments("Show", "as", views, label_visibility="collapsed")
        offer_pdf(paper)
        if document is not paper.document:
            text.note("This quote is from an earlier version of the text.")
    if quote and as_page:
        pdf_page(paper, quote)
    else:
        _pane(marked_text(document, (quote["start"], quote["end"]) if quote else None), "text")


def offer_pdf(paper: Paper) -> None:
    if pdf := paper.pdf:
        st.download_button(
            "PDF",
            pdf.read_bytes,
            f"{paper.id}.pdf",
            "application/pdf",
            key="paper-pdf",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )


def pdf_page(paper: Paper, quote: Quote) -> None:
    """The page of the stored PDF on which a quote stands."""
    try:
        png, (width, height), mark = paper.page_image(quote)
    except DocumentError as error:
        text.problem(error)
        return
    found = "on which the quote could not be located" if mark is None else "with the quote marked"
    words = f"Page {quote['page']} of the PDF, {found}."
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    _pane(
        f'<div class="note">{words}</div><div class="page">'
        f'<img src="{source}" width="{width}" height="{height}" alt="{words}">'
        f'<span data-focus style="top: {mark or 0:.1%}"></span></div>',
        "pdf",
    )


def _pane(content: str, kind: str) -> None:
    st.html(f'<div class="atlas pane {kind}" tabindex="0" aria-label="The paper">{content}</div>')
