"""Tables in a PDF: which lines they take, and how those sort into cells.

Most have no vertical rules, so columns are the gaps that the rows of values share. Rules, where
there are any, settle the header rows and what a header or a row label spans.
"""

from statistics import median

from extraction.documents.pdf.geometry import Rule
from extraction.documents.pdf.lines import Span
from extraction.documents.pdf.paragraphs import Typesetter
from extraction.documents.pdf.tables.body import body_cells
from extraction.documents.pdf.tables.grid import Grid
from extraction.documents.pdf.tables.header import header_cells
from extraction.documents.pdf.tables.phrases import rows_of
from extraction.documents.table import Cell, Table


def table_of(
    words: list[Span], rules: list[Rule], vertical: list[Rule], setter: Typesetter
) -> Table:
    size = median(word.size for word in words) or 1.0
    grid = Grid(rows_of(words, vertical, size), size, rules, vertical)
    header = header_cells(grid, grid.head, 0)
    header_rows = max((slot.row + slot.rows for slot in header), default=0)
    cells = []
    for slot in sorted(header + body_cells(grid, header_rows), key=lambda s: (s.row, s.first)):
        phrases = slot.phrases
        text = phrases[0].text
        if len(phrases) > 1 or not phrases[0].is_value:
            text = setter.text(setter.hyphenation.join([phrase.text for phrase in phrases]))
            text = " ".join(text.split())
        if text:
            is_bold = phrases[0].words[0].font.bold and phrases[-1].words[-1].font.bold
            columns = slot.last - slot.first + 1
            cells.append(Cell(text, slot.row, slot.first, slot.rows, columns, is_bold))
    return Table(tuple(cells), header_rows)
