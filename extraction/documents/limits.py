"""What a file may not exceed. Each limit is far above any real conference paper."""

from extraction.errors import DocumentError

MAX_BYTES = 100 * 2**20
MAX_PAGES = 500
MAX_CHARACTERS = 3_000_000
MAX_XML_DEPTH = 100


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DocumentError(f"the file is over the limit of {MAX_BYTES // 2**20} MB")


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise DocumentError(f"the text is over the limit of {MAX_CHARACTERS:,} characters")
