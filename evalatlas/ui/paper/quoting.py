"""Quotes and terms as HTML. Everything that comes from a paper or a user is escaped here."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from html import escape
from typing import Any

from backend.checks.report import source
from evalatlas.ui.paper.tables import table_html
from extraction.documents import Document
from extraction.documents.table import Table
from extraction.schema import Evidence

Quote = Mapping[str, Any]
_AROUND = 140
# A table with longer cells holds prompts or examples, and is quoted like other text.
_MAX_CELL = 400


def chip(value: str, style: str = "", mark: str = "") -> str:
    small = f"<small>{escape(mark)}</small>" if mark else ""
    return f'<span class="chip {style}">{escape(value)}{small}</span>'


def remark(text: str) -> str:
    return f'<div class="note">{escape(text)}</div>'


def block(parts: Iterable[str]) -> str:
    return f'<div class="atlas">{"".join(parts)}</div>'


def source_of(quote: Quote, documents: Mapping[str, Document]) -> Hashable:
    """What is shown for it: its table, if it is a cell or a row of one, else its own words."""
    document = documents.get(quote["text_hash"] or "")
    is_placed = document and quote["start"] is not None
    table = document.table_at(quote["start"], quote["end"]) if document and is_placed else None
    is_prose = table and any(len(cell.text) > _MAX_CELL for cell in table.cells)
    return table if table and not is_prose else str(quote["quote"])


def quotations(quotes: Iterable[Quote], documents: Mapping[str, Document]) -> Iterator[str]:
    """Each source once. A table comes with its caption, so that is not quoted again."""
    by_source = defaultdict(list)
    for quote in quotes:
        by_source[source_of(quote, documents)].append(quote)
    captions = [s.caption for s in by_source if isinstance(s, Table) and s.caption]
    for shown, own in by_source.items():
        first, document = own[0], documents.get(own[0]["text_hash"] or "")
        if isinstance(shown, Table) and document:
            table = table_html(document, shown, [(quote["start"], quote["end"]) for quote in own])
            place = escape(" · ".join(_place(first)))
            yield f"<blockquote>{table}<cite>{place}</cite></blockquote>"
        elif not any(start <= (first["start"] or 0) < end for start, end in captions):
            yield _passage(first, document)


def _place(quote: Quote) -> list[str]:
    page = quote["page"] and f"page {quote['page']}"
    reader = quote["reader"] and f"read by {quote['reader']}"
    return list(filter(None, (quote["section"], page, reader)))


def _passage(quote: Quote, document: Document | None) -> str:
    """The quote, highlighted in the text around it, with its section, page and reader."""
    place = _place(quote)
    before = after = ""
    if document is None or quote["start"] is None:
        place.append("as imported, not checked against the paper")
    else:
        before, after = _around(document, quote["start"], quote["end"])
    return (
        f'<blockquote><span class="around">{_lines(before)}</span>'
        f"<mark>{escape(quote['quote'])}</mark>"
        f'<span class="around">{_lines(after)}</span>'
        f"<cite>{escape(' · '.join(place))}</cite></blockquote>"
    )


def _around(document: Document, start: int, end: int) -> tuple[str, str]:
    """Some words on each side, but none from a table beside it."""
    edges = [(table.cells[0].start, table.cells[-1].end) for table in document.tables]
    first = max((last for _, last in edges if last <= start), default=0)
    last = min((first for first, _ in edges if first >= end), default=len(document.text))
    before = document.text[max(first, start - _AROUND) : start].lstrip("| \n")
    after = document.text[end : min(last, end + _AROUND)].rstrip("| \n")
    return (
        "… " + before.partition(" ")[2] if start - _AROUND > first else before,
        after.rpartition(" ")[0] + " …" if end + _AROUND < last else after,
    )


def alone(quote: Evidence) -> str:
    """A quote from a paper that is not stored."""
    return f"<blockquote>{escape(quote.quote)}<cite>{escape(source(quote))}</cite></blockquote>"


def _lines(text: str) -> str:
    return escape(text.replace("\n", " ¶ "))
