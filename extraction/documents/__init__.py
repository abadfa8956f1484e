"""PDF, TEI, Markdown, LaTeX, Word and plain text, parsed into sections, sentences and tables."""

from pathlib import PurePath

from extraction.documents.assembly import assemble
from extraction.documents.decoding import decode
from extraction.documents.document import Document, Imprint, Sentence
from extraction.documents.docx import parse_docx
from extraction.documents.latex import parse_latex
from extraction.documents.limits import check_size
from extraction.documents.markdown import parse_markdown
from extraction.documents.pdf import is_pdf, parse_pdf
from extraction.documents.plain import parse_plain
from extraction.documents.tei import parse_tei
from extraction.errors import DocumentError

__all__ = ["FORMATS", "PARSER_VERSION", "Document", "Sentence", "format_of", "parse"]

# Raise this when a change alters parsed text, so that files seen before are parsed again.
PARSER_VERSION = 3
FORMATS = {
    ".pdf": "pdf",
    ".xml": "tei",
    ".tei": "tei",
    ".md": "markdown",
    ".markdown": "markdown",
    ".mmd": "markdown",
    ".tex": "latex",
    ".docx": "docx",
    ".txt": "text",
}


def format_of(name: str, content: bytes) -> str | None:
    """A file's format, or None. A PDF is known by its content, other formats by their suffix."""
    return "pdf" if is_pdf(content) else FORMATS.get(PurePath(name).suffix.lower())


def parse(name: str, content: bytes) -> Document:
    """Parse the file called ``name``. Raises DocumentError with the reason if that fails."""
    check_size(len(content))
    if not content.strip():
        raise DocumentError("the file is empty")
    match format_of(name, content):
        case "pdf":
            return assemble(*parse_pdf(content))
        case "tei":
            return assemble(*parse_tei(content))
        case "markdown":
            return assemble(parse_markdown(decode(content)), Imprint())
        case "latex":
            return assemble(parse_latex(decode(content)), Imprint())
        case "docx":
            return assemble(parse_docx(content), Imprint())
        case "text":
            return assemble(parse_plain(decode(content)), Imprint())
    raise DocumentError(f"unsupported file type; the readable ones are {', '.join(FORMATS)}")
