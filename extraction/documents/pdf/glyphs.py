"""Turning a PDF's glyphs into the characters that were meant: accents and ligatures."""

import re
import unicodedata
from collections.abc import Container

from extraction.documents.decoding import tidy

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
