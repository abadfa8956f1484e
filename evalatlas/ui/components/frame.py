"""What every page starts with: the store, the navigation and the shared filters.

Each page calls this itself, because a deep link on a cold server runs that page alone.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import streamlit as st

import evalatlas
from evalatlas import Atlas, AtlasError, Filters, Selection
from evalatlas.paths import store_directory
from evalatlas.ui.components import sidebar, text
from evalatlas.ui.launch import is_read_only

_STYLE = Path(__file__).with_name("style.css")
_GUARDS = Path(__file__).with_name("guards.js").read_text(encoding="utf-8")
STUDY = "study"


@dataclass(frozen=True)
class Page:
    """What a page works with. ``papers`` are those that the sidebar selects."""

    atlas: Atlas
    filters: Filters
    read_only: bool
    papers: Selection

    def require_papers(self) -> None:
        if self.papers:
            return
        if described := self.filters.describe():
            advice = "Remove one in the sidebar, or clear them all."
            text.notice(f"No paper passes these filters ({described}). {advice}", "neutral")
            st.button("Clear the filters", on_click=sidebar.set_filters)
        else:
            advice = "Choose a collection in the sidebar, or add papers on the Add papers page."
            text.notice(f"The store has no real papers. {advice}", "neutral")
        st.stop()

    def open_paper(self, paper_id: str) -> NoReturn:
        st.switch_page(sidebar.PAPER, query_params=sidebar.parameters() | {"paper": [paper_id]})


def frame(title: str, show_title: bool = True, has_search: bool = False) -> Page:
    """Starts a page that shows stored papers."""
    with _opening(title, show_title) as (atlas, read_only):
        if not atlas.collections:
            empty_store(atlas, read_only)
            st.stop()
        filters = sidebar.filters(atlas, st.container() if has_search else None)
        return Page(atlas, filters, read_only, atlas.select(filters))


def tool_frame(title: str) -> Page:
    """Starts a page that needs no stored papers, and has no filters."""
    with _opening(title, show_title=True) as (atlas, read_only):
        return Page(atlas, Filters(), read_only, atlas.select())


@st.cache_resource(max_entries=1, show_spinner=False)
def _atlas(directory: Path) -> Atlas:
    """The store, shared by all visitors."""
    import_module("scipy.stats")
    gc.freeze()  # The libraries' objects then cost the collector no pauses.
    return evalatlas.open_store(directory, missing_ok=True)


@contextmanager
def _opening(title: str, show_title: bool) -> Iterator[tuple[Atlas, bool]]:
    st.set_page_config(f"{title} · Eval Atlas", page_icon="🧭", layout="wide")
    st.html(_STYLE)
    st.html(f"<script>{_GUARDS}</script>", unsafe_allow_javascript=True)
    read_only = is_read_only(st.get_option("server.address"))
    sidebar.navigation(read_only)
    if show_title:
        st.title(title, anchor=False)
    with text.stopping_on_errors():
        yield _atlas(store_directory()), read_only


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
