"""Navigation, and the filters that all pages share and keep in the URL."""

from dataclasses import fields
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from backend.records.filters import METHOD_NAMES, PAPER_TYPES, TERM_FILTERS, Filters
from backend.records.view import View
from evalatlas.ui import linked, queries

PAPER, PAPERS, ADD = "pages/Paper.py", "pages/Papers.py", "pages/Add.py"
DATASHEET = "pages/Datasheet.py"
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
_TOOLS = (
    (ADD, "Add papers", ":material/upload:"),
    ("pages/Check.py", "Check a paper", ":material/rule:"),
    (DATASHEET, "Datasheet", ":material/assignment:"),
    ("pages/Workbench.py", "Workbench", ":material/science:"),
)
_KEYS = tuple(field.name for field in fields(Filters))
LAST_PAPER, _OPENED = "last paper", "more filters opened"


def parameters() -> dict[str, list[str]]:
    """The filters in force, as URL parameters."""
    return {key: st.query_params.get_all(key) for key in _KEYS if st.query_params.get(key)}


def set_filters(**values: list[str]) -> None:
    """From now on, these are the only filters."""
    others = {key: st.query_params.get_all(key) for key in st.query_params if key not in _KEYS}
    st.query_params.from_dict(others | values)


def navigation(read_only: bool) -> None:
    place = st.sidebar.container(gap=None, key="navigation")
    place.html('<p class="atlas brand">Eval Atlas</p>')
    for script, label, icon in (*_PAGES, *_TOOLS):
        if script == ADD:
            place.html('<hr class="atlas">')
        paper = st.query_params.get("paper") or st.session_state.get(LAST_PAPER)
        extra = {"paper": [paper]} if script == PAPER and paper else {}
        place.page_link(script, label=label, icon=icon, query_params=parameters() | extra)
    if read_only:
        st.sidebar.caption("This dashboard is read-only.")


def filters(view: View, search_place: DeltaGenerator | None) -> Filters:
    """The search box goes in ``search_place`` on a page that has one."""
    options = queries.filter_options(view)
    fictional = any(collection.fictional for collection in view.collections.values())
    with st.sidebar:
        everything = "All but the examples" if fictional else "All"
        chosen: dict[str, Any] = {
            "collection": _several("collection", list(view.collections), everything)
        }
        chosen |= {key: _several(key, options[key]) for key in ("venue", "year", "task")}
        chosen |= _scope()
        # Once open it stays so, or clearing its last filter would close it.
        is_open = st.session_state[_OPENED] = st.session_state.get(_OPENED) or bool(
            parameters().keys() - chosen.keys()
        )
        with st.expander("More filters", is_open):
            chosen |= {key: _several(key, options[key]) for key in TERM_FILTERS if key != "task"}
            chosen["method"] = _several(
                "method", list(METHOD_NAMES), "Any", help="A paper must have all that you choose."
            )
            chosen["paper_type"] = _several("paper_type", list(PAPER_TYPES))
            chosen["where"] = _several(
                "where",
                options["where"],
                "Field=value",
                help="Your own questions, or any other field.",
            )
            with search_place or st.container():
                visibility = "collapsed" if search_place else "visible"
                chosen["search"] = linked.words(
                    "Search",
                    "search",
                    placeholder="Id, title or terms",
                    label_visibility=visibility,
                )
            chosen["reader"] = _reader(view)
    return Filters.of(**chosen)


def _scope() -> dict[str, bool]:
    study = (
        "As in Yang et al. 2026: generation papers on the 30 commonest tasks, without 15 tasks such"
        " as code generation, mathematical reasoning and instruction following."
    )
    with st.container(gap="xsmall"):
        return {
            "generation_only": linked.switch("Generation papers only", "generation_only"),
            "study_scope": linked.switch("The study's scope", "study_scope", help_text=study),
            "single_task": linked.switch("Single-task papers only", "single_task"),
        }


def _reader(view: View) -> Any:
    """A link's unknown reader is an error, like an unknown collection."""
    names = filter(None, [*view.readers, st.query_params.get("reader")])
    return linked.one(
        st.selectbox,
        "Reader",
        "reader",
        {name: name for name in names},
        None,
        index=None,
        placeholder="Default",
        help="Whose answers to show. By default an imported collection shows its own, and any other"
        " the best that the store has for each question.",
    )


def _several(key: str, options: list[str], placeholder: str = "All", **more: Any) -> list[str]:
    is_open = key in (*TERM_FILTERS, "where")  # Only the commonest terms are offered.
    label = key.replace("_", " ").capitalize()
    return linked.several(
        label, key, options, placeholder=placeholder, accept_new_options=is_open, **more
    )
