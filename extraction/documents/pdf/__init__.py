"""Parsing PDFs with PDFium, which is not thread-safe: use one thread per process."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium

from extraction.documents.blocks import Block
from extraction.documents.document import Imprint
from extraction.documents.limits import (
    MAX_CHARACTERS_ON_A_SCAN,
    MAX_PAGES,
    check_length,
    check_pages,
)
from extraction.documents.pdf.layout import blocks_of
from extraction.documents.pdf.pages import Page
from extraction.errors import DocumentError

_CAPTION_STARTS = ("Tab", "TAB", "Fig", "FIG")
_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
# Opening a page again costs as much as its text, but an open page holds its pictures in memory.
_MAX_OPEN_PAGES = 60


def is_pdf(content: bytes) -> bool:
    return content[:1024].lstrip().startswith(b"%PDF-")


def parse_pdf(content: bytes) -> tuple[list[Block], Imprint]:
    with _opened(content) as pdf:
        pages: list[Page] = []
        scanned, length = set(), 0
        for index in range(len(pdf)):
            pages.append(page := Page(pdf, index))
            length += len(page.text)
            check_length(length)
            if _is_scanned(page):
                scanned.add(index)
            has_float = any(line.text.startswith(_CAPTION_STARTS) for line in page.lines)
            if index >= _MAX_OPEN_PAGES or not has_float:
                page.close()
        check_pages([page.text for page in pages], scanned)
        return blocks_of(pages, pdf.get_metadata_value("Title"))


def _is_scanned(page: Page) -> bool:
    if len(page.text) > MAX_CHARACTERS_ON_A_SCAN:
        return False
    pictures = (*page.drawings.images, *page.drawings.figures)
    return sum(box.area for box in pictures) > 0.4 * page.width * page.height


def check_pdf(content: bytes) -> None:
    """Checks that a PDF opens. Raises DocumentError if it is corrupt, encrypted or too long."""
    with _opened(content):
        pass


@contextmanager
def _opened(content: bytes) -> Iterator[pdfium.PdfDocument]:
    try:
        with closing(pdfium.PdfDocument(content)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise DocumentError(
                    f"the PDF has {len(pdf):,} pages, over the limit of {MAX_PAGES}"
                )
            yield pdf
    except pdfium.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise DocumentError("the PDF is encrypted; save a copy without a password") from error
        raise DocumentError("the file is corrupt, or not a PDF") from error
