"""Filling a store from the dashboard."""

import streamlit as st

from backend.exchange.imports import load_results
from backend.exchange.results import store_imported
from backend.exchange.study import STUDY
from backend.records.view import View
from evalatlas.shipped import load_starter
from evalatlas.ui import sidebar, text
from extraction.errors import AtlasError


def empty_store(view: View, read_only: bool) -> None:
    st.subheader("This store has no papers yet", anchor=False)
    text.note(str(view.directory))
    if not read_only:
        if st.button("Load the starter collection", type="primary"):
            with st.spinner("Loading"):
                load_starter(view.directory)
            st.rerun()
        offer_study(view)
        st.page_link(sidebar.ADD, label="Add your own papers", icon=":material/upload:")
    st.markdown("Or read them in a terminal, then reload this page:")
    st.code("evalatlas extract path/to/papers", language="bash")


def offer_study(view: View) -> None:
    """Terms stay as published, so that the study's own figures come out."""
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = st.button("Load the published study", icon=":material/download:")
        text.note(
            "Downloads the results of Yang et al. 2026 for 3,334 papers (1 MB) from their site."
        )
    if not wanted:
        return
    try:
        with st.spinner("Downloading and loading"):
            loaded = load_results([STUDY])
            store_imported(
                view.directory, loaded.papers, STUDY, loaded.description, keep_terms=True
            )
    except AtlasError as error:
        text.notice(
            f"The study was not loaded: {error}. If you have its corpus.json, run: evalatlas import"
            " corpus.json --keep-terms",
            "bad",
        )
    else:
        sidebar.set_filters(collection=[STUDY])
        st.rerun()
