"""What a worker process does for one paper. Kept light: every worker imports it."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from backend.sources.upload import File
from backend.store.rows import Entry, Row, document_entry
from extraction.documents import Document, format_of, parse
from extraction.documents.document import Imprint
from extraction.documents.latex.source import Project, is_latex
from extraction.documents.limits import MAX_BYTES, check_size
from extraction.documents.minhash import sketch
from extraction.documents.pdf import check_pdf
from extraction.errors import AtlasError, DocumentError
from extraction.readers.base import Reader, failed_reading
from extraction.readers.builtin import BuiltinReader
from extraction.schema import QUESTIONS, Reading

BUILTIN = BuiltinReader()
# The format of a PDF whose text came from GROBID.
CONVERTED = "grobid"
PDF_FORMATS = ("pdf", CONVERTED)
# A failure that starts so says nothing of the file's content, so the next run tries again.
UNAVAILABLE = "the file cannot be read"
# Characters that stand for the first page of a text without pages.
_FIRST_PAGE = 4000


class Parsed(NamedTuple):
    format: str | None
    document: Document
    reading: Reading | None


class Prepared(NamedTuple):
    """A parsed paper as the one writer needs it. Plain rows travel faster than a document."""

    source: Row
    content_hash: str
    first_page: str
    imprint: Imprint
    text: Entry
    reading: Reading | None


def file_hash(path: Path) -> str:
    """The SHA-256 of the content; of the name, if the file is empty, too large or unreadable."""
    try:
        size = path.stat().st_size
        if is_latex(path):  # An edit to a file that it inputs makes a new version.
            with suppress(DocumentError):
                return hashlib.sha256(
                    Project(path).source.encode() or os.fsencode(path)
                ).hexdigest()
        if 0 < size <= MAX_BYTES:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        size = -1
    return hashlib.sha256(f"{size} {path.name!a}".encode()).hexdigest()


def load_file(path: Path) -> File:
    """The file in memory. LaTeX comes with the files that it inputs filled in."""
    try:
        check_size(path.stat().st_size)
        if is_latex(path):
            return File(path.name, Project(path).source.encode())
        return File(path.name, path.read_bytes())
    except OSError as error:
        raise DocumentError(f"{UNAVAILABLE}: {error.strerror}") from error


def parse_file(
    file: Path | File, read: bool, convert: Callable[[bytes], bytes] | None = None
) -> Parsed:
    """The file's document, and its builtin reading if ``read``. ``convert`` makes TEI of a PDF.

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
    return Parsed(kind, document, read_builtin(document) if read else None)


def prepare_file(
    file: Path | File, read: bool, convert: Callable[[bytes], bytes] | None = None
) -> Prepared:
    loaded = load_file(file) if isinstance(file, Path) else file
    kind, document, reading = parse_file(loaded, read, convert)
    source: Row = {"format": kind, "text_hash": document.hash, "title": document.title}
    source["sketch"] = sketch(document.text)
    end = next((s.start for s in document.sentences if (s.page or 1) > 1), _FIRST_PAGE)
    first_page = f"{document.title or ''} {document.text[:end]}"
    content_hash = hashlib.sha256(loaded.content).hexdigest()
    return Prepared(
        source, content_hash, first_page, document.imprint, document_entry(document), reading
    )


def read_safely(
    reader: Reader, document: Document, questions: Sequence[str], draft: Reading | None = None
) -> Reading:
    """The reader's reading. A fault in its code fails this paper, and does not end the batch."""
    try:
        return reader.read(document, questions, draft)
    except AtlasError:
        raise
    except Exception as error:
        signature = reader.signature(document.hash, questions, draft)
        reason = f"the {reader.name} reader failed: {error!r}"
        return failed_reading(reader, document.hash, questions, signature, reason)


def read_builtin(document: Document) -> Reading:
    return read_safely(BUILTIN, document, tuple(QUESTIONS))
