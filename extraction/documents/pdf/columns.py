"""Two columns that a PDF writes row by row, put back into reading order.

Nearly all PDFs write their text in reading order, and sorting those by height would mix columns.
"""

from collections import Counter

from extraction.documents.pdf.lines import Line
from extraction.documents.pdf.pages import Page

_MIN_ROWS = 5
_MIN_SHARE = 0.5
_MIN_WORDS_A_LINE = 2.5


def in_reading_order(page: Page) -> list[Line]:
    gutter = _gutter(page)
    if gutter is None:
        return page.lines
    ordered: list[Line] = []
    right: list[Line] = []
    for line in page.lines:
        before = [span for span in line.spans if span.left < gutter - 2]
        after = [span for span in line.spans if span.left >= gutter - 2]
        if before and before[-1].right > gutter:  # A title or a float, across both columns.
            ordered += [*right, line]
            right = []
            continue
        ordered += [Line(before, line.page)] if before else []
        right += [Line(after, line.page)] if after else []
    return ordered + right


def _gutter(page: Page) -> int | None:
    """Where the second column starts, if most rows go on to it and both sides read as prose."""
    wide = [ln for ln in page.lines if len(ln.spans) > 1 and ln.width > 0.4 * page.width]
    if len(wide) < max(_MIN_ROWS, _MIN_SHARE * len(page.lines)):
        return None
    starts = [
        (round(span.left), line, index)
        for line in wide
        for index, span in enumerate(line.spans[1:], 1)
        if 0.4 < span.left / page.width < 0.62
        and span.left - line.spans[index - 1].right > line.size
    ]
    counts = Counter(left for left, _, _ in starts)
    gutter = max(counts, key=counts.__getitem__, default=0)
    if counts[gutter] < max(_MIN_ROWS, _MIN_SHARE * len(page.lines)):
        return None
    rows = [
        (line.spans[:index], line.spans[index:]) for left, line, index in starts if left == gutter
    ]
    for side in zip(*rows, strict=True):
        words = sum(word[0].isalpha() for spans in side for s in spans for word in s.text.split())
        running_on = sum(spans[0].text[0].islower() for spans in side)
        if words < _MIN_WORDS_A_LINE * len(side) or 4 * running_on < len(side):
            return None
    return gutter
