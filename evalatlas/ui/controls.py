"""A page's own controls. Like the filters, they live in the URL, under their labels' words."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from backend.store.filters import matching
from evalatlas.ui import phrases, text
from evalatlas.ui.frame import Page

T = TypeVar("T")
_BOUND: dict[str, Any] = {"bind": "query-params"}
_OFFERED = 300


def row() -> Any:
    return st.container(horizontal=True, vertical_alignment="bottom", gap="medium")


def views(page: Page, parts: Mapping[str, Callable[[Page], None]]) -> None:
    """Only the chosen view is worked out."""
    segments("View", "view", parts, label_visibility="collapsed")(page)


def segments(label: str, key: str, options: Mapping[str, T], **more: Any) -> T:
    names = list(options)
    chosen = st.segmented_control(
        label, names, default=names[0], required=True, key=key, **_BOUND, **more
    )
    return options[chosen if chosen in options else names[0]]


def field(label: str, key: str, fields: Sequence[str], default: str | None = None) -> str:
    options = {phrases.label(name): name for name in fields}
    index = fields.index(default) if default else 0
    return options[st.selectbox(label, list(options), index, key=key, width=230, **_BOUND)]


def switch(label: str, key: str, default: bool = False, help_text: str | None = None) -> bool:
    return st.toggle(label, default, key=key, help=help_text, **_BOUND)


def terms(label: str, key: str, options: Sequence[str], placeholder: str) -> list[str]:
    """Offers the first of ``options``; the others can be typed."""
    linked = [name for name in st.query_params.get_all(key) if name]
    offered = list(dict.fromkeys([*options[:_OFFERED], *linked]))
    return st.multiselect(
        label,
        offered,
        key=key,
        placeholder=placeholder,
        accept_new_options=True,
        select_all=False,
        **_BOUND,
    )


def tasks(page: Page) -> list[str]:
    """The sidebar's tasks, or else all of them, commonest first.

    Stops the page if there is none.
    """
    found = page.papers.commonest("tasks")
    if page.filters.task:
        wanted = matching(page.papers.whole, ["tasks"], page.filters.task)
        found = [task for task in found if task in wanted]
    if not found:
        text.notice(
            "None of the selected papers has a task. Widen the filters in the sidebar.", "neutral"
        )
        st.stop()
    return found


def one_task(page: Page) -> str:
    return str(st.selectbox("Task", tasks(page)[:_OFFERED], key="for_task", width=320, **_BOUND))
