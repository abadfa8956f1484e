"""A LaTeX document's nodes as blocks and tables, numbered as LaTeX would number them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from pylatexenc import latexwalker
from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.latexwalker import LatexGroupNode, LatexSpecialsNode

from extraction.documents.blocks import (
    CAPTION,
    CITATION,
    Block,
    Run,
    is_table_caption,
    table_block,
    text_block,
)
from extraction.documents.decoding import tidy
from extraction.documents.document import Kind
from extraction.documents.headings import heading_level
from extraction.documents.latex import syntax
from extraction.documents.latex.source import check_input, split_document
from extraction.documents.latex.syntax import (
    Node,
    Syntax,
    arguments,
    is_macro,
    last_argument,
    written,
)
from extraction.documents.table import Cell, Table, table_from_rows
from extraction.errors import DocumentError

_MAX_HEADER_ROWS = 4
_MAX_SPAN = 50

_SYMBOLS = LatexNodes2Text()
_BLANK_LINE = re.compile(r"\n\s*\n")
# A raised digit keeps its caret, or 0.45 with the mark of note 1 would read 0.451.
_RAISED_MARK = re.compile(r"\^(?=[^\d-])")
_SPACES = frozenset({"\\", "newline", "linebreak", "quad", "qquad", "and", " ", "\n", "hfill"})
_NAMES_ITS_TARGET = frozenset({"autoref", "cref", "Cref"})
_TITLE = re.compile(r"\\(?:icml)?title\s*[\[{]|\\abstract\s*\{|\\begin\{abstract\}")

Style = tuple[bool, bool]
_PLAIN: Style = (False, False)


def tabular(nodes: list[Node], text_of: Callable[[list[Node]], Block]) -> Table:
    rows: list[list[Cell]] = []
    ruled: list[int] = []
    for row in _split(nodes, lambda node: is_macro(node, "\\", "tabularnewline")):
        if rows and any(is_macro(node, "midrule") for node in row):
            ruled.append(len(rows))
        cells = [_cell(part, text_of(part)) for part in _split(row, _is_ampersand)]
        if len(cells) > 1 or cells[0].text:
            rows.append(cells)
    header_rows = ruled[0] if ruled and ruled[0] <= min(_MAX_HEADER_ROWS, len(rows) // 2) else 0
    return table_from_rows(_without_covered(rows), header_rows)


def _is_ampersand(node: Node) -> bool:
    return isinstance(node, LatexSpecialsNode) and node.specials_chars == "&"


def _split(nodes: list[Node], is_separator: Callable[[Node], bool]) -> list[list[Node]]:
    parts: list[list[Node]] = [[]]
    for node in nodes:
        if is_separator(node):
            parts.append([])
        else:
            parts[-1].append(node)
    return parts


def _cell(nodes: list[Node], block: Block) -> Cell:
    spans = dict(_spans(nodes))
    rows, columns = spans.get("multirow", 1), max(spans.get("multicolumn", 1), 1)
    return Cell(block.text, rows=rows, columns=columns, is_bold=block.is_bold)


def _spans(nodes: list[Node]) -> Iterator[tuple[str, int]]:
    for node in nodes:
        if is_macro(node, "multicolumn", "multirow"):
            count = written(node, 0 if node.macroname == "multicolumn" else 1).partition(".")[0]
            if count.removeprefix("-").isdecimal() and len(count) < 4:
                yield node.macroname, max(-_MAX_SPAN, min(int(count), _MAX_SPAN)) or 1
        inner = node.nodelist if isinstance(node, LatexGroupNode) else last_argument(node)
        yield from _spans(inner)


def _without_covered(rows: list[list[Cell]]) -> list[list[Cell]]:
    r"""The rows without the empty cells that a ``\multirow`` covers, below it or above."""
    placed: list[dict[int, Cell]] = []
    for row in rows:
        placed.append({})
        column = 0
        for cell in row:
            placed[-1][column] = cell
            column += cell.columns
    for number, cells in enumerate(placed):
        for column, cell in list(cells.items()):
            if cell.rows == 1:
                continue
            step = 1 if cell.rows > 0 else -1
            own = [number]
            for other in range(number + step, number + cell.rows, step):
                covered = placed[other].get(column) if 0 <= other < len(placed) else None
                if covered is None or covered.text or covered.columns != cell.columns:
                    break
                own.append(other)
            for other in own:
                del placed[other][column]
            placed[min(own)][column] = cell._replace(rows=len(own))
    return [[cells[column] for column in sorted(cells)] for cells in placed]


def typeset(source: str, is_numbered: bool) -> list[Block]:
    """The blocks of a LaTeX source.

    It takes two passes if need be, as LaTeX does, since a reference may come before its label.
    """
    try:
        syntax = Syntax(source)
        preamble, body = split_document(syntax.source)
        front = [
            n for m in _TITLE.finditer(preamble) for n in syntax.parse(preamble[m.start() :])[:1]
        ]
        nodes = [*front, *syntax.parse(body)]
        first = _Typesetter(nodes, {}, is_numbered)
        final = _Typesetter(nodes, first.labels, is_numbered) if first.labels else first
    except RecursionError as error:
        raise DocumentError("the LaTeX is nested too deeply; is a brace left open?") from error
    return sorted(final.blocks, key=lambda block: block.kind != "title")


class _Typesetter:
    """One pass over the nodes, which turns them into blocks.

    ``labels`` gives each label's target, such as ("Table", "2").
    """

    def __init__(
        self, nodes: list[Node], known: dict[str, tuple[str, str]], is_numbered: bool
    ) -> None:
        self.blocks: list[Block] = []
        self.labels: dict[str, tuple[str, str]] = {}
        self._known, self._is_numbered = known, is_numbered
        self._runs: list[Run] = []
        self._footnotes: list[Block] = []
        self._environments: list[str] = []
        self._counts: Counter[str] = Counter()
        self._sections = [0, 0, 0, 0]
        self._target = ("", "")
        self._is_item = self._in_appendix = self._is_inline = self._in_math = False
        self._has_chapters = any(is_macro(node, "chapter") for node in nodes)
        self._walk(nodes, _PLAIN)
        self._end_paragraph()

    def _walk(self, nodes: list[Node], style: Style) -> None:
        for node in nodes:
            if isinstance(node, latexwalker.LatexCharsNode):
                self._characters(node.chars, style)
            elif isinstance(node, latexwalker.LatexGroupNode):
                self._drop_caret(node)
                self._walk(node.nodelist, style)
            elif isinstance(node, latexwalker.LatexEnvironmentNode):
                self._environment(node, style)
            elif isinstance(node, latexwalker.LatexMathNode):
                self._formula(node, style)
            elif is_macro(node):
                self._drop_caret(node)
                name = node.macroname
                style = (
                    style[0] or name in syntax.BOLD_SWITCHES,
                    style[1] or name in syntax.ITALIC_SWITCHES,
                )
                self._macro(node, style)
                if _BLANK_LINE.search(node.macro_post_space):
                    self._end_paragraph()
            else:
                self._symbol(node, style)

    def _characters(self, text: str, style: Style) -> None:
        if self._in_math:
            text = _RAISED_MARK.sub("", "".join(text.split()))
        for index, part in enumerate(_BLANK_LINE.split(text)):
            if index:
                self._end_paragraph()
            self._runs.append(Run(part, *style))

    def _drop_caret(self, raised: Node) -> None:
        is_after_caret = self._in_math and self._runs and self._runs[-1].text.endswith("^")
        if is_after_caret and not raised.latex_verbatim().lstrip("{ -")[:1].isdecimal():
            self._runs[-1] = self._runs[-1]._replace(text=self._runs[-1].text[:-1])

    def _symbol(self, node: Node, style: Style) -> None:
        """Adds a symbol, such as an accent, a Greek letter or a dash.

        pylatexenc fails on some that lack an argument, and those are skipped.
        """
        with suppress(IndexError, AttributeError, TypeError, KeyError, ValueError):
            self._runs.append(Run(tidy(_SYMBOLS.nodelist_to_text([node])), *style))

    def _formula(self, node: Node, style: Style) -> None:
        if node.displaytype == "inline":
            outer, self._in_math = self._in_math, True
            self._walk(node.nodelist, style)
            self._in_math = outer

    def _macro(self, node: Node, style: Style) -> None:
        name, text = node.macroname, last_argument(node)
        if name in syntax.SILENT or name in syntax.RULES:
            return
        if name in syntax.BOLD or name in syntax.ITALIC or name in syntax.WRAPPERS:
            in_math, self._in_math = self._in_math, self._in_math and not name.startswith("text")
            self._walk(text, (style[0] or name in syntax.BOLD, style[1] or name in syntax.ITALIC))
            self._in_math = in_math
        elif name in syntax.CITATIONS:
            self._runs.append(Run(CITATION))
        elif name in syntax.REFERENCES:
            self._runs.append(Run(self._reference(name, written(node)), *style))
        elif name in syntax.FOOTNOTES:
            self._footnotes.append(self._inline("footnote", text))
        elif name in _SPACES:
            self._runs.append(Run(" "))
        elif name in ("input", "include"):
            check_input(written(node))
        elif name in syntax.SYMBOLS or name == "ding":
            symbol = syntax.SYMBOLS.get(name) or syntax.DINGBATS.get(written(node), "")
            self._runs.append(Run(symbol, *style))
        elif name in syntax.JOINED:
            self._walk(arguments(node)[1:2], style)
            self._runs.append(Run(syntax.JOINED[name], *style))
            self._walk(text, style)
        elif name == "textsuperscript":
            self._runs.append(Run("^" if written(node)[:1].isdecimal() else "", *style))
            self._walk(text, style)
        elif name in syntax.MATH_ACCENTS and len(written(node).strip()) > 1:
            self._walk(text, style)  # pylatexenc would put the accent on every character.
        elif name == "texorpdfstring":
            self._walk(arguments(node)[:1], style)
        elif name == "label":
            self.labels[written(node)] = self._target
        elif self._is_inline or not self._structure(node):
            self._symbol(node, style)

    def _structure(self, node: Node) -> bool:
        """Handles a macro that begins a block, and returns whether this is one."""
        name, text = node.macroname, last_argument(node)
        if name in syntax.HEADING_LEVELS:
            self._heading(node)
        elif name in syntax.TITLES:
            self._add(self._inline("title", text))
            self._footnotes.clear()
        elif name in syntax.RUN_INS or name == "item":
            self._end_paragraph()
            self._is_item = name == "item"
            self._walk(text, (True, False))
            self._runs.append(Run(" "))
        elif name in ("caption", "subcaption", "captionof"):
            self._caption(node)
        elif name == "abstract":
            self._add(Block("heading", "Abstract"))
            self._walk(text, _PLAIN)
        elif name in ("appendix", "appendices"):
            self._start_appendix()
        elif name in ("par", "maketitle", "newpage", "clearpage"):
            self._end_paragraph()
        else:
            return False
        return True

    def _start_appendix(self) -> None:
        self._in_appendix, self._sections = True, [0, 0, 0, 0]

    def _heading(self, node: Node) -> None:
        name = node.macroname
        level = syntax.HEADING_LEVELS[name] + (self._has_chapters and name != "chapter")
        number = ""
        if self._is_numbered and not written(node, 0):
            self._sections[level - 1 :] = [self._sections[level - 1] + 1, *[0] * (4 - level)]
            top, *rest = self._sections[:level]
            first = chr(ord("A") + (top - 1) % 26) if self._in_appendix else str(top)
            number = ".".join([first, *map(str, rest)])
            self._target = ("Appendix" if self._in_appendix else "Section", number)
        heading = self._inline("heading", last_argument(node), f"{number} ")
        heading.level = level if self._is_numbered else max(level, heading_level(heading.text))
        self._add(heading)

    def _caption(self, node: Node) -> None:
        kinds = [syntax.FLOATS[name] for name in self._environments if name in syntax.FLOATS]
        kind = (
            written(node, 0).capitalize() if node.macroname == "captionof" else "".join(kinds[-1:])
        )
        is_part = node.macroname == "subcaption" or syntax.SUBFLOATS & {*self._environments}
        label = ""
        if self._is_numbered and kind and not is_part:
            self._counts[kind] += 1
            self._target = (kind, str(self._counts[kind]))
            label = f"{kind} {self._counts[kind]}: "
        self._add(self._inline("caption", last_argument(node), label))

    def _reference(self, name: str, labels: str) -> str:
        targets = [self._known.get(label.strip(), ("", "??")) for label in labels.split(",")]
        return ", ".join(
            " ".join(t).strip() if name in _NAMES_ITS_TARGET else t[1] for t in targets
        )

    def _environment(self, node: Node, style: Style) -> None:
        name = node.environmentname
        if name in syntax.SKIPPED:
            self._runs.append(Run(" "))
        elif self._is_inline or self._in_math:
            self._walk(node.nodelist, style)
        elif name in syntax.TABULARS:
            self._tabular(node)
        else:
            if name == "abstract":
                self._add(Block("heading", "Abstract"))
            elif name == "appendices":
                self._start_appendix()
            with self._within(name):
                self._walk(node.nodelist, style)

    @contextmanager
    def _within(self, name: str) -> Iterator[None]:
        """A context for typesetting an environment's content.

        A float does not end the paragraph that it is written in.
        """
        interrupted: list[Run] = []
        if name in syntax.FLOATS:
            interrupted, self._runs = self._runs, []
        self._end_paragraph()
        first = len(self.blocks)
        self._environments.append(name)
        yield
        self._end_paragraph()
        self._environments.pop()
        self._runs, self._is_item = interrupted, False
        if name in syntax.FLOATS or name == "minipage":
            _link_within_float(self.blocks[first:])

    def _tabular(self, node: Node) -> None:
        self._end_paragraph()
        first = len(self.blocks)
        self._environments.append("table")
        for caption in (n for n in node.nodelist if is_macro(n, "caption")):  # In a longtable.
            self._caption(caption)
        self._environments.pop()
        nodes = [n for n in node.nodelist if not is_macro(n, "caption")]
        table = tabular(nodes, lambda cell: self._inline("table", cell))
        if table.width > 1:
            self._add(table_block(table))
        else:
            self.blocks += (Block("prose", cell.text, is_aside=True) for cell in table.cells)
        _link_within_float(self.blocks[first:])

    def _inline(self, kind: Kind, nodes: list[Node], label: str = "") -> Block:
        outer = self._runs, self._is_inline
        self._runs, self._is_inline = [Run(label)], True
        self._walk(nodes, _PLAIN)
        block = text_block(kind, self._runs)
        self._runs, self._is_inline = outer
        return block

    def _add(self, block: Block) -> None:
        self._end_paragraph()
        self.blocks.append(block)

    def _end_paragraph(self) -> None:
        if self._is_inline:
            self._runs.append(Run(" "))
            return
        block = text_block("note" if "tablenotes" in self._environments else "prose", self._runs)
        if block.text.strip("[] "):
            block.is_item = self._is_item and block.kind == "prose"
            block.is_aside = any(name != "appendices" for name in self._environments)
            if not self._is_numbered and CAPTION.match(block.text):
                block.kind = "caption"
            self.blocks.append(block)
            self._is_item = False
        self.blocks += self._footnotes
        self._runs, self._footnotes = [], []


def _link_within_float(blocks: list[Block]) -> None:
    """Gives each table the caption above it if the float opens with one, else the one below."""
    parts = [b for b in blocks if b.table or (b.kind == "caption" and is_table_caption(b.text))]
    caption = None
    for block in parts[::-1] if parts and parts[0].table else parts:
        if block.table:
            block.caption = block.caption or caption
        else:
            caption = block
