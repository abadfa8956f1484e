"""What a file must meet to be read: limits on its size, and legible text."""

import re
from itertools import islice

from extraction.errors import DocumentError, UnreadableTextError

MAX_BYTES = 100 * 2**20
MAX_PAGES = 500
MAX_CHARACTERS = 3_000_000
MAX_XML_DEPTH = 100
MAX_DOCX_XML_BYTES = 30 * 2**20
MAX_LATEX_FILES = 500
MAX_MACRO_EXPANSIONS = 50_000
MAX_TABLE_CELLS = 200_000

_COMMON = frozenset(
    "the of and to is we that for with are on as this by our from which be it or not have was were"  # noqa: SIM905
    " each their these can its than has they but also".split()
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_MIN_WORDS = 5
# English prose has 25 to 40% of common words. A page of formulas or a list of names has about 5%.
_MIN_COMMON_SHARE = 0.02
_MIN_JUDGED_CHARACTERS = 400
_SAMPLE = 20_000
_GLANCE = 600
# Appendices may consist of pictures, or of examples in another language.
_OPENING_PAGES = 8
_MIN_CHARACTERS_A_PAGE = 40
# A stamp, a download notice or a caption is all that a scanned page may have as text.
MAX_CHARACTERS_ON_A_SCAN = 400

_SCANNED = "the PDF is unreadable: it has no text layer and looks scanned; run OCR on it first"
_GARBLED = "the text is unreadable: it is not English, or it was extracted with a broken font map"


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DocumentError(f"the file is over the limit of {MAX_BYTES // 2**20} MB")


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise DocumentError(f"the text is over the limit of {MAX_CHARACTERS:,} characters")


def check_cells(cells: int) -> None:
    if cells > MAX_TABLE_CELLS:
        raise DocumentError(f"a table is over the limit of {MAX_TABLE_CELLS:,} cells")


def check_text(text: str) -> None:
    if len(list(islice(_WORD.finditer(text), _MIN_WORDS))) < _MIN_WORDS:
        raise DocumentError("the file is empty or holds too little text to be a paper")
    if _is_garbled(text[:_SAMPLE]):
        raise UnreadableTextError(_GARBLED)


def check_pages(texts: list[str], scanned: set[int]) -> None:
    """Raises UnreadableTextError if the pages are scanned, have no text or are garbled.

    ``scanned`` are the indices of the pages that a picture fills, with hardly any text.
    """
    opening = texts[:_OPENING_PAGES]
    pictures = sum(index in scanned for index in range(len(opening)))
    if 2 * pictures > len(opening):
        raise UnreadableTextError(_SCANNED)
    check_text_layer(sum(len(text.strip()) for text in texts), len(texts))
    garbled = sum(len(text) for text in opening if _is_garbled(text))
    if 2 * garbled > sum(map(len, opening)):
        raise UnreadableTextError(
            "the PDF's text is unreadable: its font map is broken, or it is not in English."
            " Run OCR on it, or get another copy"
        )


def check_text_layer(characters: int, pages: int) -> None:
    if characters < _MIN_CHARACTERS_A_PAGE * pages:
        raise UnreadableTextError(_SCANNED)


def _is_garbled(text: str) -> bool:
    """Whether the text has too few common English words to be legible.

    Numbers do not count, so a table of results is not garbled.
    """
    if text.count(" the ", 0, _SAMPLE) > min(len(text), _SAMPLE) / _GLANCE:
        return False
    words = text[:_SAMPLE].lower().split()
    common = sum(map(_COMMON.__contains__, words))
    if common >= max(1, _MIN_COMMON_SHARE * len(words)):
        return False
    worded = [word for word in words if word.strip("0123456789.,%±()|+-−")]
    is_long = sum(map(len, worded)) >= _MIN_JUDGED_CHARACTERS and 3 * len(worded) > len(words)
    return is_long and common < _MIN_COMMON_SHARE * len(worded)
