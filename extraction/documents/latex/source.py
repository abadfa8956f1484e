"""A LaTeX project's files, joined into one source with comments and conditionals resolved."""

import re
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from pathlib import Path

from extraction.documents.decoding import decode, tidy
from extraction.documents.limits import MAX_LATEX_FILES, check_length, check_size
from extraction.errors import DocumentError

_VERBATIM = ("verbatim", "Verbatim", "lstlisting", "minted", "tcblisting")
_DECLARED_VERBATIM = re.compile(
    r"\\(?:lstnewenvironment|newtcblisting|DefineVerbatimEnvironment)\s*(?:\[[^\]]*\])?\{(\w+)\}"
)
_SPECIAL = re.compile(r"\\[%#&_$]|[\\{}$&#_%]")
# Those whose name is followed by a brace, such as \ifthenelse, have no \fi.
_CONDITIONAL = re.compile(
    r"\\(?:newif\s*\\if(?P<declared>[a-zA-Z]+)|let\s*\\[a-zA-Z@]+\s*=?\s*\\[a-zA-Z@]+"
    r"|(?P<word>else|fi)\b|if(?P<test>false\b|true\b|0|(?!f\b)[a-zA-Z@]*+(?!\{))"
    r"|(?P<flag>[a-zA-Z]+?)(?P<value>true|false)\b)"
)

_INPUT = re.compile(
    r"\\(?:(?:input|include|subfile)\s*\{([^{}]+)\}|input +([\w./-]+)"
    r"|(?:sub)?import\*?\s*\{([^{}]*)\}\s*\{([^{}]+)\})"
)
_LISTING = re.compile(r"\\(?:lstinputlisting|[vV]erbatim[iI]nput)\s*(?:\[[^\]]*\])?\s*\{([^{}]+)\}")
_PACKAGES = re.compile(r"\\usepackage\s*\{([\w./, -]+)\}")
# A line of a style file that gives a name to some text, unlike those that set up a layout.
_ABBREVIATION = re.compile(r"(?m)^\\(?:newcommand|lstnewenvironment|newtcblisting)\b[^@\n]*\} *$")
_GRAPHIC = re.compile(r"\\include(?:graphics\*?|pdf)\s*(?:\[[^\]]*\])?\s*\{([^{}]+)\}")
_BEGIN = re.compile(r"\\begin\s*\{document\}")
_END = re.compile(r"\\end\s*\{document\}")


def declared_verbatim(source: str) -> set[str]:
    """The names of the environments that the source itself declares as verbatim."""
    return set(_DECLARED_VERBATIM.findall(source))


def without_comments(source: str, verbatim: Collection[str] = ()) -> str:
    """The source without its comments.

    Verbatim text, in which a percent sign is no comment, becomes ordinary escaped text.
    """
    names = (*_VERBATIM, *sorted({*verbatim, *declared_verbatim(source)}))
    source = _comment_pattern(names).sub(_uncommented, source)
    return re.split(r"(?m)^\\endinput\b", source)[0]


@cache
def _comment_pattern(environments: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(
        rf"(?s)\\begin\{{(?P<name>{'|'.join(environments)})\*?\}}(?:\[[^\]]*\])?(?:\{{[^\n]*?\}})?"
        r"(?P<block>.*?)(?:\\end\{(?P=name)\*?\}|\Z)"
        r"|\\(?:verb\*?|lstinline)(?P<mark>[^\w\s{\[])(?P<inline>[^\n]*?)(?P=mark)"
        r"|\\(?P<command>url|href|lstinline)\{(?P<argument>[^{}\n]*)\}|(?P<kept>\\[\\%])"
        r"|\\begin\{comment\}.*?(?:\\end\{comment\}|\Z)"
        r"|%[^\n]*(?:\n[ \t]*(?=\S)|\n(?![ \t]*\n)|\Z)?"
    )


def _uncommented(match: re.Match[str]) -> str:
    if match["name"]:
        return quoted(match["block"])
    if match["command"]:
        return f"\\{match['command']}{{{_escaped(match['argument'])}}}"
    return match["kept"] or _escaped(match["inline"] or "")


def quoted(text: str) -> str:
    """LaTeX that sets this text as it stands, in a paragraph of its own."""
    return f"\\begin{{quote}}{_escaped(text)}\\end{{quote}}"


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda m: r"\textbackslash{}" if m[0] == "\\" else f"\\{m[0][-1]}", text)


def without_false_branches(source: str) -> str:
    r"""The source without the branches of conditionals that are false.

    It knows ``\iffalse`` and the paper's own ``\newif`` flags. Other tests keep both branches.
    """
    flags = {"false": False, "0": False, "true": True}
    branches: list[bool | None] = []
    kept, position = [], 0
    for match in _CONDITIONAL.finditer(source):
        is_shown = False not in branches
        if match["declared"]:
            flags[match["declared"]] = False
        elif match["flag"] in flags and is_shown:
            flags[match["flag"]] = match["value"] == "true"
        elif match["test"] is not None:
            branches.append(flags.get(match["test"]))
        elif match["word"] == "fi":
            del branches[-1:]
        elif match["word"] and branches and branches[-1] is not None:
            branches[-1] = not branches[-1]
        if is_shown != (False not in branches):
            kept += [source[position : match.start()]] if is_shown else []
            position = match.end()
    # A conditional that is never closed hides nothing.
    return "".join([*kept, source[position:]])


def is_latex(path: Path) -> bool:
    return path.suffix.lower() == ".tex"


def split_document(source: str) -> tuple[str, str]:
    """The preamble and the body. A fragment is all body."""
    *preamble, body = _BEGIN.split(source, maxsplit=1)
    return "".join(preamble), _END.split(body, maxsplit=1)[0]


def check_input(name: str) -> None:
    """Rejects a missing input file with DocumentError, unless it is a bibliography or a picture."""
    if not name.endswith((".bbl", ".pgf", ".tikz", ".pdf_tex")):
        raise DocumentError(
            f"it inputs {name}, which is not in its folder or is named through a macro. Give the"
            " main file within its project's folder, or use the PDF"
        )


def missing_inputs(source: str) -> Iterator[str]:
    """The names that the body still inputs, apart from those within a macro's definition."""
    names = map(_name_in, _INPUT.finditer(split_document(source)[1]))
    return (name for name in names if "#" not in name)


def _name_in(command: re.Match[str]) -> str:
    return (command[1] or command[2] or str(Path(command[3], command[4]))).strip().strip('"')


class Project:
    """A main file and those that it inputs. Only text files within its folder are opened."""

    def __init__(self, main: Path) -> None:
        self._root = main.parent.resolve()
        self._opened = self._length = 0
        self._verbatim: set[str] = set()
        self.inputs: set[Path] = set()
        self.source = self._expanded(main, self._root, ())
        if self._verbatim:  # Such an environment may be used ahead of the file that declares it.
            self._opened = self._length = 0
            self.source = self._expanded(main, self._root, ())

    @property
    def is_document(self) -> bool:
        return bool(_BEGIN.search(self.source))

    def owns(self, path: Path) -> bool:
        """Whether the file is part of the project: an input or a picture."""
        if not path.is_relative_to(self._root):
            return False
        is_picture = path.suffix.lower() == ".pdf" and path.stem in self._graphics
        return is_picture or path.resolve() in self.inputs

    @cached_property
    def _graphics(self) -> set[str]:
        names = _GRAPHIC.findall(self.source)
        return {Path(name.strip()).name.removesuffix(".pdf") for name in names}

    def _expanded(self, path: Path, folder: Path, within: tuple[Path, ...]) -> str:
        if path in within:
            raise DocumentError(f"{path.name} inputs itself")

        def filled_in(command: re.Match[str]) -> str:
            name = _name_in(command)
            file = name if name.endswith((".tex", ".txt")) else f"{name}.tex"
            if not (found := self._find(file, folder, path.parent)):
                return command[0]
            inner = found.parent if command[4] or "subfile" in command[0] else folder
            return split_document(self._expanded(found, inner, (*within, path)))[1] + " "

        def listed(command: re.Match[str]) -> str:
            found = self._find(command[1], folder) if command[1].endswith(".txt") else None
            return quoted(self._read(found)) if found else ""

        source = _PACKAGES.sub(
            self._abbreviations, without_comments(self._read(path), self._verbatim)
        )
        return _INPUT.sub(filled_in, _LISTING.sub(listed, source))

    def _abbreviations(self, command: re.Match[str]) -> str:
        """The abbreviation macros defined in the project's style files that this command loads."""
        files = (self._find(f"{name.strip()}.sty") for name in command[1].split(","))
        styles = (without_comments(self._read(file)) for file in files if file)
        lines = (line for style in styles for line in _ABBREVIATION.findall(style))
        return "".join(line for line in lines if line.count("{") == line.count("}"))

    def _read(self, path: Path) -> str:
        self._opened += 1
        if self._opened > MAX_LATEX_FILES:
            raise DocumentError(f"it inputs more than the limit of {MAX_LATEX_FILES} files")
        check_size(path.stat().st_size)
        text = decode(path.read_bytes())
        self._length += len(text)
        check_length(self._length)
        self._verbatim |= declared_verbatim(text)
        return tidy(text)

    def _find(self, name: str, *folders: Path) -> Path | None:
        """The path of a named file within the project, or None.

        Uploaded files lose their folders, so the last place searched is beside the main file.
        """
        file = Path(name)
        places = [*(folder / file for folder in (*folders, self._root)), self._root / file.name]
        for path in map(Path.resolve, places):
            if path.is_relative_to(self._root) and path.suffix == file.suffix and path.is_file():
                self.inputs.add(path)
                return path
        return None
