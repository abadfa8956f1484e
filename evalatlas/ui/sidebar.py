"""Navigation, and the filters that all pages share and keep in the URL."""

from dataclasses import fields
from typing import Any, NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from backend.store.filters import METHOD_NAMES, PAPER_TYPES, TERM_FILTERS, Filters
from backend.store.view import View
from evalatlas.ui import queries

PAPER, PAPERS = "pages/Paper.py", "pages/Papers.py"
_PAGES = (
    ("app.py", "Overview", ":material/explore:"),
    ("pages/Trends.py", "Trends", ":material/show_chart:"),
    ("pages/Associations.py", "Associations", ":material/grid_on:"),
    ("pages/Judges.py", "Judge versus human", ":material/balance:"),
    ("pages/Guide.py", "Task guide", ":material/menu_book:"),
    (PAPERS, "Papers", ":material/table_rows:"),
    (PAPER, "Paper", ":material/format_quote:"),
    ("pages/Review.py", "Review", ":material/fact_check:"),
    ("pages/Validation.py", "Validation", ":material/casino:"),
    ("pages/Accuracy.py", "Accuracy", ":material/target:"),
    ("pages/Terms.py", "Terms", ":material/spellcheck:"),
)
_KEYS = tuple(field.name for field in fields(Filters))
_MORE = (
    "metric",
    "criterion",
    "judge_model",
    "language",
    "method",
    "paper_type",
    "where",
    "search",
    "reader",
)
_BOUND: dict[str, Any] = {"bind": "query-params"}
LAST_PAPER, _CARRIED = "last paper", "carried filters"


def parameters() -> dict[str, list[str]]:
    """The filters in force, as URL parameters."""
    values = {key: st.session_state.get(key) for key in _KEYS}
    return {
        key: value if isinstance(value, list) else ["true" if value is True else value]
        for key, value in values.items()
        if value
    }


def set_filters(**values: Any) -> None:
    """From the next run on, these are the only filters."""
    blank: dict[str, Any] = {
        key: [] if value == () else value for key, value in vars(Filters()).items()
    }
    st.session_state[_CARRIED] = blank | values


def switch(script: str, **extra: str) -> NoReturn:
    """Streamlit drops a page's bound parameters when it leaves, so they travel in the session."""
    set_filters(**{key: st.session_state[key] for key in _KEYS})
    st.switch_page(script, query_params=extra)


def navigation(place: DeltaGenerator, read_only: bool) -> None:
    place.html('<p class="atlas brand">Eval Atlas</p>')
    for script, label, icon in _PAGES:
        paper = st.query_params.get("paper") or st.session_state.get(LAST_PAPER)
        extra = {"paper": [paper]} if script == PAPER and paper else {}
        place.page_link(script, label=label, icon=icon, query_params=parameters() | extra)
    if read_only:
        st.sidebar.caption("This dashboard is read-only.")


def filters(view: View, search_place: DeltaGenerator | None) -> Filters:
    """The search box goes in ``search_place`` on a page that has one."""
    st.session_state.update(st.session_state.pop(_CARRIED, {}))
    options = queries.filter_options(view)
    fictional = any(collection.fictional for collection in view.collections.values())
    with st.sidebar:
        _several(
            "collection", list(view.collections), "All but the examples" if fictional else "All"
        )
        for key in ("venue", "year", "task"):
            _several(key, options[key])
        _scope()
        is_used = any(st.query_params.get(key) or st.session_state.get(key) for key in _MORE)
        with st.expander(
            "More filters", st.session_state.setdefault("more filters", is_used) or is_used
        ):
            for key in _MORE[:4]:
                _several(key, options[key])
            _several("method", list(METHOD_NAMES), "Any; each one chosen is required")
            _several("paper_type", list(PAPER_TYPES))
            _several("where", options["where"], "Your own questions, or FIELD=VALUE")
            (search_place or st).text_input(
                "Search",
                placeholder="Words in the id, title or terms",
                type="search",
                key="search",
                label_visibility="collapsed" if search_place else "visible",
                **_BOUND,
            )
            st.selectbox(
                "Reader",
                _with_linked("reader", view.readers),
                index=None,
                placeholder="The collection's default",
                key="reader",
                help="Whose answers to show. By default an imported collection shows its own, and"
                " any other the best that the store has for each question.",
                **_BOUND,
            )
    return Filters.of(**{key: st.session_state[key] for key in _KEYS})


def _scope() -> None:
    with st.container(gap="xsmall"):
        st.toggle("Generation papers only", key="generation_only", **_BOUND)
        st.toggle(
            "The study's scope",
            key="study_scope",
            help="As in Yang et al. 2026: generation papers on the 30 commonest tasks, without 15"
            " tasks such as code generation, mathematical reasoning and instruction following.",
            **_BOUND,
        )
        st.toggle("Single-task papers only", key="single_task", **_BOUND)


def _several(key: str, options: list[str], placeholder: str = "All") -> None:
    st.multiselect(
        key.replace("_", " ").capitalize(),
        _with_linked(key, options),
        placeholder=placeholder,
        key=key,
        accept_new_options=key in (*TERM_FILTERS, "where"),  # Only the commonest terms are offered.
        select_all=False,
        **_BOUND,
    )


def _with_linked(key: str, options: list[str]) -> list[str]:
    """A link's value stays a choice even if no paper has it, or it would filter nothing."""
    return list(dict.fromkeys([*options, *filter(None, st.query_params.get_all(key))]))
