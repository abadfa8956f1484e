"""A page's own controls. Like the filters, they live in the URL."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from evalatlas import figures
from evalatlas.schema import field_label
from evalatlas.ui.components import text, url_widgets
from evalatlas.ui.components.frame import Page

T = TypeVar("T")
_OFFERED = 300


def row() -> Any:
    return st.container(horizontal=True, vertical_alignment="bottom", gap="medium")


def views(page: Page, parts: Mapping[str, Callable[[Page], None]]) -> None:
    """A switch between a page's views. Only the chosen one is worked out."""
    segments("View", "view", parts, label_visibility="collapsed")(page)


def segments(label: str, key: str, options: Mapping[str, T], **more: Any) -> T:
    names = {name.lower().replace(" ", "-"): name for name in options}
    chosen = url_widgets.one(
        st.segmented_control, label, key, names, next(iter(names)), required=True, **more
    )
    return options[names[chosen]]


def field(label: str, key: str, fields: Sequence[str], default: str | None = None) -> str:
    options = {name: field_label(name) for name in fields}
    return str(url_widgets.one(st.selectbox, label, key, options, default or fields[0], width=230))


def terms(label: str, key: str, options: Sequence[str], placeholder: str) -> list[str]:
    """A choice of terms. It offers the first of ``options``, and the others can be typed."""
    return url_widgets.several(
        label, key, options[:_OFFERED], placeholder=placeholder, accept_new_options=True
    )


def tasks(page: Page) -> list[str]:
    """The sidebar's tasks, or else all of them. Stops the page if there is none."""
    found = figures.tasks_of(page.papers)
    if not found:
        text.notice(
            "None of the selected papers has a task. Widen the filters in the sidebar.", "neutral"
        )
        st.stop()
    return found


def one_task(page: Page) -> str:
    offered = tasks(page)
    asked = st.query_params.get("for_task")
    same = [t for t in page.papers.terms_named("tasks", asked) if t in offered] if asked else []
    if same and same[0] != asked:
        st.query_params["for_task"] = same[0]
    options = {task: task for task in [*offered[:_OFFERED], *same]}
    return str(url_widgets.one(st.selectbox, "Task", "for_task", options, offered[0], width=320))
