"""Cached queries. Each is keyed by the store's revision, so a change shows at once."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from backend.store.filters import TERM_FILTERS, Filters
from backend.store.papers import Papers
from backend.store.view import View, revision_of

_OFFERED = 300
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
def papers(view: View, filters: Filters) -> Papers:
    return view.papers(filters)


@st.cache_resource(max_entries=1, show_spinner=False, hash_funcs=_BY_REVISION)
def filter_options(view: View) -> dict[str, list[str]]:
    """The venues and years in order, and the commonest terms. Shared: do not change it."""
    everything = view.records(Filters()).papers
    options = {name: sorted(everything.commonest(name)) for name in ("venue", "year")}
    for name, fields in TERM_FILTERS.items():
        counts = pd.concat(map(everything.counts, fields)).groupby(level=0).sum()
        options[name] = list(counts.nlargest(_OFFERED).index)
    return options
