"""Bytes to text, in the encodings that editors and spreadsheets really write."""

import codecs
import re
import unicodedata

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
