"""Filling an empty store from the dashboard."""

import streamlit as st

from evalatlas import Atlas, AtlasError
from evalatlas.ui.components import sidebar, text

STUDY = "study"


def empty_store(atlas: Atlas, read_only: bool) -> None:
    st.subheader("This store has no papers yet", anchor=False)
    text.note(str(atlas.directory))
    if not read_only:
        if st.button("Load the starter collection", type="primary"):
            with st.spinner("Loading"):
                atlas.load_starter()
            st.rerun()
        offer_study(atlas)
        st.page_link(sidebar.ADD, label="Add your own papers", icon=":material/upload:")
    st.markdown("Or read them in a terminal, then reload this page:")
    st.code("evalatlas extract path/to/papers", language="bash")


def offer_study(atlas: Atlas) -> None:
    """A button that imports the study. Its terms stay as published, so its figures come out."""
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = st.button("Load the published study", icon=":material/download:")
        text.note(
            "Downloads the results of Yang et al. 2026 for 3,334 papers (1 MB) from their site."
        )
    if not wanted:
        return
    try:
        with st.spinner("Downloading and loading"):
            atlas.import_results(STUDY, keep_terms=True)
    except AtlasError as error:
        text.notice(
            f"The study was not loaded: {error}. If you have its corpus.json, run: evalatlas import"
            " corpus.json --keep-terms",
            "bad",
        )
    else:
        sidebar.set_filters(collection=[STUDY])
        st.rerun()
