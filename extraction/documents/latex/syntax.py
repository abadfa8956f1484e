"""LaTeX's commands, and a source as pylatexenc's tree with the paper's macros expanded."""

import logging
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pylatexenc import latexwalker, macrospec

from extraction.documents.limits import MAX_MACRO_EXPANSIONS, check_length
from extraction.errors import DocumentError

Node = Any

# Syntax that is not in braces: a rule's trim and width, a column of formulas, and TeX's lengths.
_UNBRACED = re.compile(
    r"(?<=\\cmidrule)\s*\([lr{}\w. -]*\)|(?<=rule)\s*\[[\d.]+ ?(?:pt|e[mx])\]|[<>]\{\$[^{}$]*\}"
    r"|\\(?:[vh]skip|kern|tabcolsep|looseness)\s*=?\s*-?[\d.]+ ?(?:pt|em|ex|in|[cm]m)?"
    r"|\\let\s*\\[a-zA-Z@]+\s*=?\s*\\[a-zA-Z@]+|(?<=\\twocolumn)\s*\["
)
_OPTIONS = re.compile(r"(\\begin\{[^{}]*\})\s*\[([^\]=]*=[^\]]*)\]")
_BOX_TITLE = re.compile(r"(?:^|,)\s*title\s*=\s*(\{(?:[^{}]|\{[^{}]*\})*\}|[^,]*)")
_DOLLAR = re.compile(r"(?<!\\)\$")
_PARAGRAPH = re.compile(r"(?:[^\n]|\n(?![ \t]*\n))++")
_PARAMETER = re.compile(r"#([1-9])")
_MAX_DEPTH = 20

# A draft need not compile, and pylatexenc logs each mistake that it reads past.
logging.getLogger("pylatexenc").setLevel(logging.ERROR)


def _each(names: str, signature: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), signature)


HEADING_LEVELS = {"chapter": 1, "section": 1, "subsection": 2, "subsubsection": 3}
RUN_INS = _each("paragraph subparagraph", "*[{")
TITLES = _each("title icmltitle", "[{")
BOLD = _each("textbf mathbf boldsymbol bm", "{")
ITALIC = _each("textit emph textsl", "{")
BOLD_SWITCHES = frozenset({"bf", "bfseries"})
ITALIC_SWITCHES = frozenset({"it", "em", "itshape", "slshape"})
CITATIONS = {"cite": "*[[{"}
REFERENCES = _each("ref autoref cref Cref eqref pageref subref nameref", "*{")
FOOTNOTES = _each("footnote footnotetext tablefootnote", "[{")
# Only the last argument of these is text.
MATH_ACCENTS = frozenset({"hat", "bar", "tilde", "vec", "dot", "ddot", "check", "breve"})
WRAPPERS = {
    **_each(
        "text textrm textsf texttt textsc textnormal textup textmd mbox fbox underline uline hl"
        " mathrm mathit mathsf mathtt mathcal mathbb operatorname textsubscript"
        " lstinline url path centerline ensuremath num MakeUppercase",
        "{",
    ),
    **_each("makecell thead shortstack Gape", "*[{"),
    **_each("textcolor colorbox href rotatebox scalebox foreignlanguage", "[{{"),
    **_each("adjustbox", "{{"),
    **_each("hyperref", "[{"),
    **_each("subfloat subfigure subtable makebox framebox", "[[{"),
    **_each("raisebox", "{[[{"),
    **_each("parbox", "[[[{{"),
    **_each("resizebox fcolorbox", "*{{{"),
    **_each("multicolumn", "{{{"),
    **_each("multirow", "[{[{[{"),
}
RULES = {
    **_each("hline hdashline toprule midrule bottomrule", ""),
    **_each("addlinespace", "["),
    **_each("cline cdashline hhline Xhline", "{"),
    **_each("cmidrule", "[{"),
    **_each("specialrule", "{{{"),
}
# Neither these nor their arguments are text. Notes to co-authors are comments.
SILENT = {
    **_each(
        "vspace hspace includegraphics includepdf usepackage documentclass color cellcolor"
        " rowcolor arrayrulecolor captionsetup author affil affiliation address institute thanks"
        " email date bibliography bibliographystyle addbibresource nocite todo sout st phantom"
        " hphantom vphantom pagestyle thispagestyle index noalign linespread"
        " hypersetup icmlkeywords icmltitlerunning ccsdesc lstset tcbset tikzset graphicspath"
        " printAffiliationsAndNotice icmlauthor marginpar setlist Description orcid tnote",
        "*[{",
    ),
    **_each(
        "setlength addtolength setcounter addtocounter fontsize rule icmlaffiliation"
        " icmlcorrespondingauthor icmlsetsymbol numberwithin counterwithin",
        "[{{",
    ),
    **_each("definecolor addcontentsline rowcolors", "[{{{"),
    **_each("footnotemark", "["),
}
# What stands between the two arguments of these.
JOINED = {"numrange": "–", "SI": " ", "qty": " "}
SYMBOLS = {"checkmark": "✓", "percent": "%"}
DINGBATS = {"51": "✓", "52": "✓", "55": "✗", "56": "✗"}
_OTHERS = {
    **_each(" ".join(HEADING_LEVELS), "*[{"),
    **_each("caption subcaption", "*[{"),
    "captionof": "{[{",
    **_each("label input include ding textsuperscript", "{"),
    **_each(" ".join(JOINED), "[{{"),
    "abstract": "{",
    "twocolumn": "",
    "item": "[",
    "texorpdfstring": "{{",
}

TABULARS = {
    **_each("tabular longtable supertabular NiceTabular tblr", "[{"),
    **_each("tabular* tabularx tabulary xltabular", "{[{"),
}
FLOATS = {
    **dict.fromkeys(["table", "table*", "sidewaystable", "sidewaystable*", "wraptable"], "Table"),
    **dict.fromkeys(["figure", "figure*", "sidewaysfigure", "wrapfigure"], "Figure"),
}
SUBFLOATS = frozenset({"subtable", "subfigure"})
LISTS = _each("itemize enumerate description compactitem compactenum itemize* enumerate*", "[")
SKIPPED = frozenset(
    [
        "thebibliography",
        "tikzpicture",
        "picture",
        "filecontents",
        "CCSXML",
        "icmlauthorlist",
        "equation",
        "equation*",
        "align",
        "align*",
        "gather",
        "gather*",
        "multline",
        "multline*",
        "eqnarray",
        "eqnarray*",
        "displaymath",
    ]
)
_ENVIRONMENTS = {
    **TABULARS,
    **LISTS,
    **_each(" ".join(FLOATS), "["),
    **_each("wraptable wrapfigure", "[{[{"),
    **_each("minipage subtable subfigure", "[[[{"),
    **_each("adjustbox multicols spacing", "{"),
    **_each("CJK CJK*", "{{"),
    **_each("tcolorbox mdframed tablenotes threeparttable algorithm algorithmic", "["),
}

_DEFINITION = re.compile(
    r"\\(?:(?:new|renew|provide|DeclareRobust)[cC]ommand\*?\s*(?:\{\s*\\([a-zA-Z@]+)\s*\}|\\([a-zA-Z@]+))"
    r"\s*(?:\[(\d)\])?\s*(?:\[([^\]]*)\])?|[gex]?def\s*\\([a-zA-Z@]+)((?:#\d)*)"
    r"|NewDocumentCommand\s*\{?\\([a-zA-Z@]+)\}?\s*\{([m ]*)\}"
    r"|(?:re)?newenvironment\s*\{[^{}]*\}(?:\s*\[[^\]]*\])*)\s*(?=\{)"
)
_COMMAND = re.compile(r"\\([a-zA-Z@]+)")
_ANY_CITATION = re.compile(r"(?!nocite|setcitestyle)[a-z]*[cC]ite[a-zA-Z]*")
_OFTEN_REDEFINED = ("st", "num", "ding", "path", "hl", "SI", "qty")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)


class Macro(NamedTuple):
    """A macro that the paper defines. ``default`` is that of its optional first argument."""

    body: str
    arguments: int
    default: str | None

    @property
    def signature(self) -> str:
        optional = "[" if self.default is not None else ""
        return optional + "{" * (self.arguments - len(optional))


def take_definitions(source: str) -> tuple[str, dict[str, Macro]]:
    """The source without its macro definitions, and the macros.

    Known commands keep their meaning.
    """
    kept, macros, position = [], {}, 0
    while match := _DEFINITION.search(source, position):
        kept.append(source[position : match.start()])
        position = _group_end(source, match.end())
        name = match[1] or match[2] or match[5] or match[7]
        if not name:  # An environment, whose second group ends it.
            position = _group_end(source, position)
        elif name not in _SIGNATURES or name in _OFTEN_REDEFINED:
            count = int(match[3] or len(match[6] or "") // 2 or (match[8] or "").count("m"))
            if name not in macros or not match[0].startswith("\\provide"):
                macros[name] = Macro(source[match.end() + 1 : position - 1], count, match[4])
    rest = "".join([*kept, source[position:]])
    macros = {name: m._replace(body=_unaliased(m.body, macros)) for name, m in macros.items()}
    return _unaliased(rest, macros), macros


def _unaliased(source: str, macros: dict[str, Macro]) -> str:
    """The source with aliases of known commands replaced, so that they take their arguments."""

    def known(command: re.Match[str]) -> str:
        name = command[1]
        if name in macros and (alias := _COMMAND.fullmatch(macros[name].body)):
            name = alias[1]
        if name not in macros and _ANY_CITATION.fullmatch(name):
            return r"\cite"
        return f"\\{name}" if name in _SIGNATURES else command[0]

    return _COMMAND.sub(known, source)


def _group_end(source: str, start: int) -> int:
    depth = 0
    for brace in _BRACE.finditer(source, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth <= 0 and brace[0] == "}":
            return brace.end()
    return len(source)


_SIGNATURES = (
    RUN_INS | TITLES | BOLD | ITALIC | CITATIONS | REFERENCES | FOOTNOTES
    | WRAPPERS | RULES | SILENT | _OTHERS
)  # fmt: skip
_MACRO_SPECS = [macrospec.MacroSpec(name, spec) for name, spec in _SIGNATURES.items()]
_ENVIRONMENT_SPECS = [macrospec.EnvironmentSpec(n, spec) for n, spec in _ENVIRONMENTS.items()]


def parsing_context(macros: dict[str, Macro]) -> Any:
    context = latexwalker.get_default_latex_context_db()
    context.add_context_category("papers", _MACRO_SPECS, _ENVIRONMENT_SPECS, prepend=True)
    own = [macrospec.MacroSpec(name, macro.signature) for name, macro in macros.items()]
    context.add_context_category("own", own, prepend=True)
    return context


class Syntax:
    """A LaTeX source prepared for pylatexenc, with a parser that expands the paper's macros."""

    def __init__(self, source: str) -> None:
        source, self._macros = take_definitions(source)
        source = _OPTIONS.sub(_with_title, _UNBRACED.sub("", source))
        self.source = _PARAGRAPH.sub(_with_formulas_closed, source)
        self._context = parsing_context(self._macros)
        self._expansions = self._expanded_length = 0

    def parse(self, source: str, depth: int = 0) -> list[Node]:
        walker = latexwalker.LatexWalker(
            _UNBRACED.sub("", source), self._context, tolerant_parsing=True
        )
        return list(self._expanded(walker.get_latex_nodes()[0], depth))

    def _expanded(self, nodes: list[Node], depth: int) -> Iterator[Node]:
        for node in filter(None, nodes):
            if is_macro(node) and node.macroname in self._macros:
                yield from self.parse(self._body(node), depth + 1) if depth < _MAX_DEPTH else ()
                continue
            for parent in (node, *arguments(node)):
                if getattr(parent, "nodelist", None):
                    parent.nodelist = list(self._expanded(parent.nodelist, depth))
            yield node

    def _body(self, node: Node) -> str:
        macro = self._macros[node.macroname]
        given = [macro.default or "" if a is None else _inside(a) for a in arguments(node)]
        body = _PARAMETER.sub(lambda m: "".join(given[int(m[1]) - 1 : int(m[1])]), macro.body)
        self._expansions += 1
        self._expanded_length += len(body)
        check_length(self._expanded_length)
        if self._expansions > MAX_MACRO_EXPANSIONS:
            raise DocumentError(
                f"its macros expand over the limit of {MAX_MACRO_EXPANSIONS:,} times"
            )
        # TeX swallows this space, and authors put it back with \xspace or a backslash.
        return body.replace("\\xspace", "") + (
            "" if macro.arguments or not node.macro_post_space else "{} "
        )


def _with_title(environment: re.Match[str]) -> str:
    """A box's opening with its options reduced to the title, the only one that is text."""
    title = _BOX_TITLE.search(environment[2])
    return f"{environment[1]}{{{title[1]}}}\n\n" if title else environment[1]


def _with_formulas_closed(paragraph: re.Match[str]) -> str:
    """The paragraph with its dollar signs escaped, if their number is odd.

    A dollar sign without a partner would make a formula of the rest of the paper.
    """
    is_odd = len(_DOLLAR.findall(paragraph[0])) % 2
    return _DOLLAR.sub(r"\\$", paragraph[0]) if is_odd else paragraph[0]


def is_macro(node: Node, *names: str) -> bool:
    return isinstance(node, latexwalker.LatexMacroNode) and (not names or node.macroname in names)


def arguments(node: Node) -> list[Node]:
    """A node's arguments, with None for an optional one that was not given."""
    return list(getattr(getattr(node, "nodeargd", None), "argnlist", None) or ())


def last_argument(node: Node) -> list[Node]:
    return [argument for argument in arguments(node)[-1:] if argument]


def _inside(argument: Node) -> str:
    written: str = argument.latex_verbatim()
    return written[1:-1] if isinstance(argument, latexwalker.LatexGroupNode) else written


def written(node: Node, index: int = -1) -> str:
    """An argument as it stands in the source, without its braces."""
    given = arguments(node)
    argument = given[index] if -len(given) <= index < len(given) else None
    return _inside(argument).strip() if argument else ""
