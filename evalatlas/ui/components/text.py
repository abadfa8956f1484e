"""Showing papers' and users' text as text. Streamlit renders most strings as Markdown."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Literal

import pandas as pd
import streamlit as st

from evalatlas import AtlasError


def plain(text: str, style: str = "") -> None:
    st.html(f'<p class="atlas {style}">{escape(text)}</p>')


def note(text: str, details: str = "") -> None:
    """A line of small print. ``details`` go behind a help mark."""
    if details:
        st.caption(literal(text), help=literal(details))
    else:
        plain(text, "note")


def heading(text: str, details: str = "") -> None:
    st.subheader(literal(text), anchor=False, help=literal(details) or None)


def notice(text: str, tone: Literal["good", "bad", "neutral"], floating: bool = False) -> None:
    """A coloured message. A floating one stays in sight wherever the page is scrolled to."""
    role = "alert" if tone == "bad" else "status"
    style = f"{tone} floating" if floating else tone
    st.html(f'<p class="atlas notice {style}" role="{role}">{escape(text)}</p>')


def literal(text: str) -> str:
    """The text escaped for a label, which Streamlit reads as Markdown."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def problem(error: object) -> None:
    notice(f"{str(error)[:1].upper()}{str(error)[1:].rstrip('.')}.", "bad")


@contextmanager
def stopping_on_errors() -> Iterator[None]:
    """Shows an AtlasError, and ends the page there."""
    try:
        yield
    except AtlasError as error:
        problem(error)
        st.stop()


def table(rows: pd.DataFrame, name: str = "", wraps: bool = True) -> None:
    """A short, plain table with every cell in sight."""

    def line(cells: Iterable[object], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line(row, "td") for row in rows.astype(object).fillna("–").to_numpy())
    content = f"<table><thead>{line(rows.columns, 'th')}</thead><tbody>{body}</tbody></table>"
    style = "figures wraps" if wraps else "figures"
    st.html(f'<div class="atlas {style}" data-name="{name}">{content}</div>')
