"""Quotes, tables and terms as HTML, for pages and notebooks. All text is escaped here."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING, Any

from backend.checks.report import source
from evalatlas.formatting import shown
from extraction.documents import Document
from extraction.documents.document import RUN_IN, Section
from extraction.documents.table import Cell, Span, Table
from extraction.schema import LABELS, Evidence, Reading

if TYPE_CHECKING:
    from evalatlas.paper import Paper

Quote = Mapping[str, Any]
_AROUND = 140
# A table with longer cells holds prompts or examples, and is quoted like other text.
_MAX_CELL = 400
# A longer table is shown as its header and the rows around those that are cited.
_MAX_WHOLE_ROWS = 14
_ROWS_AROUND = 1
# A column with a longer cell is set as text: flush left, and wrapped.
_LONG_CELL = 40
_NOTEBOOK_STYLE = (
    "<style>.atlas .chip{border:1px solid #8888;border-radius:1em;padding:0 .5em;margin:0 .2em}"
    ".atlas .chip small{margin-left:.4em}.atlas .note,.atlas cite,.atlas .around{opacity:.7}"
    ".atlas cite{display:block;font-size:.85em}</style>"
)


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


def detail_parts(paper: "Paper", field: str) -> Iterator[str]:
    """A detail's terms. Those that share their quotes, or one table, stand together above them.

    Terms without a quote are grouped by their section, where that is known.
    """
    quotes, groups = paper.quotes_of(field), defaultdict(list)
    for value in paper.values_of(field):
        sources = tuple(source_of(quote, paper.documents) for quote in quotes[value])
        groups[sources, None if sources else paper.sections.get((field, value))].append(value)
    for (shared, section), values in sorted(groups.items(), key=lambda group: any(group[0])):
        style = "corrected" if field in paper.record["corrected"] and not shared else ""
        chips = "".join(_term(paper, field, v, style) for v in values if v not in shared)
        place = f'<span class="note">in “{escape(section)}”</span>' if section else ""
        yield f"<div>{chips}{place}</div>"
        yield from quotations([q for value in values for q in quotes[value]], paper.documents)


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


def quotations(quotes: Iterable[Quote], documents: Mapping[str, Document]) -> Iterator[str]:
    """Each source once. A table comes with its caption, so that is not quoted again."""
    by_source = defaultdict(list)
    for quote in quotes:
        by_source[source_of(quote, documents)].append(quote)
    captions = [s.caption for s in by_source if isinstance(s, Table) and s.caption]
    for origin, own in by_source.items():
        first, document = own[0], documents.get(own[0]["text_hash"] or "")
        if isinstance(origin, Table) and document:
            table = table_html(document, origin, [(quote["start"], quote["end"]) for quote in own])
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
    if not document or document.text[quote["start"] : quote["end"]] != quote["quote"]:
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


def table_html(document: Document, table: Table, cited: list[Span]) -> str:
    """A paper's table, with the cited cells marked."""
    marked = {
        c for c in table.cells if any(c.start < end and start < c.end for start, end in cited)
    }
    named = {c for cell in marked for c in (*table.column_headers(cell), *table.row_labels(cell))}
    rows = "".join(_rows(table, _shown_rows(table, marked), marked, named))
    caption = document.text[slice(*table.caption)] if table.caption else ""
    notes = " ".join(document.text[start:end] for start, end in table.notes)
    return (
        f'<div class="caption">{escape(caption)}</div>'
        f'<div class="paper-table" tabindex="0"><table>{rows}</table></div>'
        f'<div class="note">{escape(notes)}</div>'
    )


def _shown_rows(table: Table, marked: set[Cell]) -> list[int]:
    count = len(table.rows)
    if count <= _MAX_WHOLE_ROWS:
        return list(range(count))
    kept = set(range(table.header_rows))
    for cell in marked:
        above = [*table.column_headers(cell), *table.row_labels(cell), table.group_of(cell)]
        kept.update(other.row for other in above if other and other.rows == 1)
        kept.update(range(max(0, cell.row - _ROWS_AROUND), min(count, cell.row + _ROWS_AROUND + 1)))
    return sorted(kept)


def _rows(table: Table, numbers: list[int], marked: set[Cell], named: set[Cell]) -> Iterator[str]:
    """A cell that spans rows starts again after those that are left out."""
    visible, expected = set(numbers), 0
    long = {c.column for c in table.cells if len(c.text) > _LONG_CELL and c.columns == 1}
    for row in numbers:
        if row > expected:
            yield _left_out(table, row - expected)
        expected = row + 1
        yield "<tr>"
        for column in range(table.width):
            cell = table.at(row, column)
            if cell is None:
                yield "<td></td>"
            elif cell.column == column and (cell.row == row or row - 1 not in visible):
                end = cell.row + cell.rows
                height = next((r for r in range(row, end) if r not in visible), end) - row
                yield _cell(table, cell, height, cell in marked, cell in named, column in long)
        yield "</tr>"
    if expected < len(table.rows):
        yield _left_out(table, len(table.rows) - expected)


def _left_out(table: Table, count: int) -> str:
    words = "1 more row" if count == 1 else f"{count} more rows"
    return f'<tr><td class="left-out" colspan="{table.width}">… {words}</td></tr>'


def _cell(
    table: Table, cell: Cell, height: int, is_marked: bool, is_named: bool, is_long: bool
) -> str:
    tag = "th" if table.is_header(cell) else "td"
    text = f"<b>{escape(cell.text)}</b>" if cell.is_bold else escape(cell.text)
    classes = {
        "named": is_named,
        "label": cell.column < table.label_columns,
        "long": is_long,
    }
    style = " ".join(name for name, holds in classes.items() if holds)
    return (
        f'<{tag} class="{style}" rowspan="{height}" colspan="{cell.columns}">'
        f"{f'<mark>{text}</mark>' if is_marked else text}</{tag}>"
    )


def document_html(document: Document, words: list[str]) -> str:
    """A whole text. With ``words``, only the sentences that have any, with those marked."""
    wanted = re.compile(f"({'|'.join(map(re.escape, words))})", re.IGNORECASE)
    numbers = [n for n in range(len(document.sentences)) if wanted.search(document.quote(n))]

    def sentence(number: int) -> str:
        quote = document.quote(number)
        parts = wanted.split(quote) if words else [quote]
        marked = (f"<mark>{escape(p)}</mark>" if n % 2 else escape(p) for n, p in enumerate(parts))
        return "".join(marked) + (
            " " if document.sentences[number].kind == "prose" and not words else "<br>"
        )

    sections = [
        f"<p>{_heading(document.sections[section], bool(words))}"
        + "".join(sentence(n) for n in group if document.sentences[n].kind != "heading")
        + "</p>"
        for section, group in groupby(numbers, lambda n: document.sentences[n].section)
    ]
    count = f"{len(numbers):,} {'sentence' if len(numbers) == 1 else 'sentences'}"
    return block([remark(f"{count} found."), *sections] if words else sections)


def _heading(section: Section, is_excerpt: bool) -> str:
    """A section's heading. A run-in one is already the start of its first sentence."""
    if section.level == RUN_IN and not is_excerpt:
        return ""
    return f"<b>{escape(section.title)}</b><br>"
