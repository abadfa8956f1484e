"""Bytes to text, or to an XML tree."""

import codecs
import io
import re
import unicodedata
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from extraction.documents.limits import MAX_XML_DEPTH
from extraction.errors import DocumentError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 20_000
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffd]")
_REPLACEMENTS = {
    **dict.fromkeys("\t\u00a0\u2002\u2003\u2007\u2009\u200a\u202f\u3000", " "),
    **dict.fromkeys("\u2010\u2011", "-"),
    **dict.fromkeys("\x0b\x85\u2028\u2029", "\n"),
    **{ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆ"},
}
_UNWANTED = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\uffff\ud800-\udfff"
    + "".join(_REPLACEMENTS)
    + "]"
)


def decode(content: bytes) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252. Raises DocumentError for binary data."""
    text = content.decode(_encoding(content), errors="replace").removeprefix("\ufeff")
    sample = text[:_SAMPLE]
    if len(_CONTROL.findall(sample)) > 0.08 * len(sample):
        raise DocumentError("the file is corrupt: it holds binary data, not text")
    return text


def _encoding(content: bytes) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    sample = content[:_SAMPLE]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > 0.3 * len(sample) and min(even, odd) < 0.05 * len(sample):
        return "utf-16-le" if odd > even else "utf-16-be"
    text = content.decode("utf-8", errors="replace")
    broken = text.count("\ufffd") - content.count("\ufffd".encode())
    if not broken:
        return "utf-8"
    # A few damaged bytes among many valid sequences are still UTF-8.
    valid = len(text) - len(text.encode("ascii", errors="ignore")) - broken
    return "utf-8" if valid > broken else "cp1252"


def tidy(text: str) -> str:
    """Unify line ends and spaces, expand ligatures and drop control characters."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = _UNWANTED.sub(lambda match: _REPLACEMENTS.get(match[0], ""), text)
    return unicodedata.normalize("NFC", text)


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
