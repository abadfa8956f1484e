"""Cached queries. Each is keyed by the store's revision, so a change shows at once."""

import gc
from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import Any

import pandas as pd
import streamlit as st

from backend.annotation import queue
from backend.records import corrections
from backend.records.filters import TERM_FILTERS, Filters
from backend.records.selection import Papers
from backend.records.view import View, revision_of
from extraction.schema import CUSTOM

_OFFERED = 300
_LOCK = Lock()
_BY_REVISION: dict[Any, Any] = {
    View: lambda view: (str(view.directory), view.revision),
    Filters: repr,
}


def current_view(directory: Path) -> View:
    views = _views()
    with _LOCK:
        last = views.get(directory)
        if last is None or last.revision != revision_of(directory):
            views.clear()
            views[directory] = View(directory, last)
        return views[directory]


@st.cache_resource(show_spinner=False)
def _views() -> dict[Path, View]:
    """Made once, when the libraries are loaded.

    Frozen, their objects cost the collector no pauses.
    """
    import_module("scipy.stats")
    gc.freeze()
    return {}


@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs=_BY_REVISION)
def papers(view: View, filters: Filters) -> Papers:
    return view.papers(filters)


@st.cache_resource(max_entries=1, show_spinner=False, hash_funcs=_BY_REVISION)
def filter_options(view: View) -> dict[str, list[str]]:
    """The venues and years in order, and the commonest terms. Shared: do not change it."""
    everything = view.everything
    options = {name: sorted(everything.commonest(name)) for name in ("venue", "year")}
    for name, fields in TERM_FILTERS.items():
        counts = pd.concat(map(everything.counts, fields)).groupby(level=0).sum()
        options[name] = list(counts.nlargest(_OFFERED).index)
    options["where"] = [
        f"{field.removeprefix(CUSTOM)}={value}"
        for field in view.questionnaire.own
        for value in view.questionnaire.choices(field) or everything.commonest(field, _OFFERED)
    ]
    return options


@st.cache_resource(max_entries=2, show_spinner=False, hash_funcs=_BY_REVISION)
def review_queue(view: View, reader: str) -> pd.DataFrame:
    """Shared: do not change it."""
    return queue.review_queue(view, reader)


@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs=_BY_REVISION)
def near_duplicates(view: View, reader: str, field: str) -> pd.DataFrame:
    """Shared: do not change it."""
    return corrections.near_duplicates(view, view.papers(Filters(reader=reader)), field)
