"""PDF, through PDFium. It is not thread-safe: parse in one thread of a process."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium

from extraction.documents.decoding import tidy
from extraction.documents.document import Block
from extraction.documents.layout import blocks_from_pages
from extraction.documents.limits import MAX_PAGES, check_length
from extraction.errors import DocumentError

_LINE_END_HYPHEN = "\ufffe"
_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
# A scan may still carry a stamp or a page number as text.
_MIN_CHARACTERS_A_PAGE = 40


def is_pdf(content: bytes) -> bool:
    return content[:1024].lstrip().startswith(b"%PDF-")


def parse_pdf(content: bytes) -> list[Block]:
    pages: list[str] = []
    with _opened(content) as pdf:
        for page in pdf:
            # Content-stream order is reading order; sorting by height would mix the columns.
            with closing(page), closing(page.get_textpage()) as text_page:
                pages.append(text_page.get_text_range())
            check_length(sum(map(len, pages)))
    if sum(len(page.strip()) for page in pages) < _MIN_CHARACTERS_A_PAGE * len(pages):
        raise DocumentError("the PDF has no text layer and looks scanned; run OCR on it first")
    return blocks_from_pages([tidy(page.replace(_LINE_END_HYPHEN, "-\n")) for page in pages])


def check_pdf(content: bytes) -> None:
    """Raises DocumentError if it is corrupt, encrypted or too long."""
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
