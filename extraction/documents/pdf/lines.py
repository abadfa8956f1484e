"""Lines of type, and the spans in one font that they consist of."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from extraction.documents.pdf.fonts import Font


class Span(NamedTuple):
    """``y`` is the baseline, and ``start`` and ``end`` are PDFium's character indices."""

    text: str
    left: float
    right: float
    y: float
    size: float
    font: Font
    is_spaced: bool
    angle: int
    start: int
    end: int


class Line:
    """Its baseline, size and font are those of most of its characters."""

    __slots__ = ("angle", "font", "left", "page", "right", "size", "spans", "text", "y")

    def __init__(self, spans: list[Span], page: int) -> None:
        self.spans, self.page = spans, page
        main = spans[0]
        self.text, self.left, self.right = main.text, main.left, main.right
        if len(spans) > 1:
            self.text = joined_text(spans)
            self.right = max(span.right for span in spans)
            main = _main_span(spans)
        self.y, self.size, self.font, self.angle = main.y, main.size, main.font, main.angle

    def __repr__(self) -> str:
        return f"<Line p{self.page} {self.left:.0f},{self.y:.0f} {self.size:.1f} {self.text!r}>"

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def tallest(self) -> float:
        """The size of its capitals, where it is set in small capitals."""
        return max((span.size for span in self.spans if span.text.isupper()), default=self.size)

    @property
    def is_bold(self) -> bool:
        """Formulas, code and symbols within a bold line need not be bold."""
        plain = sum(len(s.text) for s in self.spans if not s.font.bold and not s.font.is_math)
        return self.font.bold and (not plain or self._is_nearly_bold(plain))

    def _is_nearly_bold(self, plain: int) -> bool:
        last = self.spans[-1]
        return 4 * plain < len(self.text) and (last.font.bold or len(last.text) < 3)

    def remove(self, span: Span) -> None:
        self.spans = [other for other in self.spans if other is not span]
        self.text = joined_text(self.spans)

    def is_raised(self, span: Span) -> bool:
        return span.size < 0.9 * self.size and self.y - span.y > 0.2 * self.size

    def overlaps(self, left: float, right: float) -> bool:
        return self.left < right and left < self.right

    def is_under(self, above: "Line", leading: float = 1.5) -> bool:
        """Whether it is the next line of a column, at most ``leading`` times its size lower."""
        return (
            self.page == above.page
            and 0.5 * self.size < self.y - above.y < leading * max(self.size, above.size)
            and self.overlaps(above.left - 2 * self.size, above.right + 2 * self.size)
        )


def joined_text(spans: list[Span]) -> str:
    return "".join([f" {s.text}" if s.is_spaced else s.text for s in spans]).strip()


def _main_span(spans: list[Span]) -> Span:
    lengths = [len(span.text) * span.size for span in spans]
    longest = max(lengths)
    if 2 * longest > sum(lengths):
        return spans[lengths.index(longest)]
    weights: dict[tuple[str, float], float] = {}
    for span, length in zip(spans, lengths, strict=True):
        style = span.font.name, span.size
        weights[style] = weights.get(style, 0) + length
    name, size = max(weights, key=weights.__getitem__)
    return next(span for span in spans if span.size == size and span.font.name == name)


def join_lines(pieces: Iterable[list[Span]], page: int) -> list[Line]:
    """Joins the pieces of a line that a superscript or a formula broke."""
    lines: list[list[Span]] = []
    for spans in filter(None, pieces):
        if lines and spans[0].left > lines[-1][0].left and _goes_on(lines[-1], spans[0]):
            first, gap = spans[0], spans[0].left - lines[-1][-1].right
            lines[-1] += [first._replace(is_spaced=gap > 0.15 * first.size), *spans[1:]]
        else:
            lines.append(spans)
    return [line for spans in lines if (line := Line(spans, page)).text]


def _goes_on(spans: list[Span], following: Span) -> bool:
    last = spans[-1]
    if last.angle or following.angle:
        return False
    size = max(last.size, following.size)
    gap = following.left - last.right
    return abs(following.y - last.y) < 0.75 * size and -1.5 * size < gap < 1.2 * size


class Body(NamedTuple):
    """The type of the running text. ``leading`` is the distance of its lines, in sizes."""

    font: str
    size: float
    leading: float
    width: float

    def sets(self, line: Line) -> bool:
        return abs(line.size - self.size) < 0.35 and line.font.name == self.font

    def is_running_text(self, line: Line) -> bool:
        """A full line of words in the body's type."""
        words = line.text.split()
        return (
            abs(line.size - self.size) < 0.35
            and line.width > 0.8 * self.width
            and 2 * sum(word[0].islower() for word in words) > max(len(words) - 3, 4)
        )


def body_type(pages: list[list[Line]]) -> Body:
    """Judged by the first pages, since references and appendices may be set smaller."""
    lines = [line for page in pages[: max(6, len(pages) // 3)] for line in page]
    styles: Counter[tuple[str, float]] = Counter()
    for line in lines:
        styles[line.font.name, round(line.size, 1)] += len(line.text)
    font, size = max(styles, key=styles.__getitem__, default=("", 10.0))
    size = size or 10.0
    own = [line for line in lines if line.font.name == font and abs(line.size - size) < 0.35]
    steps = Counter(
        round((below.y - above.y) / size, 2)
        for above, below in pairwise(own)
        if below.is_under(above, 3)
    )
    widths = sorted(line.width for line in own)
    return Body(
        font,
        size,
        leading=max(steps, key=steps.__getitem__, default=1.2),
        width=widths[len(widths) * 2 // 3] if widths else 0,
    )
