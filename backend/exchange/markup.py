"""Anyone's text as plain lines, Markdown or LaTeX that show it, and do nothing else."""

import re
import unicodedata

import pandas as pd

# BibTeX counts braces even after a backslash, so they are spelled out.
LATEX_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_"},
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma"
    " tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_MATHEMATICS = {
    **dict(zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)),
    "×": "times", "±": "pm", "≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∼": "sim",
    "→": "rightarrow", "←": "leftarrow", "↔": "leftrightarrow", "↑": "uparrow", "↓": "downarrow",
    "⇒": "Rightarrow", "∞": "infty", "·": "cdot", "•": "bullet", "÷": "div", "∈": "in",
    "✓": "surd", "✔": "surd", "√": "surd", "✗": "times", "✘": "times", "∗": "ast",
}  # fmt: skip
_LETTERS = {
    "ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L",
    "ı": "i", "§": "S", "¶": "P", "£": "pounds", "€": "texteuro", "©": "copyright", "†": "dag",
    "°": "textdegree", "¿": "textquestiondown", "¡": "textexclamdown", "…": "dots",
    "–": "textendash", "—": "textemdash", "‘": "textquoteleft", "’": "textquoteright",
    "“": "textquotedblleft", "”": "textquotedblright", "„": "textquotedblleft",
    "«": "textquotedblleft", "»": "textquotedblright",
}  # fmt: skip
# All of these work in LaTeX's default font encoding, with no package.
_SPELLED = {
    **LATEX_ESCAPES,
    **{letter: rf"\{name}{{}}" for letter, name in _LETTERS.items()},
    **{sign: rf"\ensuremath{{\{name}}}" for sign, name in _MATHEMATICS.items()},
    **{power: rf"\textsuperscript{{{n}}}" for n, power in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "−": r"\ensuremath{-}",
    "⁄": "/",
    "‐": "-",
    **dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΥΧđĐðÐħ", "oABEZHIKMNOPTYXdDdDh", strict=True)),
    "þ": "th",
    "Þ": "Th",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0326",
        "`'^~=u.\"rHvdcc",
        strict=True,
    )
)
# Doubled, these would be set as one dash or quotation mark.
_LIGATURES = "-',"
_LONG_WORD, _BREAK_EVERY = 24, 4
_LINE, _PARAGRAPH = 100, 5000
UNSET = re.compile(r"\[U\+[0-9A-F]{4,6}\]")
_ADDRESS = re.compile(r"(https?://[\w./~%?&=#+:@-]*[\w/])", re.ASCII)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>#|~&$]|^[-+=:]")


def markdown_text(text: str) -> str:
    """On one line. A web address becomes a link, since it cannot be escaped."""
    line = " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in text).split())
    parts = _ADDRESS.split(line)
    parts[::2] = [_MARKDOWN.sub(r"\\\g<0>", part) for part in parts[::2]]
    parts[1::2] = [f"<{address}>" for address in parts[1::2]]
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", "".join(parts))


def latex_text(text: str) -> str:
    """As ASCII, in lines and paragraphs that TeX can hold. What it lacks becomes [U+4E2D]."""
    lines, paragraph = [""], 0
    for word in unicodedata.normalize("NFC", text).split():
        for place, character in enumerate(word, 1):
            if len(lines[-1]) > 2 * _LINE:
                lines[-1] += "%"
                lines.append("")
            lines[-1] += _spelled(character)
            if character in _LIGATURES and word[place : place + 1] == character:
                lines[-1] += r"\kern0pt{}"
            if (len(word) > _LONG_WORD and place % _BREAK_EVERY == 0) or ord(character) > 0x2E00:
                lines[-1] += r"\allowbreak{}"
            if (paragraph := paragraph + 1) > _PARAGRAPH and place in (len(word), _PARAGRAPH):
                lines[-1] += r"\par{}"
                paragraph = 0
        lines[-1] += " "
        lines += [""] * (len(lines[-1]) > _LINE)
    return "\n".join(line.rstrip() for line in lines if line.strip())


def _spelled(character: str) -> str:
    if character in _SPELLED:
        return _SPELLED[character]
    if not character.isprintable() and unicodedata.category(character) in ("Cc", "Cf"):
        return ""
    if character.isascii():
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if marks and base.isalpha() and base in _SPELLED:
        return _SPELLED[base]
    if marks and base.isascii() and base.isalpha():
        marks = [mark for mark in marks if mark in _ACCENTS]  # An ogonek needs other fonts.
        base = r"\i" if base == "i" and marks and marks[0] < "\u0316" else base
        for mark in marks:
            base = rf"\{_ACCENTS[mark]}{{{base}}}"
        return base
    if (plain := unicodedata.normalize("NFKC", character)) != character:
        return "".join(map(_spelled, plain))
    return "" if character == "\ufe0f" else f"[U+{ord(character):04X}]"


def aligned(table: pd.DataFrame) -> list[str]:
    """A table of words as lines of plain text."""
    rows = [[*map(str, row)] for row in (table.columns, *table.to_numpy())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
