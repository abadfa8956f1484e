"""Buttons that download papers whose text the store lacks."""

from functools import partial

import streamlit as st

from evalatlas import Atlas, AtlasError, Paper, Selection
from evalatlas.ui.components import actions, captions, links, text
from evalatlas.ui.components.frame import Page


def offer_one(page: Page, paper: Paper) -> None:
    with st.container(border=True):
        st.markdown("The store does not have this paper's text, so it has no quotes from it.")
        if page.read_only or not st.button(
            "Fetch the paper and show its evidence", type="primary", icon=":material/download:"
        ):
            return
        try:
            with st.spinner("Downloading from the ACL Anthology and reading"):
                failures = page.atlas.fetch(paper).failures
        except AtlasError as error:
            text.problem(error)
            return
        for failure in failures:
            text.notice(f"Failed: {failure.source}: {failure.reason}", "bad")
        if not failures:
            st.rerun()


def offer_all(atlas: Atlas, papers: Selection, name: str) -> None:
    """A button that fetches these papers in the background, or a link to the run under way."""
    if not (missing := papers.fetchable()):
        return
    state = atlas.background.state()
    if state and state.is_active:
        links.show_link("Add", "A run is under way. Follow it")
        return
    minutes = captions.count(max(round(len(missing) / 60), 1), "minute")
    actions.button(
        f"Fetch the {captions.count(len(missing), 'paper')} without text",
        f"fetch-{name}",
        partial(_start, atlas, missing),
        icon=":material/cloud_download:",
        help="Downloads them from the ACL Anthology, so that they get quotes. At one a second,"
        f" that takes about {minutes}. It goes on if you close this tab.",
    )


def _start(atlas: Atlas, missing: Selection) -> str:
    atlas.background.fetch(missing)
    return f"Fetching {captions.count(len(missing), 'paper')}. Add papers shows the progress."
