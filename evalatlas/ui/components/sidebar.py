"""Navigation, and the filters that all pages share and keep in the URL."""

from dataclasses import fields
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evalatlas import Atlas, Filters, schema
from evalatlas.ui.components import url_widgets

PAPER = "pages/Paper.py"
PAPERS = "pages/Papers.py"
ADD = "pages/Add.py"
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
LAST_PAPER = "last paper"
LAST_SHEET = "last sheet"
# The parameter that a page's link carries, so that it opens what was last in use there.
_IN_USE = {PAPER: ("paper", LAST_PAPER), DATASHEET: ("sheet", LAST_SHEET)}
_OPENED = "more filters opened"


def parameters() -> dict[str, list[str]]:
    """The filters in force, as URL parameters."""
    return {key: st.query_params.get_all(key) for key in _KEYS if st.query_params.get(key)}


def set_filters(**values: list[str]) -> None:
    """Makes these the only filters."""
    others = {key: st.query_params.get_all(key) for key in st.query_params if key not in _KEYS}
    st.query_params.from_dict(others | values)


def navigation(read_only: bool) -> None:
    place = st.sidebar.container(gap=None, key="navigation")
    place.html('<p class="atlas brand">Eval Atlas</p>')
    for script, label, icon in (*_PAGES, *_TOOLS):
        if script == ADD:
            place.html('<hr class="atlas">')
        extra = {}
        if script in _IN_USE:
            key, last = _IN_USE[script]
            if in_use := st.query_params.get(key) or st.session_state.get(last):
                extra = {key: [in_use]}
        place.page_link(script, label=label, icon=icon, query_params=parameters() | extra)
    if read_only:
        st.sidebar.caption("This dashboard is read-only.")


def filters(atlas: Atlas, search_place: DeltaGenerator | None) -> Filters:
    """Draws the filters and returns them. The search box goes in ``search_place``, if given."""
    options = atlas.filter_choices()
    fictional = any(collection.fictional for collection in atlas.collections.values())
    with st.sidebar:
        everything = "All but the examples" if fictional else "All"
        chosen: dict[str, Any] = {
            "collection": _several("collection", options["collection"], everything)
        }
        chosen |= {key: _several(key, options[key]) for key in ("venue", "year", "task")}
        chosen |= _scope()
        # Once open it stays so, or clearing its last filter would close it.
        is_open = st.session_state[_OPENED] = st.session_state.get(_OPENED) or bool(
            parameters().keys() - chosen.keys()
        )
        with st.expander("More filters", is_open):
            chosen |= {
                key: _several(key, options[key]) for key in schema.TERM_FILTERS if key != "task"
            }
            chosen["method"] = _several(
                "method", options["method"], "Any", help="A paper must have all that you choose."
            )
            chosen["paper_type"] = _several("paper_type", options["paper_type"])
            chosen["where"] = _several(
                "where",
                options["where"],
                "Field=value",
                help="Your own questions, or any other field.",
            )
            with search_place or st.container():
                visibility = "collapsed" if search_place else "visible"
                chosen["search"] = url_widgets.words(
                    "Search",
                    "search",
                    placeholder="Id, title or terms",
                    label_visibility=visibility,
                )
            chosen["reader"] = _reader(options["reader"])
            if "paper_id" in parameters():  # Only a link sets it.
                chosen["paper_id"] = _several("paper_id", [])
    return Filters(**chosen)


def _scope() -> dict[str, bool]:
    study = (
        "As in Yang et al. 2026: generation papers on the 30 commonest tasks, without 15 tasks such"
        " as code generation, mathematical reasoning and instruction following."
    )
    with st.container(gap="xsmall"):
        return {
            "generation_only": url_widgets.switch("Generation papers only", "generation_only"),
            "study_scope": url_widgets.switch("The study's scope", "study_scope", help_text=study),
            "single_task": url_widgets.switch("Single-task papers only", "single_task"),
        }


def _reader(readers: list[str]) -> Any:
    """The choice of reader. A link's unknown one is an error, like an unknown collection."""
    names = filter(None, [*readers, st.query_params.get("reader")])
    return url_widgets.one(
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
    is_open = key in (*schema.TERM_FILTERS, "where")  # Only the commonest terms are offered.
    label = key.replace("_", " ").capitalize()
    return url_widgets.several(
        label, key, options, placeholder=placeholder, accept_new_options=is_open, **more
    )
