"""What every page starts with: the store, the navigation and the shared filters.

Each page calls this itself, because a deep link on a cold server runs that page alone.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd
import streamlit as st

from backend.store.filters import Filters
from backend.store.view import View
from evalatlas.paths import store_directory
from evalatlas.ui import onboarding, queries, sidebar, text
from evalatlas.ui.launch import READ_ONLY_VARIABLE, is_loopback
from extraction.errors import AtlasError

_STYLE = Path(__file__).with_name("style.css")


@dataclass(frozen=True)
class Page:
    view: View
    filters: Filters
    read_only: bool

    @property
    def papers(self) -> pd.DataFrame:
        return queries.papers(self.view, self.filters)

    def table(self, name: str, **options: Any) -> pd.DataFrame:
        return queries.table(self.view, name, self.filters, **options)

    def require_papers(self) -> None:
        if self.papers.empty:
            st.info(
                "No paper passes these filters. Remove one in the sidebar, or choose another"
                " collection."
            )
            st.stop()

    def open_paper(self, paper_id: str) -> NoReturn:
        sidebar.switch(sidebar.PAPER, paper=paper_id)


def frame(title: str, show_title: bool = True) -> Page:
    st.set_page_config(f"{title} · Eval Atlas", page_icon="🧭", layout="wide")
    st.html(_STYLE)
    read_only = bool(os.environ.get(READ_ONLY_VARIABLE)) or not is_loopback(
        st.get_option("server.address")
    )
    navigation = st.sidebar.container(gap="xsmall")
    if show_title:
        st.title(title, anchor=False)
    try:
        view = queries.current_view(store_directory())
        if not view.collections:
            onboarding.empty_store(view, read_only)
            st.stop()
        filters = sidebar.filters(view)
        sidebar.navigation(navigation, read_only)
        view.records(filters)
    except AtlasError as error:
        text.notice(f"{str(error)[:1].upper()}{str(error)[1:]}.", "bad")
        st.stop()
    return Page(view, filters, read_only)
