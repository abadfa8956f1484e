"""What a worker process does for one paper. Kept light: every worker imports it."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

from backend.store.rows import Entry, Row, document_entry
from extraction.documents import Document, format_of, parse
from extraction.documents.document import Imprint
from extraction.documents.latex.source import Project, is_latex
from extraction.documents.limits import MAX_BYTES, check_size
from extraction.documents.minhash import sketch
from extraction.documents.pdf import check_pdf
from extraction.errors import AtlasError, DocumentError
from extraction.readers.builtin import BuiltinReader
from extraction.readers.ensemble import uncertain_questions
from extraction.readers.model.prompts import estimate_tokens
from extraction.readers.model.reader import ModelReader
from extraction.schema import MAIN_QUESTIONS, Answer, Reading

BUILTIN = BuiltinReader()
# The format of a PDF whose text came from GROBID.
CONVERTED = "grobid"
PDF_FORMATS = ("pdf", CONVERTED)


class Parsed(NamedTuple):
    format: str | None
    document: Document
    reading: Reading | None


class Prepared(NamedTuple):
    """A parsed paper as the one writer needs it. Plain rows travel faster than a document."""

    source: Row
    imprint: Imprint
    text: Entry
    reading: Reading | None


def file_hash(path: Path) -> str:
    """A file that is empty, too large or unreadable has no content to go by, only its name."""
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


class File(NamedTuple):
    name: str
    content: bytes


def load_file(path: Path) -> File:
    """LaTeX comes with the files that it inputs filled in."""
    try:
        check_size(path.stat().st_size)
        if is_latex(path):
            return File(path.name, Project(path).source.encode())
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
    return Parsed(kind, document, read_builtin(document) if read else None)


def prepare_file(
    file: Path | File, read: bool, convert: Callable[[bytes], bytes] | None = None
) -> Prepared:
    kind, document, reading = parse_file(file, read, convert)
    source: Row = {"format": kind, "text_hash": document.hash, "title": document.title}
    source["sketch"] = sketch(document.text)
    return Prepared(source, document.imprint, document_entry(document), reading)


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


class Cost(NamedTuple):
    """One pass over one paper. A verifier's has no signature."""

    name: str
    signature: str | None
    calls: int
    tokens: int


def cost_of(
    paper: Path | Document,
    readers: list[ModelReader],
    verifier: ModelReader | None,
    questions: tuple[str, ...],
    custom: list[str],
    only_uncertain: bool,
    uses_builtin: bool,
) -> tuple[str, list[Cost]]:
    """The paper's text hash and costs. The builtin reading stands in for the verifier's draft."""
    document = paper if isinstance(paper, Document) else parse_file(paper, read=False).document
    builtin = read_builtin(document) if only_uncertain or verifier else None
    costs = []
    if uses_builtin:
        costs.append(Cost(BUILTIN.name, BUILTIN.signature(document.hash), 0, 0))
    if builtin and only_uncertain:
        questions = uncertain_questions(builtin, questions)
    passes = [*((reader, None) for reader in readers), (verifier, builtin)]
    for asked, (reader, draft) in product([questions, *((name,) for name in custom)], passes):
        if reader and asked:
            calls = reader.calls(document, asked, draft)
            tokens = sum(estimate_tokens(reader.messages(document, call, draft)) for call in calls)
            name = f"{reader.model.name} (verifier)" if draft else reader.model.name
            signature = None if draft else reader.signature(document.hash, asked)
            costs.append(Cost(name, signature, len(calls), tokens))
    return document.hash, costs
