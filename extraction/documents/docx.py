"""Word documents, through Mammoth's HTML. Tracked deletions and comments are left out."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from xml.parsers.expat import ExpatError

from extraction.documents.back_matter import strip_back_matter
from extraction.documents.blocks import (
    CAPTION,
    LIST_MARKER,
    Block,
    Run,
    link_captions,
    table_block,
    text_block,
)
from extraction.documents.decoding import parse_xml, tidy, whole_number
from extraction.documents.document import Kind
from extraction.documents.headings import (
    NAMED,
    REFERENCES,
    find_headings,
    heading_level,
    promote_bold_headings,
)
from extraction.documents.limits import MAX_DOCX_XML_BYTES
from extraction.documents.table import Cell, table_from_rows
from extraction.errors import DocumentError

# The paragraph styles of Word itself and of the ACL, ACM, IEEE and Springer templates.
_STYLES = {
    "p.title": ("Title", "ACL Title", "Title_document", "paper title", "papertitle"),
    "p.caption": ("Caption", "ACL Caption", "Table Caption", "TableCaption", "table head"),
    "h1": ("ACL Section", "ACL Abstract Heading", "ACL References Header", "Head1", "heading1"),
    "h2": ("ACL Subsection", "Head2", "heading2"),
}
_STYLE_MAP = "\n".join(
    [
        *(f"p[style-name='{s}'] => {tag}:fresh" for tag, names in _STYLES.items() for s in names),
        "r[style-name='Emphasis'] => em",
    ]
)
# Mammoth drops equations and simple fields, such as a caption's number, and keeps hidden text.
_WRAPPER = re.compile(rb"</?(?:w:fldSimple|m:oMathPara)(?: [^>]*)?>")
_EQUATION = re.compile(rb"(?s)<m:oMath[ >].*?(?:</m:oMath>|\Z)")
_RUN = re.compile(rb"(?s)<w:r[ >].*?(?:</w:r>|\Z)")
_NOTE_IDS = ("footnote-", "endnote-")
# Word keeps an encrypted document, like one of its old .doc format, in a compound file.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_MAX_TITLE = 250


def parse_docx(content: bytes) -> list[Block]:
    body = parse_xml(f"<body>{tidy(_html(content))}</body>".encode())
    notes = {
        f"#{item.get('id')}": item
        for item in body.iter("li")
        if item.get("id", "").startswith(_NOTE_IDS)
    }
    blocks = [block for block in _blocks(body, notes) if block.text]
    _find_title(blocks)
    promote_bold_headings(blocks)
    if sum(block.kind == "heading" for block in blocks) < 2:
        _find_unstyled_headings(blocks)
    link_captions(blocks)
    return strip_back_matter(blocks)


def _html(content: bytes) -> str:
    import mammoth  # Only here, to keep start-up short.

    if content.startswith(_COMPOUND_FILE):
        raise DocumentError("the file is encrypted or in Word's old format; save it as plain .docx")
    try:
        content, headings = _simplified(content)
        converted = mammoth.convert_to_html(
            io.BytesIO(content),
            style_map="\n".join([_STYLE_MAP, *headings]),
            include_embedded_style_map=False,
            convert_image=lambda image: [],
        )
    except (zipfile.BadZipFile, ExpatError, OSError, KeyError, ValueError) as error:
        raise DocumentError("the file is corrupt, or not a Word document") from error
    return str(converted.value)


def _simplified(content: bytes) -> tuple[bytes, list[str]]:
    """The file's XML in the forms that Mammoth reads, and style rules for its own headings."""
    simple = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(simple, "w") as copy:
        parts = [p for p in archive.infolist() if p.filename.endswith((".xml", ".rels"))]
        if sum(part.file_size for part in parts) > MAX_DOCX_XML_BYTES:
            raise DocumentError(
                f"the document's XML is over the limit of {MAX_DOCX_XML_BYTES // 2**20} MB"
            )
        xml = {part.filename: archive.read(part) for part in parts}
        for name, text in xml.items():
            copy.writestr(
                name, _RUN.sub(_unless_hidden, _EQUATION.sub(_as_run, _WRAPPER.sub(b"", text)))
            )
    return simple.getvalue(), list(_heading_rules(xml.get("word/styles.xml", b"<styles/>")))


def _as_run(equation: re.Match[bytes]) -> bytes:
    text = b"".join(re.findall(rb"<m:t(?: [^>]*)?>([^<]*)", equation[0]))
    return b'<w:r><w:t xml:space="preserve">%s</w:t></w:r>' % text


def _unless_hidden(run: re.Match[bytes]) -> bytes:
    return b"" if b"<w:vanish/>" in run[0] else run[0]


def _heading_rules(styles: bytes) -> Iterator[str]:
    """A Mammoth style rule for each style that is based on a heading style."""
    for style in parse_xml(styles).iter("style"):
        name = next((v for key, v in style.attrib.items() if key.endswith("styleId")), "")
        bases = (value for base in style.iter("basedOn") for value in base.attrib.values())
        level = re.fullmatch(r"Heading([1-6])", next(bases, ""))
        if level and name.isalnum() and not name.startswith(("Heading", "TOC", "Title")):
            yield f"p.{name} => h{level[1]}:fresh"


def _blocks(parent: Element, notes: dict[str, Element]) -> Iterator[Block]:
    for element in parent:
        if element in notes.values():
            continue
        if element.tag in ("ul", "ol"):
            yield from _blocks(element, notes)
            continue
        if element.tag == "table":
            yield from _table(element, notes)
            continue
        yield _paragraph(element)
        yield from _notes_called(element, notes)
        for inner in (child for child in element if child.tag in ("ul", "ol")):
            yield from _blocks(inner, notes)


def _paragraph(element: Element) -> Block:
    block = text_block("prose", _runs(element))
    kinds: dict[str | None, Kind] = {"title": "title", "caption": "caption"}
    if element.tag[0] == "h" and element.tag[1:].isdecimal():
        block.kind, block.level = "heading", max(heading_level(block.text), int(element.tag[1:]))
    elif REFERENCES.fullmatch(block.text) and not block.text.endswith(":"):
        block.kind = "heading"
    else:
        block.kind = kinds.get(
            element.get("class"), "caption" if CAPTION.match(block.text) else "prose"
        )
        block.is_item = element.tag == "li" or bool(LIST_MARKER.match(block.text))
    return block


def _notes_called(element: Element, notes: dict[str, Element]) -> Iterator[Block]:
    for child in element:
        if (note := notes.get(child.get("href", ""))) is not None:
            yield text_block("footnote", _runs(note))
        elif child.tag not in ("ul", "ol"):
            yield from _notes_called(child, notes)


def _table(table: Element, notes: dict[str, Element]) -> Iterator[Block]:
    head = table.findall("thead/tr")
    rows = [*head, *table.findall("tbody/tr"), *table.findall("tr")]
    if all(len(row) < 2 for row in rows):  # A box around some paragraphs.
        yield from (block for row in rows for cell in row for block in _blocks(cell, notes))
        return
    yield table_block(table_from_rows((list(map(_cell, row)) for row in rows), len(head)))
    yield from _notes_called(table, notes)


def _cell(cell: Element) -> Cell:
    block = text_block("table", _runs(cell, with_lists=True))
    rows, columns = (whole_number(cell.get(name)) or 1 for name in ("rowspan", "colspan"))
    return Cell(block.text, rows=rows, columns=columns, is_bold=block.is_bold)


def _runs(
    element: Element, bold: bool = False, italic: bool = False, with_lists: bool = False
) -> Iterator[Run]:
    bold, italic = bold or element.tag == "strong", italic or element.tag == "em"
    space = " " if element.tag in ("p", "li", "br", "td") else ""
    is_raised_number = element.tag == "sup" and (element.text or "")[:1].isdecimal()
    yield Run(("^" if is_raised_number else space) + (element.text or ""), bold, italic)
    for child in element:
        is_note_link = child.get("href", "").removeprefix("#").startswith(_NOTE_IDS)
        if not is_note_link and (with_lists or child.tag not in ("ul", "ol")):
            yield from _runs(child, bold, italic, with_lists)
        yield Run(child.tail or "", bold, italic)


def _find_title(blocks: list[Block]) -> None:
    """Marks a short first paragraph as the title, if nothing has the Title style."""
    if not blocks or any(block.kind == "title" for block in blocks):
        return
    first = blocks[0]
    is_section = NAMED.fullmatch(first.text.lstrip("1. "))
    is_short = len(first.text) < _MAX_TITLE and not first.text.endswith(".")
    if first.kind in ("prose", "heading") and is_short and not is_section:
        first.kind, first.is_item = "title", False


def _find_unstyled_headings(blocks: list[Block]) -> None:
    """Marks as headings the paragraphs that are worded like them."""
    lines = [line for block in blocks for line in (block.text if block.kind == "prose" else "", "")]
    for index in find_headings(lines):
        block = blocks[index // 2]
        block.kind, block.level, block.is_item = "heading", heading_level(block.text), False
