"""Showing papers' and users' text as text. Streamlit renders most strings as Markdown."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Literal

import pandas as pd
import streamlit as st

from extraction.errors import AtlasError


def plain(text: str, style: str = "") -> None:
    st.html(f'<p class="atlas {style}">{escape(text)}</p>')


def note(text: str) -> None:
    plain(text, "note")


def notice(text: str, tone: Literal["good", "bad", "neutral"], floating: bool = False) -> None:
    """A floating one stays in sight wherever the page is scrolled to."""
    role = "alert" if tone == "bad" else "status"
    st.html(
        f'<p class="atlas notice {tone}{" floating" * floating}" role="{role}">{escape(text)}</p>'
    )


def literal(text: str) -> str:
    """For a label, which Streamlit reads as Markdown."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def problem(error: object) -> None:
    notice(f"{str(error)[:1].upper()}{str(error)[1:].rstrip('.')}.", "bad")


@contextmanager
def stopping_on_errors() -> Iterator[None]:
    """An AtlasError is shown, and ends the page there."""
    try:
        yield
    except AtlasError as error:
        problem(error)
        st.stop()


def table(rows: pd.DataFrame, name: str = "", wraps: bool = True) -> None:
    """Short and plain, with every cell in sight."""

    def line(cells: Iterable[object], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line(row, "td") for row in rows.astype(object).fillna("–").to_numpy())
    content = f"<table><thead>{line(rows.columns, 'th')}</thead><tbody>{body}</tbody></table>"
    st.html(f'<div class="atlas figures{" wraps" * wraps}" data-name="{name}">{content}</div>')
