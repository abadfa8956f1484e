"""What every page starts with: the store, the navigation and the shared filters.

Each page calls this itself, because a deep link on a cold server runs that page alone.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import streamlit as st

import evalatlas
from evalatlas import Atlas, AtlasError, Filters, Selection
from evalatlas.paths import store_directory
from evalatlas.ui import launch
from evalatlas.ui.components import filters, links, navigation, text

_STYLE = Path(__file__).with_name("style.css")
_SCRIPTS = "".join(
    Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("guards.js", "links.js")
)
_WIDE_PAGES = ("Papers", "Paper")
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
        if self.filters.generation_only and (others := self.papers.but(generation_only=False)):
            text.notice(
                f"No selected paper generates text. There are {len(others):,} others.", "neutral"
            )
            links.show_link(links.here(generation_only="false"), "Count those")
        elif links.filters():
            advice = "Remove one above, or clear them all."
            text.notice(
                f"No paper passes these filters ({self.filters.describe()}). {advice}", "neutral"
            )
            st.button("Clear the filters", on_click=filters.replace_all)
        else:
            advice = "Choose a collection in the sidebar, or add papers on the Add papers page."
            text.notice(f"The store has no real papers. {advice}", "neutral")
        st.stop()


def frame(title: str, has_sidebar: bool = True, has_own_search: bool = False) -> Page:
    """Starts a page of stored papers. One with shares counts generation papers by default."""
    with _opening(title) as atlas:
        if not atlas.collections:
            empty_store(atlas)
            st.stop()
        has_shares = title in navigation.GROUPS["Explore"]
        if has_sidebar:
            filters.show_sidebar(atlas, has_shares, has_search=not has_own_search)
        filters.show_active(has_shares)
        chosen = filters.in_url(has_shares)
        papers = atlas.select(chosen)
        with st.empty():  # Always there, so that what follows keeps its position.
            if kept := papers.kept_by_imports():
                listed = ", ".join(f"{name} ({n:,})" for name, n in kept.items())
                text.note(
                    f"Some papers pass these filters only by their imported answers: {listed}."
                    " Their records here come from another reader."
                )
        return Page(atlas, chosen, is_read_only(), papers)


def tool_frame(title: str) -> Page:
    """Starts a page that needs no stored papers, and has no filters."""
    with _opening(title) as atlas:
        return Page(atlas, Filters(), is_read_only(), atlas.select())


def is_read_only() -> bool:
    return launch.is_read_only(st.get_option("server.address"))


def shared_atlas() -> Atlas:
    """The store, shared by all visitors."""
    return _atlas(store_directory())


@st.cache_resource(max_entries=1, show_spinner=False)
def _atlas(directory: Path) -> Atlas:
    import_module("scipy.stats")
    gc.freeze()  # The libraries' objects then cost the collector no pauses.
    return evalatlas.open_store(directory, missing_ok=True)


@contextmanager
def _opening(title: str) -> Iterator[Atlas]:
    st.set_page_config(f"{title} · Eval Atlas", page_icon="🧭", layout="wide")
    st.html(_STYLE)
    if title in _WIDE_PAGES:
        st.html('<style>div[data-testid="stMainBlockContainer"] { max-width: none; }</style>')
    st.html(f"<script>{_SCRIPTS}</script>", unsafe_allow_javascript=True)
    navigation.show(title, is_read_only())
    with text.stopping_on_errors():
        yield shared_atlas()


def empty_store(atlas: Atlas) -> None:
    st.subheader("This store has no papers yet", anchor=False)
    text.note(str(atlas.directory))
    if not is_read_only():
        if st.button("Load the starter collection", type="primary"):
            with st.spinner("Loading"):
                atlas.load_starter()
            st.rerun()
        offer_study(atlas)
        links.show_link("Add", "Add your own papers")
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
        filters.replace_all(collection=[STUDY])
        st.rerun()
