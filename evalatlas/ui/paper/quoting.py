"""Quotes and terms as HTML. Everything that comes from a paper or a user is escaped here."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from backend.checking.report import source
from extraction.schema import Evidence

_AROUND = 140


def chip(value: str, style: str = "") -> str:
    return f'<span class="chip {style}">{escape(value)}</span>'


def remark(text: str) -> str:
    return f'<div class="note">{escape(text)}</div>'


def block(parts: Iterable[str]) -> str:
    return f'<div class="atlas">{"".join(parts)}</div>'


def quotation(quote: Mapping[str, Any], texts: Mapping[str, str]) -> str:
    """The quote, highlighted in the text around it, with its section, page and reader."""
    text, start, end = texts.get(quote["text_hash"] or ""), quote["start"], quote["end"]
    before = after = ""
    place = [
        quote["section"],
        quote["page"] and f"page {quote['page']}",
        quote["reader"] and f"read by {quote['reader']}",
    ]
    if text is None or start is None:
        place.append("as imported, not checked against the paper")
    else:
        before, after = text[max(0, start - _AROUND) : start], text[end : end + _AROUND]
        before = "… " + before.partition(" ")[2] if start > _AROUND else before
        after = after.rpartition(" ")[0] + " …" if end + _AROUND < len(text) else after
    return (
        f'<blockquote><span class="around">{_lines(before)}</span>'
        f"<mark>{escape(quote['quote'])}</mark>"
        f'<span class="around">{_lines(after)}</span>'
        f"<cite>{escape(' · '.join(filter(None, place)))}</cite></blockquote>"
    )


def alone(quote: Evidence) -> str:
    """A quote from a paper that is not stored."""
    return f"<blockquote>{escape(quote.quote)}<cite>{escape(source(quote))}</cite></blockquote>"


def _lines(text: str) -> str:
    return escape(text.replace("\n", " ¶ "))
