"""Links within the dashboard. links.js follows them without loading the page anew."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from html import escape
from urllib.parse import urlencode

import streamlit as st

from evalatlas import Filters

FILTERS = tuple(field.name for field in fields(Filters))
# The page of a list. It starts again at the first when anything else changes.
LIST_PAGE = "page"
Value = str | Sequence[str] | None


def parameters() -> dict[str, list[str]]:
    return {key: st.query_params.get_all(key) for key in st.query_params if st.query_params[key]}


def filters() -> dict[str, list[str]]:
    """The filters in the URL, which every page shares."""
    return {key: values for key, values in parameters().items() if key in FILTERS}


def address(path: str, given: Mapping[str, Value]) -> str:
    query = urlencode({key: value for key, value in given.items() if value}, doseq=True)
    return f"{path}?{query}" if query or not path else path


def here(**changes: Value) -> str:
    """The address of this view with some parameters changed. None removes one."""
    return address("", {**parameters(), LIST_PAGE: None, **changes})


def to(path: str, **own: Value) -> str:
    """The address of a page, with the filters in force."""
    return address(path, {**filters(), **own})


def link(href: str, words: str, style: str = "", **attributes: str) -> str:
    """A link as HTML. ``aria_label`` gives the attribute aria-label."""
    more = "".join(f' {name.replace("_", "-")}="{escape(v)}"' for name, v in attributes.items())
    return f'<a class="go {style}" href="{escape(href)}"{more}>{escape(words)}</a>'


def show_link(href: str, words: str) -> None:
    st.html(f'<p class="atlas">{link(href, f"{words} →")}</p>')


def paper_in_new_tab(paper_id: str, words: str) -> str:
    """A link that opens the Paper page in a new tab, so that this one stays as it is."""
    return f'<a href="{escape(to("Paper", paper=paper_id))}" target="_blank">{escape(words)}</a>'
