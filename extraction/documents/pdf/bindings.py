"""PDFium's functions without ctypes' argument checks, and for many characters at once.

A paper takes some 20,000 calls, and converting their arguments would be most of their cost. So a
text page is converted once, to a Handle, and answers go into one buffer whose pointers are ready.
Like PDFium itself, this is not thread-safe.
"""

import ctypes
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any, NewType

from pypdfium2 import raw

Handle = NewType("Handle", object)
Function = Callable[..., Any]
Columns = list[list[float]]

_POINTER = ctypes.c_void_p
_INT = ctypes.c_int
# Calls made before the buffer is emptied, and the bytes that each may fill.
_BATCH = 512
_SLOT = 24


def _direct(function: Any, result: Any, *arguments: Any) -> Function:
    """A PDFium function recast for fast calls.

    With no ``arguments``, it takes only Handles, pointers and small integers.
    """
    call: Any = ctypes.cast(function, ctypes.PYFUNCTYPE(result, *arguments))
    call.argtypes = arguments or None
    return call  # type: ignore[no-any-return]


unicode_of = _direct(raw.FPDFText_GetUnicode, ctypes.c_uint)
text_object = _direct(raw.FPDFText_GetTextObject, _POINTER)
font_size = _direct(raw.FPDFText_GetFontSize, ctypes.c_double)
page_object = _direct(raw.FPDFPage_GetObject, _POINTER)
_matrix = _direct(raw.FPDFText_GetMatrix, None)
_origin = _direct(raw.FPDFText_GetCharOrigin, None)
_advance_box = _direct(raw.FPDFText_GetLooseCharBox, None)
_object_matrix = _direct(raw.FPDFPageObj_GetMatrix, None)
_object_bounds = _direct(raw.FPDFPageObj_GetBounds, None)
# These take the plain addresses that the others return.
font_of = _direct(raw.FPDFTextObj_GetFont, _POINTER, _POINTER)
form_object = _direct(raw.FPDFFormObj_GetObject, _POINTER, _POINTER, ctypes.c_ulong)
form_size = _direct(raw.FPDFFormObj_CountObjects, _INT, _POINTER)
object_type = _direct(raw.FPDFPageObj_GetType, _INT, _POINTER)

_buffer = (ctypes.c_double * (_BATCH * _SLOT // 8))()
# For each offset into a slot, the pointer to it in every slot.
_pointers = {
    offset: [ctypes.byref(_buffer, slot * _SLOT + offset) for slot in range(_BATCH)]
    for offset in (0, 4, 8, 12)
}
_floats: Any = memoryview(_buffer).cast("B").cast("f")
_doubles: Any = memoryview(_buffer).cast("B").cast("d")


def handle_of(wrapper: Any) -> Handle:
    """The Handle of a pypdfium2 page or text page, valid while that is open."""
    return Handle(_POINTER.from_param(ctypes.cast(wrapper.raw, _POINTER).value))


def _answers(
    function: Function,
    subject: Iterable[Handle],
    items: Sequence[object],
    offsets: Iterable[int],
    fields: Iterable[int],
    numbers: Any = _floats,
) -> Columns:
    """Calls ``function(*subject, item, *pointers)`` for each item. Returns a column per field."""
    columns: dict[int, list[float]] = {field: [] for field in fields}
    pointers = [_pointers[offset] for offset in offsets]
    step = _SLOT // numbers.itemsize
    for start in range(0, len(items), _BATCH):
        batch = items[start : start + _BATCH]
        deque(map(function, *map(repeat, subject), batch, *pointers), maxlen=0)
        for field, column in columns.items():
            column += numbers[field : step * len(batch) : step].tolist()
    return list(columns.values())


def matrices(text_page: Handle, indices: Sequence[int]) -> Columns:
    """The characters' matrices, as the columns a, b, c and d, which scale and rotate."""
    return _answers(_matrix, [text_page], indices, [0], range(4))


def origins(text_page: Handle, indices: Sequence[int]) -> Columns:
    """The characters' origins, as the columns x and y."""
    return _answers(_origin, [text_page], indices, [0, 8], range(2), _doubles)


def advance_boxes(text_page: Handle, indices: Sequence[int]) -> Columns:
    """The characters' boxes, as the columns left, top, right and bottom.

    They follow the font's metrics and not the glyph's ink.
    """
    return _answers(_advance_box, [text_page], indices, [0], range(4))


def object_bounds(objects: Sequence[int]) -> Columns:
    """The page objects' bounds, as the columns left, bottom, right and top."""
    return _answers(_object_bounds, [], list(map(_POINTER, objects)), [0, 4, 8, 12], range(4))


def object_matrix(item: int) -> list[float]:
    return [column[0] for column in _answers(_object_matrix, [], [_POINTER(item)], [0], range(6))]
