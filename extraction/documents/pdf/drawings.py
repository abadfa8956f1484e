"""What a page has besides text: rules, pictures and embedded figures."""

from itertools import repeat
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from extraction.documents.pdf import bindings
from extraction.documents.pdf.geometry import Box, Frame, Rule
from extraction.documents.pdf.lines import Line

_MAX_RULE_THICKNESS = 3.0
_MIN_RULE_LENGTH = 4.0
_MAX_FORM_DEPTH = 3


class Drawings:
    """``own_text`` has the addresses of the text objects that are in no embedded figure."""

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
        """Proceedings wrap each whole page in a form, to stamp their footer on it."""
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
    """Word draws a border cell by cell, and TeX a vertical rule row by row."""
    joined: list[Rule] = []
    for rule in sorted(rules, key=lambda rule: (round(rule.at), rule.start)):
        last = joined[-1] if joined else None
        if last and abs(last.at - rule.at) < 0.8 and last.start <= rule.start <= last.end + 0.6:
            joined[-1] = Rule(last.at, last.start, max(last.end, rule.end))
        else:
            joined.append(rule)
    return joined
