"""Quotes and terms as HTML, for pages and notebooks. All text is escaped here."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

from backend.checks.report import source
from backend.records.quotes import CORRECTION
from evalatlas.document_html import table_html
from evalatlas.formatting import shown
from extraction.documents import Document
from extraction.documents.table import Table
from extraction.schema import LABELS, Evidence, Reading

if TYPE_CHECKING:
    from evalatlas.paper import Paper

Quote = Mapping[str, Any]
_AROUND = 140
# A table with longer cells holds prompts or examples, and is quoted like other text.
_MAX_CELL = 400
_NOTEBOOK_STYLE = (
    "<style>.atlas .chip{border:1px solid #8888;border-radius:1em;padding:0 .5em;margin:0 .2em}"
    ".atlas .chip small{margin-left:.4em}.atlas .note,.atlas cite,.atlas .around{opacity:.7}"
    ".atlas cite{display:block;font-size:.85em}</style>"
)


class Beside(NamedTuple):
    """For quotes beside their paper: the address that shows each, and the one in view."""

    href: Callable[[Quote], str]
    chosen: Quote | None

    def link(self, quote: Quote, content: str) -> str:
        if quote["start"] is None:
            return content
        return f'<a class="go show" href="{escape(self.href(quote))}">{content}</a>'

    def has(self, quotes: list[Quote]) -> bool:
        return self.chosen is not None and self.href(self.chosen) in map(self.href, quotes)


def chip(value: str, style: str = "", mark: str = "") -> str:
    small = f"<small>{escape(mark)}</small>" if mark else ""
    return f'<span class="chip {style}">{escape(value)}{small}</span>'


def remark(text: str) -> str:
    return f'<div class="note">{escape(text)}</div>'


def block(parts: Iterable[str]) -> str:
    return f'<div class="atlas">{"".join(parts)}</div>'


def for_notebook(title: str, parts: Iterable[str]) -> str:
    """A whole result. The class keeps Jupyter from setting text between dollar signs as maths."""
    content = block([f"<h3>{escape(title)}</h3>", *parts])
    return f'{_NOTEBOOK_STYLE}<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


def paper_parts(paper: "Paper") -> Iterator[str]:
    """A paper's current answers and details, each with its quotes."""
    for name, question in paper.questionnaire.questions.items():
        value = shown(name, paper.record[name])
        yield f"<h4>{escape(question.label)} {chip(value)}</h4>"
        yield from quotations(paper.quotes_of(name)[value], paper.documents)
        for detail in question.details:
            if paper.values_of(detail.name):
                yield f"<div><b>{escape(detail.label)}</b></div>"
                yield from detail_parts(paper, detail.name)


def detail_parts(paper: "Paper", field: str, beside: Beside | None = None) -> Iterator[str]:
    """A detail's terms. Those that share their quotes, or one table, stand together above them.

    Terms without a quote are grouped by their section, where that is known.
    """
    quotes, groups = paper.quotes_of(field), defaultdict(list)
    for value in paper.values_of(field):
        sources = tuple(source_of(quote, paper.documents) for quote in quotes[value])
        groups[sources, None if sources else paper.sections.get((field, value))].append(value)
    for (shared, section), values in sorted(groups.items(), key=lambda group: any(group[0])):
        style = "corrected" if field in paper.record["corrected"] and not shared else ""
        terms = {v: _term(paper, field, v, style) for v in values if v not in shared}
        if beside and shared:
            terms = {value: beside.link(quotes[value][0], term) for value, term in terms.items()}
        chips = "".join(terms[value] for value in values if value in terms)
        place = f'<span class="note">in “{escape(section)}”</span>' if section else ""
        yield f"<div>{chips}{place}</div>"
        yield from quotations(
            [q for value in values for q in quotes[value]], paper.documents, beside
        )


def _term(paper: "Paper", field: str, value: str, style: str) -> str:
    """A term's chip. Another reader may lend its quote, but not its confidence."""
    chosen = paper.chosen.get(paper.questionnaire.question_of[field])
    own = (q for q in paper.quotes_of(field)[value] if chosen and q["reader"] == chosen.reader)
    confidence = next((quote["confidence"] for quote in own), None)
    marks = [] if confidence is None else [f"{confidence:.0%}"]
    if paper.is_inferred(field, value):
        marks.insert(0, "inferred")
    return chip(shown(field, value), style, ", ".join(marks))


def reading_parts(reading: Reading, documents: Mapping[str, Document]) -> Iterator[str]:
    """One reading's own answers and terms, each with its quotes."""

    def quoted(passages: tuple[Evidence, ...]) -> Iterator[str]:
        rows = [
            vars(p) | {"reader": reading.reader, "text_hash": p.text_hash or reading.text_hash}
            for p in passages
        ]
        return quotations(rows, documents)

    if reading.credit:
        yield remark(f"Origin: {reading.credit}.")
    if reading.prompt_tokens:
        yield remark(
            f"{reading.prompt_tokens:,} prompt and {reading.output_tokens:,} answer tokens, in"
            f" {reading.seconds:.1f} s."
        )
    for answer in reading.answers:
        yield f"<div><b>{LABELS[answer.question]}</b> {chip(answer.value or answer.status)}</div>"
        yield remark(answer.note or "")
        yield from quoted(answer.evidence)
        for term in answer.terms:
            value = chip(shown(term.field, term.value), mark="inferred" if term.inferred else "")
            yield f"<div>{LABELS[term.field]} {value}</div>"
            yield from quoted(term.evidence)
    if reading.text_hash:
        yield remark(f"Signature: {reading.signature.replace('|', ' | ')}")


def source_of(quote: Quote, documents: Mapping[str, Document]) -> Hashable:
    """What is shown for it: its table, if it is a cell or a row of one, else its own words."""
    document = documents.get(quote["text_hash"] or "")
    is_placed = document and quote["start"] is not None
    table = document.table_at(quote["start"], quote["end"]) if document and is_placed else None
    is_prose = table and any(len(cell.text) > _MAX_CELL for cell in table.cells)
    return table if table and not is_prose else str(quote["quote"])


def quotations(
    quotes: Iterable[Quote], documents: Mapping[str, Document], beside: Beside | None = None
) -> Iterator[str]:
    """Each source once. A table comes with its caption, so that is not quoted again."""
    by_source = defaultdict(list)
    for quote in quotes:
        by_source[source_of(quote, documents)].append(quote)
    captions = [s.caption for s in by_source if isinstance(s, Table) and s.caption]
    for origin, own in by_source.items():
        first, document = own[0], documents.get(own[0]["text_hash"] or "")
        place = _place(first)
        if isinstance(origin, Table) and document:
            content = table_html(document, origin, [(q["start"], q["end"]) for q in own])
        elif any(start <= (first["start"] or 0) < end for start, end in captions):
            continue
        elif document and document.text[first["start"] : first["end"]] == first["quote"]:
            content = (
                beside.link(first, _passage(first, None)) if beside else _passage(first, document)
            )
        else:
            content = _passage(first, None)
            place.append("as imported, not checked against the paper")
        cited = escape(" · ".join(place))
        style = "chosen" if beside and beside.has(own) else ""
        cited = beside.link(first, cited) if beside and document else cited
        yield f'<blockquote class="{style}">{content}<cite>{cited}</cite></blockquote>'


def _place(quote: Quote) -> list[str]:
    page = quote["page"] and f"page {quote['page']}"
    reader = quote["reader"] and f"read by {quote['reader']}"
    by = "attached to a correction" if quote["reader"] == CORRECTION else reader
    return list(filter(None, (quote["section"], page, by)))


def _passage(quote: Quote, document: Document | None) -> str:
    """The quote, highlighted in the document's text around it."""
    before, after = _around(document, quote["start"], quote["end"]) if document else ("", "")
    return (
        f'<span class="around">{_lines(before)}</span><mark>{escape(quote["quote"])}</mark>'
        f'<span class="around">{_lines(after)}</span>'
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
