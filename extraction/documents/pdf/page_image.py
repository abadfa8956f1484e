"""A picture of one page of a PDF, with a quote marked on it."""

import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from PIL import ImageDraw, ImageOps
from rapidfuzz import fuzz
from rapidfuzz.distance import Postfix

from extraction.errors import DocumentError

# PDFium is not thread-safe, and a server calls this from many threads.
_LOCK = Lock()
_LONG_SIDE = 1500
_MARGIN = 20
_MARK = (255, 210, 0, 90)
_LEAST_LIKENESS = 80


class PageImage(NamedTuple):
    """``mark`` is how far down the image the quote starts, from 0 to 1, if it was found."""

    png: bytes
    size: tuple[int, int]
    mark: float | None


def marked_page(path: Path, number: int, quote: str, before: str = "") -> PageImage:
    """The page, counted from 1, with the quote marked.

    A table's cell is too short to be found alone, so ``before`` is its row up to there.
    """
    try:
        with _LOCK, closing(pdfium.PdfDocument(path)) as pdf, closing(pdf[number - 1]) as page:
            bitmap = page.render(scale=_LONG_SIDE / max(page.get_size()))
            image, place = bitmap.to_pil().convert("RGB"), bitmap.get_posconv(page).to_bitmap
            found = _boxes(page, quote, before)
            boxes = [(*place(x0, y0), *place(x1, y1)) for x0, y0, x1, y1 in found]
            bitmap.close()
    except (pdfium.PdfiumError, OSError) as error:
        raise DocumentError(f"page {number} of the stored PDF cannot be shown") from error
    pen = ImageDraw.Draw(image, "RGBA")
    for x0, y0, x1, y1 in boxes:
        pen.rectangle((min(x0, x1), min(y0, y1) - 2, max(x0, x1), max(y0, y1) + 2), _MARK)
    top = min(boxes[0][1], boxes[0][3]) if boxes else 0
    if printed := ImageOps.invert(image).getbbox():  # Without its margins, it can be shown larger.
        image = ImageOps.expand(image.crop(printed), _MARGIN, "white")
        top += _MARGIN - printed[1]
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)
    return PageImage(file.getvalue(), image.size, top / image.height if boxes else None)


def _boxes(page: Any, quote: str, before: str) -> Iterator[tuple[float, float, float, float]]:
    """The rectangles that the quote covers on the page.

    It compares letters and digits alone, since parsing changes spaces, hyphens and ligatures.
    """
    with closing(page.get_textpage()) as text:
        codes = (pdfium.raw.FPDFText_GetUnicode(text, n) for n in range(text.count_chars()))
        letters = [
            (n, c) for n, code in enumerate(codes) if code < 0x110000 for c in _letters(chr(code))
        ]
        wanted, written = _letters(quote), "".join(letter for _, letter in letters)
        match = fuzz.partial_ratio_alignment(wanted, written, score_cutoff=_LEAST_LIKENESS)
        if before:
            start = _start_after(_letters(before), wanted, written)
            if start is None:
                return
            first, last = letters[start][0], letters[start + len(wanted) - 1][0]
        elif match and wanted:
            first, last = letters[match.dest_start][0], letters[match.dest_end - 1][0]
        else:  # The sentence runs on to the next page, or round a footnote or figure.
            start = written.find(wanted[:20]) if wanted else -1
            if start < 0:
                return
            same = (
                n
                for n, pair in enumerate(zip(wanted, written[start:], strict=False))
                if len(set(pair)) == 2
            )
            length = next(same, min(len(wanted), len(written) - start))
            first, last = letters[start][0], letters[start + length - 1][0]
        yield from map(text.get_rect, range(text.count_rects(first, last - first + 1)))


def _start_after(before: str, wanted: str, written: str) -> int | None:
    """Of the places that have ``wanted``, the one that follows the most of ``before``."""

    def shared(start: int) -> int:
        return Postfix.similarity(before, written[:start])

    starts = [match.start() for match in re.finditer(f"(?={re.escape(wanted)})", written)]
    return max(starts, key=shared, default=None) if wanted else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).lower()))
