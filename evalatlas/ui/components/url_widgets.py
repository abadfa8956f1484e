"""Widgets whose value is a parameter of the URL, so that a link or the Back button restores it.

Streamlit's own binding drops a parameter on the way to another page, and any value that it does
not know.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from evalatlas.ui.components import links, text

_TRUE = ("true", "1", "yes", "y", "on")
_MOST = 100_000


def _plain(words: str) -> str:
    """The words without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", words).casefold()


def _bind(
    key: str, value: Any, written: Callable[[Any], list[str]], resets: Sequence[str] = ()
) -> dict[str, Any]:
    """Gives the widget the URL's value, and returns the arguments that write a change back.

    A change also removes the parameters that it ``resets``.
    """

    def write() -> None:
        kept = {k: v for k, v in links.parameters().items() if k not in (links.LIST_PAGE, *resets)}
        kept[key] = written(st.session_state[key])
        st.query_params.from_dict({name: values for name, values in kept.items() if values})

    st.session_state[key] = value
    return {"key": key, "on_change": write}


def several(
    label: str, key: str, options: Sequence[str], default: Sequence[str] = (), **more: Any
) -> list[str]:
    """A multiselect. A link's value stays a choice even if no paper has it."""
    values = list(dict.fromkeys(filter(None, st.query_params.get_all(key)))) or list(default)
    offered = list(dict.fromkeys([*options, *values]))
    st.multiselect(label, offered, select_all=False, **_bind(key, values, list), **more)
    return values


def one(
    widget: Callable[..., Any],
    label: str,
    key: str,
    options: Mapping[str, str],
    default: str | None,
    resets: Sequence[str] = (),
    **more: Any,
) -> Any:
    """A choice of one. ``options`` has each value's words, and a link may give either."""
    asked = st.query_params.get(key, "")
    alike = (v for v, words in options.items() if _plain(asked) in (_plain(v), _plain(words)))
    value = asked if asked in options else next(alike, default) if _plain(asked) else default
    if (
        asked
        and value == default
        and not (default and _plain(asked) in (_plain(default), _plain(options[default])))
    ):
        text.notice(f"{label}: there is no “{asked}” here.", "neutral")
    binding = _bind(key, value, lambda chosen: [chosen] if chosen else [], resets)
    widget(label, list(options), format_func=options.get, **binding, **more)
    return value


def is_on(key: str, default: bool = False) -> bool:
    return (st.query_params.get(key) or str(default)).lower() in _TRUE


def switch(label: str, key: str, default: bool = False, help_text: str | None = None) -> bool:
    value = is_on(key, default)
    st.toggle(
        label,
        help=help_text,
        **_bind(key, value, lambda on: [] if on == default else [str(on).lower()]),
    )
    return value


def words(label: str, key: str, **more: Any) -> str:
    value = st.query_params.get(key, "")
    st.text_input(
        label, type="search", **_bind(key, value, lambda typed: [typed] if typed else []), **more
    )
    return value.strip()


def number(label: str, key: str, **more: Any) -> int | None:
    asked = st.query_params.get(key, "")
    value = min(max(int(asked[:9]), 1), _MOST) if asked.isdecimal() else None
    st.number_input(
        label, 1, _MOST, None, **_bind(key, value, lambda n: [str(n)] if n else []), **more
    )
    return value


def list_page(pages: int) -> int:
    """Offers a list's pages where there are several, and returns the chosen one, from 1."""
    asked = st.query_params.get(links.LIST_PAGE, "")
    value = min(max(int(asked[:9]), 1), pages) if asked.isdecimal() else 1
    if pages > 1:
        key = f"page-{value}-{pages}"  # It takes no value but its default.

        def write() -> None:
            st.query_params[links.LIST_PAGE] = str(st.session_state[key])

        st.pagination(pages, default=value, key=key, on_change=write, width=330)
    return value
