"""A LaTeX project's files, joined into one source without comments."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from extraction.documents.decoding import decode, tidy
from extraction.documents.limits import MAX_LATEX_FILES, check_length, check_size
from extraction.errors import DocumentError

# The first group is text in which a percent sign is no comment.
_COMMENT = re.compile(
    r"(?s)(\\begin\{(verbatim|Verbatim|lstlisting|minted)\*?\}.*?(?:\\end\{\2\*?\}|\Z)"
    r"|\\verb\*?([^\w\s])[^\n]*?\3|\\(?:url|href)\{[^{}\n]*\}|\\[\\%])"
    r"|\\begin\{comment\}.*?(?:\\end\{comment\}|\Z)"
    r"|%[^\n]*(?:\n[ \t]*(?=\S)|\n(?![ \t]*\n)|\Z)?"
)
_CONDITIONAL = re.compile(
    r"\\(?:(iffalse)|(else)|(fi)|if(?!thenelse|f\b)[a-zA-Z@]*)(?![a-zA-Z])(?!\{)"
)
_INPUT = re.compile(
    r"\\(?:(?:input|include|subfile)\s*\{([^{}]+)\}|input +([\w./-]+)"
    r"|(?:sub)?import\*?\s*\{([^{}]*)\}\s*\{([^{}]+)\})"
)
_GRAPHIC = re.compile(r"\\include(?:graphics\*?|pdf)\s*(?:\[[^\]]*\])?\s*\{([^{}]+)\}")
_BEGIN = re.compile(r"\\begin\s*\{document\}")
_END = re.compile(r"\\end\s*\{document\}")


def is_latex(path: Path) -> bool:
    return path.suffix.lower() == ".tex"


def without_comments(source: str) -> str:
    r"""Also without what ``\iffalse`` hides, and what follows ``\endinput``."""
    source = _COMMENT.sub(lambda match: match[1] or "", source)
    source = re.split(r"(?m)^\\endinput\b", source)[0]
    kept, position, depth = [], 0, 0
    for match in _CONDITIONAL.finditer(source) if "\\iffalse" in source else ():
        is_false, is_else, is_end = match.groups()
        if not depth:
            if (
                is_false
                and "\\let"
                not in source[max(0, match.start() - 40) : match.start()].rpartition("\n")[2]
            ):
                kept.append(source[position : match.start()])
                position, depth = match.start(), 1
        elif is_end or (is_else and depth == 1):
            depth -= 1
            position = position if depth else match.end()
        elif not is_else:
            depth += 1
    return "".join([*kept, source[position:]])


def split_document(source: str) -> tuple[str, str]:
    """The preamble and the body. A fragment is all body."""
    *preamble, body = _BEGIN.split(source, maxsplit=1)
    return "".join(preamble), _END.split(body, maxsplit=1)[0]


def check_complete(source: str) -> None:
    """Raises DocumentError if the body needs a file that was not filled in."""
    inputs = _INPUT.finditer(split_document(source)[1])
    if name := next((n for n in map(_name_in, inputs) if not _is_optional(n)), None):
        raise DocumentError(
            f"it inputs {name}, which is not in its folder. Name the main file within its"
            " project's folder, or use the PDF"
        )


def _is_optional(name: str) -> bool:
    """Drawings and the bibliography hold none of the text, nor does a macro's parameter."""
    return name.endswith((".bbl", ".pgf", ".tikz", ".pdf_tex")) or "#" in name


def _name_in(command: re.Match[str]) -> str:
    return (command[1] or command[2] or str(Path(command[3], command[4]))).strip().strip('"')


class Project:
    """A main file and those that it inputs. Only .tex files within its folder are opened."""

    def __init__(self, main: Path) -> None:
        self._root = main.parent.resolve()
        self._opened = self._length = 0
        self.inputs: set[Path] = set()
        self.source = self._expanded(main, self._root, ())

    @property
    def is_document(self) -> bool:
        return bool(_BEGIN.search(self.source))

    def owns(self, path: Path) -> bool:
        """Whether the file is a part of it: an input or a picture."""
        if not path.is_relative_to(self._root):
            return False
        if is_latex(path):
            return path.resolve() in self.inputs
        return path.suffix.lower() == ".pdf" and path.stem in self._graphics

    @cached_property
    def _graphics(self) -> set[str]:
        names = _GRAPHIC.findall(self.source)
        return {Path(name.strip()).name.removesuffix(".pdf") for name in names}

    def _expanded(self, path: Path, folder: Path, within: tuple[Path, ...]) -> str:
        self._opened += 1
        if self._opened > MAX_LATEX_FILES:
            raise DocumentError(f"it inputs more than the limit of {MAX_LATEX_FILES} files")
        if path in within:
            raise DocumentError(f"{path.name} inputs itself")
        check_size(path.stat().st_size)
        text = decode(path.read_bytes())
        self._length += len(text)
        check_length(self._length)
        source = without_comments(tidy(text))

        def filled_in(command: re.Match[str]) -> str:
            found = next(self._files(_name_in(command), folder, path.parent), None)
            if found is None:
                return command[0]
            self.inputs.add(found)
            inner = found.parent if command[4] or "subfile" in command[0] else folder
            return split_document(self._expanded(found, inner, (*within, path)))[1] + " "

        return _INPUT.sub(filled_in, source)

    def _files(self, name: str, *folders: Path) -> Iterator[Path]:
        """Uploaded files lose their folders, so the last place is beside the main file."""
        file = Path(f"{name.removesuffix('.tex')}.tex")
        places = [*(folder / file for folder in (*folders, self._root)), self._root / file.name]
        for path in map(Path.resolve, places):
            if path.is_relative_to(self._root) and path.suffix == ".tex" and path.is_file():
                yield path
