"""What LaTeX's commands and environments take as arguments, and what they mean for the text.

A signature has * for an optional star, [ for an optional argument and { for a required one.
"""

import re
from typing import Any, NamedTuple

from pylatexenc import latexwalker, macrospec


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
    """One that the paper defines. ``default`` is that of its optional first argument."""

    body: str
    arguments: int
    default: str | None

    @property
    def signature(self) -> str:
        optional = "[" if self.default is not None else ""
        return optional + "{" * (self.arguments - len(optional))


def take_definitions(source: str) -> tuple[str, dict[str, Macro]]:
    """The source without its definitions, and those. Known commands keep their meaning."""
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
    """With each other name for a known command replaced, so that it takes its arguments."""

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
