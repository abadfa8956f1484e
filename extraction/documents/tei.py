"""Parsing the TEI XML that GROBID writes."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from extraction.documents.back_matter import strip_back_matter
from extraction.documents.blocks import CAPTION_LABEL, Block, Run, table_block, text_block
from extraction.documents.decoding import parse_xml, text_of, tidy, whole_number
from extraction.documents.document import Imprint, Kind
from extraction.documents.headings import heading_level
from extraction.documents.imprint import imprint_in
from extraction.documents.table import Cell, table_from_rows
from extraction.errors import DocumentError

# GROBID writes no space between these, though they never break a word.
_SPACED = frozenset({"s", "p", "div", "item", "lb", "label"})


def parse_tei(content: bytes) -> tuple[list[Block], Imprint]:
    root = parse_xml(content)
    if root.tag != "TEI":
        raise DocumentError(f"the XML is not GROBID TEI: its root element is <{root.tag}>")
    blocks = [_block("title", root.find("teiHeader//titleStmt/title"))]
    abstract = root.find("teiHeader//abstract")
    if abstract is not None and text_of(abstract):
        blocks.append(Block("heading", "Abstract"))
        blocks += [_block("prose", part) for part in abstract.findall(".//p") or [abstract]]
    for text in root.findall("text"):
        blocks += _walk(text)
    return strip_back_matter(blocks), _imprint(root)


def _imprint(root: Element) -> Imprint:
    volume = root.find("teiHeader//sourceDesc//monogr")
    if volume is None:
        return Imprint()
    date = volume.find("imprint/date")
    when = "" if date is None else date.get("when", "")[:4] or text_of(date)
    stated = imprint_in(text_of(volume.find("title")))
    return Imprint(stated.venue, stated.year or imprint_in(when).year)


def _walk(parent: Element) -> Iterator[Block]:
    for element in parent:
        match element.tag:
            case "listBibl" | "formula":
                continue
            case "div" if element.get("type") == "references":
                continue
            case "head":
                heading = _block("heading", element)
                heading.text = f"{element.get('n', '')} {heading.text}".strip()
                heading.level = heading_level(heading.text)
                yield heading
            case "note" if element.get("place") == "foot":
                yield _block("footnote", element)
            case "p" | "note" | "item":
                block = _block("prose", element)
                block.is_item = element.tag == "item"
                yield block
            case "figure":
                yield from _figure(element)
            case "table":
                yield from _table(element, None, None)
            case _:
                yield from _walk(element)


def _figure(figure: Element) -> Iterator[Block]:
    page = _page(figure)
    head, description = (list(_runs(figure.find(tag), page)) for tag in ("head", "figDesc"))
    caption = text_block("caption", description)
    label = text_block("caption", head).text
    if not (CAPTION_LABEL.match(caption.text) and caption.text.startswith(label[:7])):
        caption = text_block("caption", [*head, Run(" "), *description])
    yield caption
    for table in figure.findall("table"):
        yield from _table(table, page, caption)
    yield from (text_block("note", _runs(note, page)) for note in figure.findall("note"))


def _table(table: Element, page: int | None, caption: Block | None) -> Iterator[Block]:
    page = _page(table) or page
    if rows := table.findall("row"):
        is_header = [row.get("role") == "label" for row in rows]
        header_rows = is_header.index(False) if not all(is_header) else 0
        cells = ([_cell(cell) for cell in row.findall("cell")] for row in rows)
        yield table_block(table_from_rows(cells, header_rows), page, caption)
    else:  # GROBID before 0.6 gives a table as bare lines.
        for line in tidy("".join(table.itertext())).splitlines():
            yield text_block("table", [Run(line, page=page)])


def _cell(cell: Element) -> Cell:
    block = _block("table", cell)
    rows, columns = (whole_number(cell.get(name)) or 1 for name in ("rows", "cols"))
    return Cell(block.text, rows=rows, columns=columns, is_bold=block.is_bold)


def _block(kind: Kind, element: Element | None) -> Block:
    """An element's text as a block.

    Without coordinates of its own, it is on the page of the first thing in it that has some.
    """
    pages = map(_page, () if element is None else element.iter())
    return text_block(kind, _runs(element, next(filter(None, pages), None)))


def _runs(element: Element | None, page: int | None, style: str = "") -> Iterator[Run]:
    if element is None or (element.tag == "ref" and element.get("type") == "foot"):
        return
    page = (_page(element) if element.tag in _SPACED else None) or page
    style += element.get("rend", "")
    own = ("bold" in style, "italic" in style, page)
    space = " " if element.tag in _SPACED else ""
    yield Run(space + tidy(element.text or ""), *own)
    for child in element:
        yield from _runs(child, page, style)
        yield Run(tidy(child.tail or ""), *own)
    yield Run(space)


def _page(element: Element) -> int | None:
    """An element's page number. Its coordinates read "page,x,y,width,height", once per line."""
    return whole_number(element.get("coords", "").partition(",")[0])
