"""PDFium's functions on plain addresses, and for many characters or objects at once.

A paper takes some 20,000 calls. Made this way, they cost a third of what pypdfium2's typed
pointers do, and run without a Python loop around them.
"""

import ctypes
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any

from pypdfium2 import raw

_POINTER, _INT = ctypes.c_void_p, ctypes.c_int
Function = Callable[..., Any]


def _direct(function: Any, result: Any, *arguments: Any) -> Function:
    call: Function = ctypes.cast(function, ctypes.PYFUNCTYPE(result, *arguments))
    return call


unicode_of = _direct(raw.FPDFText_GetUnicode, ctypes.c_uint, _POINTER, _INT)
text_object = _direct(raw.FPDFText_GetTextObject, _POINTER, _POINTER, _INT)
font_of = _direct(raw.FPDFTextObj_GetFont, _POINTER, _POINTER)
font_size = _direct(raw.FPDFText_GetFontSize, ctypes.c_double, _POINTER, _INT)
page_object = _direct(raw.FPDFPage_GetObject, _POINTER, _POINTER, _INT)
form_object = _direct(raw.FPDFFormObj_GetObject, _POINTER, _POINTER, ctypes.c_ulong)
form_size = _direct(raw.FPDFFormObj_CountObjects, _INT, _POINTER)
object_type = _direct(raw.FPDFPageObj_GetType, _INT, _POINTER)
_matrix = _direct(raw.FPDFText_GetMatrix, None, _POINTER, _INT, _POINTER)
_origin = _direct(raw.FPDFText_GetCharOrigin, None, _POINTER, _INT, _POINTER, _POINTER)
_advance_box = _direct(raw.FPDFText_GetLooseCharBox, None, _POINTER, _INT, _POINTER)
_object_matrix = _direct(raw.FPDFPageObj_GetMatrix, None, _POINTER, _POINTER)
_object_bounds = _direct(raw.FPDFPageObj_GetBounds, None, *[_POINTER] * 5)


def address_of(handle: Any) -> int:
    return ctypes.cast(handle.raw, _POINTER).value or 0


def _answers(
    function: Function,
    inputs: Sequence[Iterable[int]],
    count: int,
    kind: str,
    fields: int,
    outputs: int,
) -> list[Sequence[float]]:
    """Calls ``function`` ``count`` times. Each call fills ``fields`` numbers, through one pointer
    to them all or one for each. The result has a column for each field."""
    numbers = array(kind, [0.0]) * (fields * count)
    start, step = numbers.buffer_info()[0], numbers.itemsize
    stop = start + step * len(numbers)
    pointers = [range(start + field * step, stop, fields * step) for field in range(outputs)]
    deque(map(function, *inputs, *pointers), maxlen=0)
    return [numbers[field::fields] for field in range(fields)]


def matrices(text_page: int, indices: Sequence[int]) -> list[Sequence[float]]:
    """The columns a, b, c, d, e and f."""
    return _answers(_matrix, (repeat(text_page), indices), len(indices), "f", 6, 1)


def origins(text_page: int, indices: Sequence[int]) -> list[Sequence[float]]:
    """The columns x and y."""
    return _answers(_origin, (repeat(text_page), indices), len(indices), "d", 2, 2)


def advance_boxes(text_page: int, indices: Sequence[int]) -> list[Sequence[float]]:
    """The columns left, top, right and bottom, by the font's measures and not the glyph's ink."""
    return _answers(_advance_box, (repeat(text_page), indices), len(indices), "f", 4, 1)


def object_bounds(objects: Sequence[int]) -> list[Sequence[float]]:
    """The columns left, bottom, right and top."""
    return _answers(_object_bounds, (objects,), len(objects), "f", 4, 4)


def object_matrix(item: int) -> list[float]:
    return [column[0] for column in _answers(_object_matrix, ([item],), 1, "f", 6, 1)]
