"""GROBID TEI."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from extraction.documents.back_matter import strip_back_matter
from extraction.documents.decoding import tidy
from extraction.documents.document import Block, Kind
from extraction.documents.headings import heading_level
from extraction.documents.safe_xml import parse_xml, text_of
from extraction.errors import DocumentError


def parse_tei(content: bytes) -> list[Block]:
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
    return strip_back_matter(blocks)


def _walk(parent: Element) -> Iterator[Block]:
    for element in parent:
        match element.tag:
            case "listBibl" | "formula":
                continue
            case "div" if element.get("type") == "references":
                continue
            case "head":
                title = f"{element.get('n', '')} {tidy(text_of(element))}".strip()
                yield Block("heading", title, level=heading_level(title))
            case "p" | "note" | "item":
                yield _block("prose", element)
            case "figure":
                yield from _figure(element)
            case "table":
                yield from _rows(element)
            case _:
                yield from _walk(element)


def _figure(figure: Element) -> Iterator[Block]:
    head, description = text_of(figure.find("head")), text_of(figure.find("figDesc"))
    caption = description if description.startswith(head[:7]) else f"{head} {description}"
    yield Block("caption", tidy(caption).strip())
    for table in figure.findall("table"):
        yield from _rows(table)


def _rows(table: Element) -> Iterator[Block]:
    rows = [" | ".join(text_of(cell) for cell in row) for row in table.findall("row")]
    # Old GROBID versions give a table as bare lines.
    for row in rows or "".join(table.itertext()).splitlines():
        yield Block("table", " ".join(tidy(row).split()))


def _block(kind: Kind, element: Element | None) -> Block:
    if element is None:
        return Block(kind, "")
    for sentence in element.findall("s"):
        sentence.tail = f" {sentence.tail or ''}"
    block = Block(kind, tidy(text_of(element)))
    located = (e.get("coords", "").partition(",")[0] for e in element.iter())
    if page := next((p for p in located if p.isdecimal() and len(p) < 5), None):
        block.pages.append((0, int(page)))
    return block
