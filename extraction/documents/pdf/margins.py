"""What a page has outside its text: running headers, page and line numbers, stamps, watermarks."""

from collections import Counter, defaultdict

from extraction.documents.blocks import CAPTION_LABEL
from extraction.documents.pdf.pages import Page
from extraction.documents.pdf.typography import Body, Line
from extraction.documents.running_headers import (
    PAGE_NUMBER,
    PUBLISHERS_LINE,
    without_line_numbers,
    without_page_number,
)

# The share of the page's height, at its top and bottom, in which headers and footers stand.
_BAND = 0.17
_EDGE_ROWS = 3
# A review copy has line numbers on its first pages, if it has any.
_NUMBERED_PAGES = 3
_WATERMARK_SIZE = 3.5


def strip_line_numbers(pages: list[Page]) -> None:
    before = [[line.text for line in page.lines] for page in pages]
    if without_line_numbers(before[:_NUMBERED_PAGES]) == before[:_NUMBERED_PAGES]:
        return
    for page, old, new in zip(pages, before, without_line_numbers(before), strict=True):
        if old != new:
            page.lines = [
                _cut_to(ln, text) for ln, text in zip(page.lines, new, strict=True) if text
            ]


def _cut_to(line: Line, text: str) -> Line:
    """The line without the numbers at its ends that ``text`` lacks."""
    if text == line.text:
        return line
    ahead, _, behind = (part.strip() for part in line.text.partition(text))
    spans = list(line.spans)
    if ahead:
        rest = spans[0].text.removeprefix(ahead).lstrip()
        start = spans[0].start + len(spans[0].text) - len(rest)
        spans[:1] = [spans[0]._replace(text=rest, start=start)] if rest else []
    if behind and spans:
        rest = spans[-1].text.removesuffix(behind).rstrip()
        end = spans[-1].end - len(spans[-1].text) + len(rest)
        spans[-1:] = [spans[-1]._replace(text=rest, end=end)] if rest else []
    return Line(spans, line.page) if spans else line


def strip_margins(pages: list[Page], body: Body, title: list[Line]) -> None:
    edges = {page.number: _edge_lines(page) for page in pages}
    running = _running_lines(pages, edges)
    for page in pages:
        dropped = running.intersection(edges[page.number])
        dropped |= {line for line in _outermost(edges[page.number]) if _is_folio(line, page)}
        if page.number == (title[0].page if title else 1):
            dropped |= _publishers_lines(edges[page.number], body)
        page.lines = [
            line
            for line in page.lines
            if line in title or not (line in dropped or _is_stamp(line, page, body))
        ]


def _edge_lines(page: Page) -> list[Line]:
    """The first and last few rows, if they are near the page's edge."""
    level = [line for line in page.lines if not line.angle]
    heights = sorted({round(line.y) for line in level})
    top = {y for y in heights[:_EDGE_ROWS] if y < _BAND * page.height}
    bottom = {y for y in heights[-_EDGE_ROWS:] if y > (1 - _BAND) * page.height}
    rows = top | bottom
    return [line for line in level if round(line.y) in rows]


def _outermost(lines: list[Line]) -> list[Line]:
    heights = [line.y for line in lines]
    return [line for line in lines if min(line.y - min(heights), max(heights) - line.y) < 14]


def _is_folio(line: Line, page: Page) -> bool:
    """Whether the line is a page number, alone in its row or beside a running header."""
    if not PAGE_NUMBER.fullmatch(line.text) and line.text.strip("ivx"):
        return False
    is_low = line.y > page.height / 2
    beyond = (o for o in page.lines if (o.y - line.y if is_low else line.y - o.y) > -line.size)
    return sum(not other.angle for other in beyond) <= 3


def _running_lines(pages: list[Page], edges: dict[int, list[Line]]) -> set[Line]:
    """The running headers and footers.

    They recur at one height, where pages have no other text. Other lines at that height count too.
    """
    alike: dict[tuple[str, int, int], list[Line]] = defaultdict(list)
    for line in (line for lines in edges.values() for line in lines):
        if len(shape := without_page_number(line.text)) > 3 and not CAPTION_LABEL.match(shape):
            alike[shape, round(line.y / 3), round(line.size)].append(line)
    enough = 2 if len(pages) < 8 else 3
    repeated = {
        ln for same in alike.values() if len({x.page for x in same}) >= enough for ln in same
    }
    repeated = {
        line
        for line in repeated
        if _is_outermost_text(line, pages[line.page - 1], edges[line.page], repeated)
    }
    running: set[Line] = set()
    for height, count in Counter(round(line.y) for line in repeated).items():
        at_height = [ln for lines in edges.values() for ln in lines if abs(ln.y - height) < 2]
        if count >= 0.35 * len(pages):
            running.update(repeated.intersection(at_height))
        if 2 * count >= len(at_height) and _is_outside_text(height, pages, repeated):
            running.update(at_height)
    return running


def _is_outermost_text(line: Line, page: Page, edge: list[Line], repeated: set[Line]) -> bool:
    """Whether nothing but other repeated lines and page numbers lie between it and the edge."""
    is_top = line.y < page.height / 2
    beyond = (o for o in edge if (line.y - o.y if is_top else o.y - line.y) > 2)
    return all(other in repeated or len(without_page_number(other.text)) <= 3 for other in beyond)


def _is_outside_text(height: int, pages: list[Page], repeated: set[Line]) -> bool:
    """Whether on most pages no other text comes within a line of this height."""
    near = sum(
        any(
            2 <= abs(line.y - height) < 1.4 * line.size and line not in repeated
            for line in page.lines
        )
        for page in pages
    )
    return 4 * near < len(pages)


def _publishers_lines(edge: list[Line], body: Body) -> set[Line]:
    """The imprint at the foot of the first page."""
    found = {line for line in edge if PUBLISHERS_LINE.search(line.text) and not body.sets(line)}
    return found | {
        line for line in edge for x in found if line.is_under(x) and line.font == x.font
    }


def _is_stamp(line: Line, page: Page, body: Body) -> bool:
    if line.angle % 90:
        return line.size > 2 * body.size
    if line.angle:
        return line.right < 0.08 * page.width or line.left > 0.92 * page.width
    return line.size > _WATERMARK_SIZE * body.size and len(line.text) > 3 and page.number > 1
