"""A paper to read while labelling. Nothing here shows what a reader found."""

import re
from html import escape
from itertools import groupby

import pandas as pd
import streamlit as st

from backend.records.filters import Filters
from backend.sources.anthology import page_url
from backend.store.rows import load_documents
from evalatlas.ui import phrases, text
from evalatlas.ui.frame import Page
from evalatlas.ui.paper.pdf_page import pdf_of
from extraction.documents import Document
from extraction.documents.document import RUN_IN, Section

_HEIGHT = 640


def show(page: Page, paper_id: str) -> None:
    paper = next(page.view.paper(paper_id, Filters()).itertuples())
    text.plain(paper_id if pd.isna(paper.title) else paper.title, "label")
    text_hash = None if pd.isna(paper.text_hash) else paper.text_hash
    with st.container(horizontal=True):
        if pd.notna(paper.anthology_id):
            st.link_button(
                "ACL Anthology",
                page_url(paper.anthology_id),
                icon=":material/open_in_new:",
                type="tertiary",
            )
        if pdf := pdf_of(page.view, text_hash):
            st.download_button(
                "PDF",
                pdf.read_bytes,
                f"{paper_id}.pdf",
                "application/pdf",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )
    if not text_hash:
        text.notice(
            "The store does not have this paper's text. Read it where it was published.", "neutral"
        )
        return
    words = st.text_input(
        "Find",
        key="find",
        type="search",
        placeholder="Only sentences with any of these words",
        label_visibility="collapsed",
    )
    document = load_documents(page.view.snapshot, [text_hash])[text_hash]
    with st.container(height=_HEIGHT, key="paper-text"):
        st.html(f'<div class="atlas">{_html(document, (words or "").split())}</div>')


def _html(document: Document, words: list[str]) -> str:
    wanted = re.compile(f"({'|'.join(map(re.escape, words))})", re.IGNORECASE)
    numbers = [n for n in range(len(document.sentences)) if wanted.search(document.quote(n))]

    def sentence(number: int) -> str:
        quote = document.quote(number)
        parts = wanted.split(quote) if words else [quote]
        marked = (f"<mark>{escape(p)}</mark>" if n % 2 else escape(p) for n, p in enumerate(parts))
        return "".join(marked) + (
            " " if document.sentences[number].kind == "prose" and not words else "<br>"
        )

    sections = [
        f"<p>{_heading(document.sections[section], bool(words))}"
        + "".join(sentence(n) for n in group if document.sentences[n].kind != "heading")
        + "</p>"
        for section, group in groupby(numbers, lambda n: document.sentences[n].section)
    ]
    found = f'<p class="note">{phrases.count(len(numbers), "sentence")} found.</p>' * bool(words)
    return found + "".join(sections)


def _heading(section: Section, is_excerpt: bool) -> str:
    """A run-in heading is also the start of its section's first sentence."""
    if section.level == RUN_IN and not is_excerpt:
        return ""
    return f"<b>{escape(section.title)}</b><br>"
