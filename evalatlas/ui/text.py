"""Showing papers' and users' text as text. Streamlit renders most strings as Markdown."""

import re
from html import escape
from typing import Literal

import streamlit as st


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
