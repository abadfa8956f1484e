"""A PDF's page: its lines of text with their type and place, its words and its drawings."""

import math
import re
import sys
from functools import cached_property, partial
from itertools import islice, repeat
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from extraction.documents.pdf import bindings
from extraction.documents.pdf.bindings import font_of, text_object
from extraction.documents.pdf.typography import (
    Box,
    Font,
    Frame,
    Line,
    Rule,
    Span,
    font_at,
    join_lines,
    readable,
)

_MAX_RULE_THICKNESS = 3.0
_MIN_RULE_LENGTH = 4.0
_MAX_FORM_DEPTH = 3

# PDFium puts U+FFFE for a hyphen that ends a line, and no line break after it.
_HYPHEN = "\ufffe"
_PIECE = re.compile(r"\S[^\r\n\ufffe]*\ufffe?")
_WORD = re.compile(r"\S+")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_DOUBTFUL_HYPHEN = re.compile(r"\ufffe(?:(?<![^\W_].)|(?=[a-z]))")
# Where a citation's links begin and end, which is no place for a superscript or a table's gap.
_WITHIN_CITATION = re.compile(r"[(\[]\S|[\w.][,;)\]]|, (?:19|20)\d\d|; [A-Z]")
# Degrees by which a scanned line may slope.
_MAX_SKEW = 4

# A font's address, and the indices of the first character and after the last.
_Stretch = tuple[int, int, int]
_new_span = partial(tuple.__new__, Span)


class Drawings:
    """A page's rules and figures.

    ``own_text`` has the addresses of the text objects that are in no embedded figure.
    """

    def __init__(self, page: Any, frame: Frame, lines: list[Line]) -> None:
        self._frame, self._lines = frame, lines
        self.horizontal: list[Rule] = []
        self.vertical: list[Rule] = []
        self.images: list[Box] = []
        self.figures: list[Box] = []
        self.own_text: set[int] = set()
        indices = range(raw.FPDFPage_CountObjects(page))
        self._collect(list(map(bindings.page_object, repeat(bindings.handle_of(page)), indices)))
        self.horizontal, self.vertical = _joined(self.horizontal), _joined(self.vertical)

    def _collect(self, objects: list[int], matrix: Any = None, depth: int = 0) -> None:
        kinds = dict(zip(objects, map(bindings.object_type, objects), strict=True))
        drawn = [item for item, kind in kinds.items() if kind != raw.FPDF_PAGEOBJ_TEXT]
        self.own_text |= kinds.keys() - drawn
        for item, *corners in zip(drawn, *bindings.object_bounds(drawn), strict=True):
            box = self._frame.box(*(matrix.on_rect(*corners) if matrix else corners))
            left, top, right, bottom = box
            if kinds[item] == raw.FPDF_PAGEOBJ_FORM:
                self._add_form(int(item), box, matrix, depth)
            elif bottom - top <= _MAX_RULE_THICKNESS and right - left >= _MIN_RULE_LENGTH:
                self.horizontal.append(Rule((top + bottom) / 2, left, right))
            elif right - left <= _MAX_RULE_THICKNESS and bottom - top >= _MIN_RULE_LENGTH:
                self.vertical.append(Rule((left + right) / 2, top, bottom))
            elif kinds[item] == raw.FPDF_PAGEOBJ_IMAGE:
                self.images.append(box)

    def _add_form(self, form: int, box: Box, outer: Any, depth: int) -> None:
        """Records a form XObject as a figure, or reads its objects if it wraps the page's text.

        Proceedings wrap each whole page in a form, to stamp their footer on it.
        """
        if depth >= _MAX_FORM_DEPTH or not self._wraps_text(box):
            self.figures.append(box)
            return
        matrix = pdfium.PdfMatrix(*bindings.object_matrix(form))
        objects = list(map(bindings.form_object, repeat(form), range(bindings.form_size(form))))
        self._collect(objects, matrix.multiply(outer) if outer else matrix, depth + 1)

    def _wraps_text(self, box: Box) -> bool:
        left, top, right, bottom = box
        outside = [
            line.text
            for line in self._lines
            if not (top <= line.y <= bottom + 1 and left - 1 <= line.left < right)
        ]
        is_most = 10 * len(outside) < len(self._lines) or len(outside) < 5 < len(self._lines)
        return is_most and not any(text.startswith("Fig") for text in outside)


def _joined(rules: list[Rule]) -> list[Rule]:
    """The rules, with pieces that touch joined.

    Word draws a border cell by cell, and TeX a vertical rule row by row.
    """
    joined: list[Rule] = []
    for rule in sorted(rules, key=lambda rule: (round(rule.at), rule.start)):
        last = joined[-1] if joined else None
        if last and abs(last.at - rule.at) < 0.8 and last.start <= rule.start <= last.end + 0.6:
            joined[-1] = Rule(last.at, last.start, max(last.end, rule.end))
        else:
            joined.append(rule)
    return joined


class Page:
    """One page of a PDF, with its lines of text and its drawings.

    PDFium's page is opened again if more is wanted of it after ``close``.
    """

    def __init__(self, pdf: pdfium.PdfDocument, index: int) -> None:
        self.number = index + 1
        self._pdf = pdf
        self._opened: tuple[Any, Any] | None = None
        page, text_page = self._open()
        self.text = _indexable_text(text_page)
        turns = self._reading_direction()
        if page.get_rotation() and not turns:  # PDFium orders lines as they are displayed.
            page.set_rotation(0)
            self.close()
            page, text_page = self._open()
            self.text = _indexable_text(text_page)
        left, bottom, right, top = page.get_bbox()
        self._frame = Frame(left, bottom, right, top, turns)
        _, _, self.width, self.height = self._frame.box(left, bottom, right, top)
        self.lines = self._read_lines()

    def close(self) -> None:
        if self._opened:
            self._opened[0].close()
            self._opened = None
            self.__dict__.pop("drawings", None)  # Its addresses die with the page.

    def _open(self) -> tuple[Any, Any]:
        if self._opened is None:
            page = self._pdf[self.number - 1]
            self._opened = page, page.get_textpage()
            self._handle = bindings.handle_of(self._opened[1])
        return self._opened

    def _reading_direction(self) -> int:
        """The quarter turns by which most of the text is rotated, as a sideways table is."""
        sample = range(0, len(self.text), len(self.text) // 9 + 1)
        a, b, _, _ = bindings.matrices(self._handle, [n for n in sample if self.text[n].strip()])
        turns = [round(angle * 2 / math.pi) % 4 for angle in map(math.atan2, b, a)]
        commonest = max(turns, key=turns.count, default=0)
        return commonest if 3 * turns.count(commonest) > 2 * len(turns) else 0

    def _read_lines(self) -> list[Line]:
        """The page's lines of text.

        PDFium's own lines are only pieces, since they also end at some superscripts.
        """
        text, text_page = self.text, repeat(self._handle)
        pieces = [(m.start(), m.start() + len(m[0].rstrip())) for m in _PIECE.finditer(text)]
        firsts = map(text_object, text_page, [start for start, _ in pieces])
        lasts = map(text_object, text_page, [end - 1 for _, end in pieces])
        by_piece = [
            [(font_of(first), *piece)]
            if first and first == last
            else self._stretches(first, last, *piece)
            for piece, first, last in zip(pieces, firsts, lasts, strict=True)
        ]
        spans = iter(self._spans([stretch for stretches in by_piece for stretch in stretches]))
        return join_lines([list(islice(spans, len(own))) for own in by_piece], self.number)

    def _stretches(self, owner: int | None, last: int, start: int, end: int) -> list[_Stretch]:
        """Splits a piece of a line into a stretch per text object, by bisection."""
        text, text_page = self.text, self._handle
        stretches: list[_Stretch] = []
        font, opened, closed = 0, start, start
        while True:
            inside, stop = (end - 1, end) if owner == last else (start, end - 1)
            while stop - inside > 1:
                middle = (inside + stop) // 2
                if text_object(text_page, middle) == owner:
                    inside = middle
                else:
                    stop = middle
            if owner:
                own = font_of(owner)
                if own != font or not _WITHIN_CITATION.match(text, closed - 1):
                    if font:
                        stretches.append((font, opened, closed))
                    font, opened = own, start
                closed = start + len(text[start:stop].rstrip())
            start = end - len(text[stop:end].lstrip())
            if start >= end:
                return [*stretches, (font, opened, closed)] if font else stretches
            owner = text_object(text_page, start)

    def _spans(self, stretches: list[_Stretch]) -> list[Span]:
        if not stretches:
            return []
        text, text_page = self.text, self._handle
        margin, _, _, top, turns = self._frame
        handles, starts, ends = zip(*stretches, strict=True)
        fonts = {handle: font_at(handle) for handle in set(handles)}
        return [
            _new_span(
                (
                    _content(text[start:end]),
                    x - margin,
                    right - margin,
                    top - y,
                    abs(size * d),
                    fonts[handle],
                    text[start - 1] == " ",
                    0,
                    start,
                    end,
                )
            )
            if b == 0 < a and not turns
            else self._turned_span(fonts[handle], start, end, size, (a, b, c, d, x, y))
            for (handle, start, end), size, a, b, c, d, x, y, right in zip(
                stretches,
                map(bindings.font_size, repeat(text_page), starts),
                *bindings.matrices(text_page, starts),
                *bindings.origins(text_page, starts),
                bindings.advance_boxes(text_page, [end - 1 for end in ends])[2],
                strict=True,
            )
        ]

    def _turned_span(
        self, font: Font, start: int, end: int, size: float, matrix: tuple[float, ...]
    ) -> Span:
        """The span for rotated text. Text at an angle to the page is placed by its middle."""
        a, b, c, d, x, y = matrix
        size = abs(size * (a * d - b * c)) / (math.hypot(a, b) or 1)
        angle = round(math.degrees(math.atan2(b, a)) - 90 * self._frame.turns) % 360
        first, last = self._boxes([start, end - 1])
        if min(angle, 360 - angle) < _MAX_SKEW:
            (left, y), right, angle = self._frame.point(x, y), last.right, 0
        else:
            left, right = min(first.left, last.left), max(first.right, last.right)
            y = (min(first.top, last.top) + max(first.bottom, last.bottom)) / 2 + size / 4
        text, is_spaced = _content(self.text[start:end]), self.text[start - 1] == " "
        return Span(text, left, right, y, size, font, is_spaced, angle, start, end)

    def _boxes(self, indices: list[int]) -> list[Box]:
        return list(map(self._frame.box, *bindings.advance_boxes(self._handle, indices)))

    def words(self, lines: list[Line]) -> list[list[Span]]:
        """Each line's spans, cut at their spaces."""
        self._open()
        spans = [span for line in lines for span in line.spans]
        cut = [
            [word.span() for word in _WORD.finditer(self.text, span.start, span.end)]
            if " " in span.text and not span.angle
            else []
            for span in spans
        ]
        words = iter(self._measured([word for words in cut for word in words]))
        parts = iter(
            [
                _new_span((*word, *span[3:6], span.is_spaced or start > span.start, 0, start, end))
                for (start, end), word in zip(own, words, strict=False)
            ]
            or [span]
            for span, own in zip(spans, cut, strict=True)
        )
        return [[word for part in islice(parts, len(ln.spans)) for word in part] for ln in lines]

    def _measured(self, words: list[tuple[int, int]]) -> list[tuple[str, float, float]]:
        """Each word's text, left edge and right edge."""
        texts = [_content(self.text[start:end]) for start, end in words]
        firsts, lasts = [start for start, _ in words], [end - 1 for _, end in words]
        if self._frame.turns:
            lefts = [box.left for box in self._boxes(firsts)]
            rights = [box.right for box in self._boxes(lasts)]
        else:
            margin = self._frame.left
            lefts = [x - margin for x in bindings.advance_boxes(self._handle, firsts)[0]]
            rights = [x - margin for x in bindings.advance_boxes(self._handle, lasts)[2]]
        return list(zip(texts, lefts, rights, strict=True))

    @cached_property
    def drawings(self) -> Drawings:
        return Drawings(self._open()[0], self._frame, self.lines)

    def lines_in_figures(self) -> set[Line]:
        """The lines that belong to embedded figures.

        A figure's bounds do not tell, since they include what it has cropped.
        """
        if not self.drawings.figures:
            return set()
        own, text_page = self.drawings.own_text, self._handle
        return {ln for ln in self.lines if text_object(text_page, ln.spans[0].start) not in own}


def _content(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    if text.endswith((_HYPHEN, "\xad")):
        return _content(text[:-1]) + "-"
    return readable(text)


def _indexable_text(text_page: Any) -> str:
    """The page's text with one character for each that PDFium counts.

    A character beyond the basic plane is a surrogate pair, and a glyph with no Unicode is NUL.
    """
    count = text_page.count_chars()
    text: str = text_page.get_text_range(errors="surrogatepass")
    if len(text) != count:
        text = _ASTRAL.sub(_surrogates, text)
    if len(text) != count:
        codes = map(bindings.unicode_of, repeat(bindings.handle_of(text_page)), range(count))
        text = "".join(map(chr, map(min, codes, repeat(sys.maxunicode)))).replace("\x02", _HYPHEN)

    def hyphen_or_unmapped(match: re.Match[str]) -> str:
        return _HYPHEN if raw.FPDFText_IsHyphen(text_page.raw, match.start()) else "\0"

    return _DOUBTFUL_HYPHEN.sub(hyphen_or_unmapped, text)


def _surrogates(match: re.Match[str]) -> str:
    high, low = divmod(ord(match[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)
