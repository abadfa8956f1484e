"""Navigation, and the filters that all pages share and keep in the URL."""

from collections import Counter
from typing import NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from backend.store.filters import Filters
from backend.store.values import UNKNOWN
from backend.store.view import View

PAPER, PAPERS = "pages/Paper.py", "pages/Papers.py"
_PAGES = (
    ("app.py", "Overview", ":material/show_chart:"),
    (PAPERS, "Papers", ":material/table_rows:"),
    (PAPER, "Paper", ":material/format_quote:"),
    ("pages/Associations.py", "Associations", ":material/grid_on:"),
)
_KEYS = ("collection", "venue", "year", "task", "reader", "generation_only")
LAST_PAPER, _CARRIED = "last paper", "carried filters"


def parameters() -> dict[str, list[str]]:
    """The filters in force, as URL parameters."""
    values = {key: st.session_state.get(key) for key in _KEYS}
    return {
        key: value if isinstance(value, list) else ["true" if value is True else value]
        for key, value in values.items()
        if value
    }


def switch(script: str, **extra: str) -> NoReturn:
    """Streamlit drops a page's bound parameters when it leaves, so they travel in the session."""
    st.session_state[_CARRIED] = {key: st.session_state.get(key) for key in _KEYS}
    st.switch_page(script, query_params=extra)


def navigation(place: DeltaGenerator, read_only: bool) -> None:
    place.html('<p class="atlas brand">Eval Atlas</p>')
    for script, label, icon in _PAGES:
        paper = st.query_params.get("paper") or st.session_state.get(LAST_PAPER)
        extra = {"paper": [paper]} if script == PAPER and paper else {}
        place.page_link(script, label=label, icon=icon, query_params=parameters() | extra)
    if read_only:
        st.sidebar.caption("This dashboard is read-only.")


def filters(view: View) -> Filters:
    st.session_state.update(st.session_state.pop(_CARRIED, {}))
    everything = view.records(Filters()).frame
    tasks = Counter(task for tasks in everything["tasks"] for task in tasks)
    fictional = any(collection.fictional for collection in view.collections.values())
    with st.sidebar:
        return Filters.of(
            collection=_several(
                "collection", list(view.collections), "All but the examples" if fictional else "All"
            ),
            venue=_several("venue", sorted(set(everything["venue"].fillna(UNKNOWN)))),
            year=_several("year", sorted(set(everything["year"].astype("string").fillna(UNKNOWN)))),
            task=_several("task", [task for task, _ in tasks.most_common()]),
            reader=st.selectbox(
                "Reader",
                _with_linked("reader", view.readers),
                index=None,
                placeholder="The collection's default",
                key="reader",
                bind="query-params",
                help="Whose answers to show. By default an imported collection shows its own, and"
                " any other the best that the store has for each question.",
            ),
            generation_only=st.toggle(
                "Generation papers only", key="generation_only", bind="query-params"
            ),
        )


def _several(key: str, options: list[str], placeholder: str = "All") -> list[str]:
    return st.multiselect(
        key.capitalize(),
        _with_linked(key, options),
        placeholder=placeholder,
        key=key,
        bind="query-params",
    )


def _with_linked(key: str, options: list[str]) -> list[str]:
    """A link's value stays a choice even if no paper has it, or it would filter nothing."""
    return list(dict.fromkeys([*options, *filter(None, st.query_params.get_all(key))]))
