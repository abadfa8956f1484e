"""Bytes to text, or to an XML tree."""

import io
import re
import unicodedata
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError

import chardet
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from extraction.documents.limits import MAX_XML_DEPTH
from extraction.errors import DocumentError

# With every encoding that chardet knows, it misread 7 of 25 short Western tables.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "big5hkscs", "cp932", "cp949"),
)
# Stray control bytes would pass for binary data, and long stretches of ASCII would drown the few
# Chinese words of an English paper.
_STRAY = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_LONG_ASCII = re.compile(rb"([\x01-\x7f]{20})[\x01-\x7f]+([\x01-\x7f]{20})")
_XML_ENCODING = re.compile(rb"(?i)\s*<\?xml [^>]*encoding=.(?!utf)([\w-]+)")
_FOREIGN_WORD = re.compile(r"[^\x00-\x7f]{2}")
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


def decode(content: bytes, declared: str | None = None) -> str:
    """The text of a file. Raises DocumentError for binary data.

    Editors re-encode a file and leave its ``declared`` encoding, so Unicode overrules that.
    """
    is_wide = content.count(0) > len(content) / 5
    telling = content if is_wide else _LONG_ASCII.sub(rb"\1\2", _STRAY.sub(b"", content))
    found = chardet.detect(telling, include_encodings=_ENCODINGS, no_match_encoding="cp1252")
    encoding = found["encoding"] or "cp1252"
    if not encoding.lower().startswith("utf"):
        encoding = _checked(encoding, telling, declared)
    text = content.decode(encoding, errors="replace").removeprefix("\ufeff")
    sample = text[:_SAMPLE]
    if len(_CONTROL.findall(sample)) > 0.08 * len(sample):
        raise DocumentError("the file is corrupt: it holds binary data, not text")
    return text


def _checked(guess: str, content: bytes, declared: str | None) -> str:
    """The encoding to use where chardet guesses an old one, which it does on too little evidence.

    It takes UTF-8 with one damaged byte for Windows-1252, and "5°C" for Chinese.
    """
    text = content.decode("utf-8", errors="replace")
    if len(text) - len(text.encode("ascii", errors="ignore")) > 2 * text.count("\ufffd"):
        return "utf-8"
    with suppress(LookupError, UnicodeError):
        if declared and not _CONTROL.search(content.decode(declared)):
            return declared
    return guess if _FOREIGN_WORD.search(content.decode(guess, errors="replace")) else "cp1252"


def tidy(text: str) -> str:
    """Unify line ends and spaces, expand ligatures and drop control characters."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = _UNWANTED.sub(lambda match: _REPLACEMENTS.get(match[0], ""), text)
    return unicodedata.normalize("NFC", text)


def parse_xml(content: bytes) -> Element:
    """The root element, with namespaces removed from tags. Raises DocumentError."""
    depth = 0
    declaration = _XML_ENCODING.match(content)
    text = decode(content, declaration[1].decode() if declaration else None)
    events = iterparse(io.StringIO(text.lstrip()), events=("start", "end"))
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
