"""What every page starts with: the store, the navigation and the shared filters.

Each page calls this itself, because a deep link on a cold server runs that page alone.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

import streamlit as st

from backend.store.filters import Filters
from backend.store.papers import Papers
from backend.store.view import View
from evalatlas.paths import store_directory
from evalatlas.ui import onboarding, queries, sidebar, text
from evalatlas.ui.launch import is_read_only
from extraction.errors import AtlasError

_STYLE = Path(__file__).with_name("style.css")


@dataclass(frozen=True)
class Page:
    view: View
    filters: Filters
    read_only: bool

    @property
    def papers(self) -> Papers:
        return queries.papers(self.view, self.filters)

    @property
    def reader(self) -> str:
        return self.filters.reader_for(self.view.collections)

    @property
    def any_task(self) -> Papers:
        """The selection without its task filter, to compare a task with the others."""
        return queries.papers(self.view, replace(self.filters, task=()))

    def require_papers(self) -> None:
        if self.papers:
            return
        if described := self.filters.describe():
            advice = "Remove one in the sidebar, or clear them all."
            text.notice(f"No paper passes these filters ({described}). {advice}", "neutral")
            st.button("Clear the filters", on_click=sidebar.set_filters)
        else:
            advice = "Choose a collection in the sidebar, or add papers with evalatlas extract."
            text.notice(f"The store has no real papers. {advice}", "neutral")
        st.stop()

    def open_paper(self, paper_id: str) -> NoReturn:
        st.switch_page(sidebar.PAPER, query_params=sidebar.parameters() | {"paper": [paper_id]})


def frame(title: str, show_title: bool = True, has_search: bool = False) -> Page:
    st.set_page_config(f"{title} · Eval Atlas", page_icon="🧭", layout="wide")
    st.html(_STYLE)
    read_only = is_read_only(st.get_option("server.address"))
    navigation = st.sidebar.container(gap=None, key="navigation")
    if show_title:
        st.title(title, anchor=False)
    try:
        view = queries.current_view(store_directory())
        if not view.collections:
            onboarding.empty_store(view, read_only)
            st.stop()
        sidebar.navigation(navigation, read_only)
        filters = sidebar.filters(view, st.container() if has_search else None)
        queries.papers(view, filters)
    except AtlasError as error:
        text.notice(f"{str(error)[:1].upper()}{str(error)[1:]}.", "bad")
        st.stop()
    return Page(view, filters, read_only)
