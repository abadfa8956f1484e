"""What a worker process does for one paper. Kept light: every worker imports it."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from extraction.documents import Document, format_of, parse
from extraction.documents.likeness import sketch
from extraction.documents.limits import MAX_BYTES, check_size
from extraction.documents.pdf import check_pdf
from extraction.errors import AtlasError, DocumentError
from extraction.readers.builtin import BuiltinReader
from extraction.schema import MAIN_QUESTIONS, Answer, Reading

BUILTIN = BuiltinReader()
# The format of a PDF whose text came from GROBID.
CONVERTED = "grobid"
PDF_FORMATS = ("pdf", CONVERTED)


class Parsed(NamedTuple):
    format: str | None
    document: Document
    sketch: list[int]
    reading: Reading | None


def file_hash(path: Path) -> str:
    """A file that is empty, too large or unreadable has no content to go by, only its name."""
    try:
        size = path.stat().st_size
        if 0 < size <= MAX_BYTES:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        size = -1
    return hashlib.sha256(f"{size} {path.name!a}".encode()).hexdigest()


class File(NamedTuple):
    name: str
    content: bytes


def load_file(path: Path) -> File:
    try:
        check_size(path.stat().st_size)
        return File(path.name, path.read_bytes())
    except OSError as error:
        raise DocumentError(f"the file cannot be read: {error.strerror}") from error


def parse_file(
    file: Path | File, read: bool, convert: Callable[[bytes], bytes] | None = None
) -> Parsed:
    """``convert`` makes TEI of a PDF.

    Raises DocumentError, also for a fault of ours: one file must not end a batch.
    """
    name, content = load_file(file) if isinstance(file, Path) else file
    kind = format_of(name, content)
    try:
        if convert and kind == "pdf":
            check_pdf(content)
            kind, name, content = CONVERTED, "converted.xml", convert(content)
        document = parse(name, content)
    except AtlasError:
        raise
    except Exception as error:
        raise DocumentError(f"the parser failed: {error!r}") from error
    _ = document.hash  # Computed here, it travels with the document and spares the one writer.
    reading = read_builtin(document) if read else None
    return Parsed(kind, document, sketch(document.text), reading)


def read_builtin(document: Document) -> Reading:
    try:
        return BUILTIN.read(document)
    except Exception as error:
        return failed_builtin(document.hash, f"the builtin reader failed: {error!r}")


def failed_builtin(text_hash: str, reason: str) -> Reading:
    return Reading(
        reader=BUILTIN.name,
        kind="builtin",
        signature=BUILTIN.signature(text_hash),
        text_hash=text_hash,
        answers=tuple(Answer(question=q, status="failed", note=reason) for q in MAIN_QUESTIONS),
    )
