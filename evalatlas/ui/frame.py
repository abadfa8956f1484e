"""What every page starts with: the store, the navigation and the shared filters.

Each page calls this itself, because a deep link on a cold server runs that page alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

import streamlit as st

from backend.records.filters import Filters
from backend.records.selection import Papers
from backend.records.view import View
from evalatlas.paths import store_directory
from evalatlas.ui import onboarding, queries, sidebar, text
from evalatlas.ui.launch import is_read_only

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
            advice = "Choose a collection in the sidebar, or add papers on the Add papers page."
            text.notice(f"The store has no real papers. {advice}", "neutral")
        st.stop()

    def open_paper(self, paper_id: str) -> NoReturn:
        st.switch_page(sidebar.PAPER, query_params=sidebar.parameters() | {"paper": [paper_id]})


def frame(title: str, show_title: bool = True, has_search: bool = False) -> Page:
    with _opening(title, show_title) as (view, read_only):
        if not view.collections:
            onboarding.empty_store(view, read_only)
            st.stop()
        filters = sidebar.filters(view, st.container() if has_search else None)
        queries.papers(view, filters)
    return Page(view, filters, read_only)


def tool_frame(title: str) -> Page:
    """For a page that needs no stored papers, and has no filters."""
    with _opening(title, show_title=True) as (view, read_only):
        return Page(view, Filters(), read_only)


@contextmanager
def _opening(title: str, show_title: bool) -> Iterator[tuple[View, bool]]:
    st.set_page_config(f"{title} · Eval Atlas", page_icon="🧭", layout="wide")
    st.html(_STYLE)
    read_only = is_read_only(st.get_option("server.address"))
    sidebar.navigation(read_only)
    if show_title:
        st.title(title, anchor=False)
    with text.stopping_on_errors():
        yield queries.current_view(store_directory()), read_only
