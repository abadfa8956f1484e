"""What a file may not exceed. Each limit is far above any real conference paper."""

from extraction.errors import DocumentError

MAX_BYTES = 100 * 2**20
MAX_PAGES = 500
MAX_CHARACTERS = 3_000_000
MAX_XML_DEPTH = 100
MAX_DOCX_XML_BYTES = 30 * 2**20
MAX_LATEX_FILES = 500
MAX_MACRO_EXPANSIONS = 50_000
MAX_TABLE_CELLS = 200_000


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DocumentError(f"the file is over the limit of {MAX_BYTES // 2**20} MB")


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise DocumentError(f"the text is over the limit of {MAX_CHARACTERS:,} characters")


def check_cells(cells: int) -> None:
    if cells > MAX_TABLE_CELLS:
        raise DocumentError(f"a table is over the limit of {MAX_TABLE_CELLS:,} cells")
