"""Cached queries. Each is keyed by the store's revision, so a change shows at once."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from backend.exports.tables import build
from backend.store.filters import Filters
from backend.store.view import View, revision_of

_BY_REVISION: dict[Any, Any] = {
    View: lambda view: (str(view.directory), view.revision),
    Filters: repr,
}


def current_view(directory: Path) -> View:
    return _view(directory, revision_of(directory))


@st.cache_resource(max_entries=1, show_spinner=False, hash_funcs={Path: str})
def _view(directory: Path, revision: str) -> View:
    return View(directory)


@st.cache_resource(max_entries=16, show_spinner=False, hash_funcs=_BY_REVISION)
def papers(view: View, filters: Filters) -> pd.DataFrame:
    """Shared between sessions: do not change it."""
    return view.papers(filters)


@st.cache_resource(max_entries=32, show_spinner=False, hash_funcs=_BY_REVISION)
def table(view: View, name: str, filters: Filters, **options: Any) -> pd.DataFrame:
    """Shared between sessions: do not change it."""
    return build(view, name, filters, **options)
