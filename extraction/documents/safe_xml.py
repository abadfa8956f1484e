"""XML parsing that refuses entity declarations and runaway nesting."""

import io
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from extraction.documents.decoding import decode
from extraction.documents.limits import MAX_XML_DEPTH
from extraction.errors import DocumentError


def parse_xml(content: bytes) -> Element:
    """The root element, with namespaces removed from tags. Raises DocumentError."""
    depth = 0
    # Editors re-encode a file without updating its declaration, so the bytes decide.
    events = iterparse(io.StringIO(decode(content).lstrip()), events=("start", "end"))
    try:
        for event, element in events:
            if event == "end":
                depth -= 1
                continue
            depth += 1
            element.tag = element.tag.rpartition("}")[2]
            if depth > MAX_XML_DEPTH:
                raise DocumentError(f"the XML is nested over the limit of {MAX_XML_DEPTH} levels")
    except DefusedXmlException as error:
        raise DocumentError("the XML declares entities, which are not allowed") from error
    except ParseError as error:
        raise DocumentError(f"the XML is corrupt: {error}") from error
    root: Element = events.root
    return root


def text_of(element: Element | None) -> str:
    """All the text inside an element, on one line."""
    return "" if element is None else " ".join("".join(element.itertext()).split())


def whole_number(attribute: str | None) -> int | None:
    """An attribute's value, if it is a small whole number."""
    return int(attribute) if attribute and attribute.isdecimal() and len(attribute) < 5 else None
