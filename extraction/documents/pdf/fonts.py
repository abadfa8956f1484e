"""Whether a font is bold or italic, which PDFs state more reliably by name than by weight."""

import ctypes
import re
from functools import lru_cache
from typing import NamedTuple

from pypdfium2 import raw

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


class Font(NamedTuple):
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
    """The slant of a formula's letters is no emphasis."""
    name = _SUBSET.sub("", name)
    if _MATH.search(name):
        return Font(name, bold=False, italic=False, is_math=True)
    is_italic = bool(_ITALIC.search(name) or flags & _ITALIC_FLAG)
    is_heavy = weight in _BOLD_WEIGHTS and not is_italic and not _REGULAR.search(name)
    is_bold = bool(_BOLD.search(name) or flags & _FORCE_BOLD_FLAG or is_heavy)
    return Font(name, is_bold, is_italic, False, bool(_MONOSPACED.search(name)))
