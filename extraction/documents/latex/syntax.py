"""LaTeX source as pylatexenc's tree of nodes, with the paper's own macros expanded."""

import logging
import re
from collections.abc import Iterator
from typing import Any

from pylatexenc import latexwalker

from extraction.documents.latex.commands import parsing_context, take_definitions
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


class Syntax:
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
    """Of a box's options, only its title is text."""
    title = _BOX_TITLE.search(environment[2])
    return f"{environment[1]}{{{title[1]}}}\n\n" if title else environment[1]


def _with_formulas_closed(paragraph: re.Match[str]) -> str:
    """A dollar sign without a partner would make a formula of the rest of the paper."""
    is_odd = len(_DOLLAR.findall(paragraph[0])) % 2
    return _DOLLAR.sub(r"\\$", paragraph[0]) if is_odd else paragraph[0]


def is_macro(node: Node, *names: str) -> bool:
    return isinstance(node, latexwalker.LatexMacroNode) and (not names or node.macroname in names)


def arguments(node: Node) -> list[Node]:
    """None stands for an optional one that was not given."""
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
