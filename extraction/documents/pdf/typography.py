"""The units of set type: boxes, fonts, glyphs, spans and lines."""

import ctypes
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from pypdfium2 import raw

from extraction.documents.decoding import tidy

_SUBSET = re.compile(r"^[A-Z]{6}\+")
_BOLD = re.compile(
    r"(?i:bold|black|heavy|demi|semib)|-Medi(?!um)|(?:Bd|Md|BL|[-.]B)(?:I|It|Obl|Cn)?(?:\+\w+)?$"
    r"|^(?:CM|SF|EC)(?:B|SSBX|SX)|^Lin(?:Libertine|Biolinum)[TO]?[BZ]|^(?:r|n|t1)?t?xb|^ptmb"
)
_ITALIC = re.compile(
    r"(?i:ital|obli|slant)|(?:It|[-.]B?I)(?:\+\w+)?$|^(?:CM|SF|EC)(?:BX)?(?:TI|SL|BI)"
    r"|^Lin(?:Libertine|Biolinum)[TO]?[BZ]?I"
)
_MATH = re.compile(
    r"(?i:math|symbol)|^CM(?:MI|B?SY|EX)|^MS[AB]M|^R?MT(?:MI|SY|EX)|^[rn]?[tp]x(?:b?mi|sy|ex)|^EU"
)
_MONOSPACED = re.compile(r"(?i:mono|courier|consol|menlo|typewriter)|MonL|^(?:CM|SF|EC)TT|x?b?tt$")
_REGULAR = re.compile(r"(?i:regu|roma|book|light)|^(?:CM|SF|EC|LM)")
# The flags of a font descriptor, by the PDF specification.
_ITALIC_FLAG = 1 << 6
_FORCE_BOLD_FLAG = 1 << 18
# PDFium derives the weight from the stem width, which many writers fill in at random.
_BOLD_WEIGHTS = range(600, 1001)

# Stands for a glyph that the font does not map, until the word around it is known.
UNKNOWN = "\ufffd"
_UNMAPPED = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ue000-\uefff]")
_ACCENTS = dict(
    zip("¨´`ˆ˜ˇ˘˚¸", "\u0308\u0301\u0300\u0302\u0303\u030c\u0306\u030a\u0327", strict=True)
)
_ACCENTED = re.compile(r"(?<=[A-Za-z])([¨´ˆ˜ˇ˘˚¸])([A-Za-zı])")
# The bullets of Symbol and Wingdings, and of LaTeX's bitmap fonts, which have no Unicode map.
_BULLETS = re.compile("[\uf0b7\uf0a7\uf0d8\uf076]|^\x88$")
_BROKEN_WORD = re.compile(rf"[A-Za-z]*{UNKNOWN}[A-Za-z{UNKNOWN}]*")
_LIGATURES = ("fi", "fl", "ff", "ffi", "ffl", "ti", "tt", "ft")
# The letters around each ligature in common English words, with _ in its place and ^ $ for the
# word's ends. The ligature "fi" is the commonest, and is taken where none of these fits.
_CONTEXTS = {
    "ffl": r"^o_ine|(?:shu|ba|sca|mu|ra)_[ei]|^a_[ui]",
    "ffi": r"(?:^|in|co)[eo]_c|su_[cx]|di_c|tra_c|^a_[lnrx]",
    "ff": r"di_[eu]|(?:^|in|un)[ea]_(?:ect|or)|o_(?:e|s|$)|[sb]u_er|(?:sta|stu|cli|blu)_|sca_o",
    "fl": r"_(?:u|o[aoruwp]|ex|ag|at|aw|av|ash|ip|ight|y$|ect|ick|an$)|con_ict",
}
_CONTEXT_PATTERNS = {ligature: re.compile(pattern) for ligature, pattern in _CONTEXTS.items()}


class Box(NamedTuple):
    """A rectangle on the page, with y running downwards."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)


class Rule(NamedTuple):
    """A horizontal rule at height ``at``, from ``start`` to ``end``; or a vertical one."""

    at: float
    start: float
    end: float


class Frame(NamedTuple):
    """A page's edges in the PDF's own coordinates, and the quarter turns of its text."""

    left: float
    bottom: float
    right: float
    top: float
    turns: int

    def point(self, x: float, y: float) -> tuple[float, float]:
        match self.turns:
            case 0:
                return x - self.left, self.top - y
            case 1:
                return y - self.bottom, x - self.left
            case 2:
                return self.right - x, y - self.bottom
        return self.top - y, self.right - x

    def box(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        """The Box with these two opposite corners, given in the PDF's own coordinates."""
        (x0, y0), (x1, y1) = self.point(x0, y0), self.point(x1, y1)
        if x0 > x1:
            x0, x1 = x1, x0
        return Box(x0, y0, x1, y1) if y0 < y1 else Box(x0, y1, x1, y0)


class Font(NamedTuple):
    """A font's name and style."""

    name: str
    bold: bool
    italic: bool
    is_math: bool
    is_monospaced: bool = False


def font_at(address: int) -> Font:
    font, name = ctypes.cast(address, raw.FPDF_FONT), ctypes.create_string_buffer(128)
    raw.FPDFFont_GetBaseFontName(font, name, len(name))
    flags, weight = raw.FPDFFont_GetFlags(font), raw.FPDFFont_GetWeight(font)
    return font_named(name.value.decode("latin-1"), max(flags, 0), weight)


@lru_cache(maxsize=1024)
def font_named(name: str, flags: int, weight: int) -> Font:
    """A Font from a PDF font's name, flags and weight. A maths font's slant is not emphasis."""
    name = _SUBSET.sub("", name)
    if _MATH.search(name):
        return Font(name, bold=False, italic=False, is_math=True)
    is_italic = bool(_ITALIC.search(name) or flags & _ITALIC_FLAG)
    is_heavy = weight in _BOLD_WEIGHTS and not is_italic and not _REGULAR.search(name)
    is_bold = bool(_BOLD.search(name) or flags & _FORCE_BOLD_FLAG or is_heavy)
    return Font(name, is_bold, is_italic, False, bool(_MONOSPACED.search(name)))


def readable(text: str) -> str:
    """Joins surrogate pairs and loose accents, and marks glyphs that have no character."""
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = tidy(_BULLETS.sub("•", _UNMAPPED.sub(UNKNOWN, text))).replace("\n", " ")
    text = _ACCENTED.sub(lambda m: m[2].replace("ı", "i") + _ACCENTS[m[1]], text)
    return unicodedata.normalize("NFC", text)


def mend_ligatures(text: str, words: Container[str]) -> str:
    """Fills in unknown glyphs within words, and drops the others. ``words`` are the paper's own."""

    def mend(match: re.Match[str]) -> str:
        word = match[0]
        if len(word.replace(UNKNOWN, "")) < 2 or not word[1:].islower() or word.count(UNKNOWN) > 2:
            return word.replace(UNKNOWN, "")
        for ligature in (*_LIGATURES, ""):
            if word.replace(UNKNOWN, ligature).lower() in words:
                return word.replace(UNKNOWN, ligature)
        shape = word.lower().replace(UNKNOWN, "_")
        fitting = (name for name, pattern in _CONTEXT_PATTERNS.items() if pattern.search(shape))
        return word.replace(UNKNOWN, next(fitting, "" if word.endswith(UNKNOWN) else "fi"))

    return _BROKEN_WORD.sub(mend, text)


class Span(NamedTuple):
    """A stretch of a line in one font and size.

    ``y`` is the baseline, and ``start`` and ``end`` are PDFium's character indices.
    """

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
    """A line of text on a page. Its baseline, size and font are those of most of its characters."""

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
        """The line's font size, or that of its capitals where it is set in small capitals."""
        return max((span.size for span in self.spans if span.text.isupper()), default=self.size)

    @property
    def is_bold(self) -> bool:
        """Whether the line is bold, apart from any formulas, code and symbols."""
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
    """The font and measures of the running text.

    ``leading`` is the line spacing, as a multiple of the font size.
    """

    font: str
    size: float
    leading: float
    width: float

    def sets(self, line: Line) -> bool:
        return abs(line.size - self.size) < 0.35 and line.font.name == self.font

    def is_running_text(self, line: Line) -> bool:
        """Whether it is a full line of words in the body's font size."""
        words = line.text.split()
        return (
            abs(line.size - self.size) < 0.35
            and line.width > 0.8 * self.width
            and 2 * sum(word[0].islower() for word in words) > max(len(words) - 3, 4)
        )


def body_type(pages: list[list[Line]]) -> Body:
    """The font and measures of the running text.

    They are judged by the first pages, since references and appendices may be set smaller.
    """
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
