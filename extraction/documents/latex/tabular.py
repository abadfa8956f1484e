"""The rows and cells of a tabular environment."""

from collections.abc import Callable, Iterator

from pylatexenc.latexwalker import LatexGroupNode, LatexSpecialsNode

from extraction.documents.blocks import Block
from extraction.documents.latex.syntax import Node, is_macro, last_argument, written
from extraction.documents.table import Cell, Table, table_from_rows

_MAX_HEADER_ROWS = 4
_MAX_SPAN = 50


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
    r"""LaTeX keeps an empty cell under a ``\multirow``, which may also reach upwards."""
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
