"""Names that no vocabulary has, found by how they are written and set."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from extraction.documents.table import is_numeric
from extraction.evidence.scan import Line, Scan

_FUNCTION_WORDS = frozenset(
    """a an the this that these those we our us it its they their them he she you your i is are was
    were be been being has have had do does did can could may might must should will would and or
    but nor if as than then so of in on at to for from by with without via into over under between
    across about against per each every all any both some other another such more most less same
    which who what when where while whether how why there here not no also only however moreover
    furthermore finally first second third specifically additionally following given using based
    thus therefore since although like unlike besides similarly note see use used report e.g i.e etc
    table tables figure fig section appendix eq equation""".split()  # noqa: SIM905
)
_MOST_WORDS = 5
_CAPITALISED = (
    r"(?:[A-Z∞]|\d+[A-Za-z]|[a-z]+(?:-[a-z]+)?[-_]?[A-Z@])[\w+@]*(?:[-_/&.:'’]\w[\w+@]*)*"
)
_PROPER = re.compile(
    rf"(?<![\w\\-]){_CAPITALISED}(?: (?:of |to |in )?{_CAPITALISED}| \d\.\d\b(?!\d))*"
)
_AUTHOR = re.compile(r" et al|(?: and \w+)?,? \(?(?:19|20)\d\d[a-z]?[;)]")
_CITATION = re.compile(r" \([^()]{3,40}(?:19|20)\d\d")
_WORD = r"[A-Za-z][\w'’@+-]*"
_PHRASE = rf"{_WORD}(?:[ /]{_WORD}| & {_WORD}){{0,4}}"
_MEASURE = re.compile(
    r"(?i)\b(?:rates?|scores?|accuracy|ratio|similarity|distance|length|error|entropy|index|overlap"
    r"|divergence|probability|likelihood|recall|precision|f1|match|count|frequency|reward|gap)\b"
)
_MODIFIERS = re.compile(rf"(?:{_WORD} ){{1,3}}$")
_AFTER_CAPITAL = re.compile(r"\b[A-Z][\w-]+ $")
_SHAPES = {
    # "(2) Faithfulness: ...", "• Depth (1-5)" and "Tone. We ask ..."
    "lead": re.compile(
        rf"(?:^|[•●▪:;.] |\(?\b(?:\d\d?|[a-g]|[iv]+)\) ?)(?:[-–*#\[] ?|\d\d?\. )*({_PHRASE})"
        r"(?=\]? ?(?::|\(|[-–—] |\.$|measures|refers|evaluates|assesses|indicates|checks|means))"
    ),
    "quoted": re.compile(rf"[“\"‘'`]({_PHRASE})[,.]?[”\"’']"),
    "listed": re.compile(
        r"(?:[,:;(] ?|\b(?:and|or|of|on|for|including|namely|their|its|as) |\w\) )"
        rf"(?:the |and |or )?({_WORD}(?: (?!and |or ){_WORD}){{0,2}})(?=[,;.)]| and | or | \(|$)"
    ),
    "quality": re.compile(r"\b([A-Za-z-]{3,}(?:ness|[ai]lity|[vrcsx]ity|[ae]nc[ey]|acy))\b"),
}
_TRAILING = re.compile(
    r"(?i)(?: ?[↑↓⇑⇓*†‡.:,]| ?\(.*\)?| (?:data ?sets?|benchmarks?|corpus|test|set|metrics?))+$"
)
_ABBREVIATED = re.compile(r"(?: \([^()]*\d{4}\w?\))? \((?:abbr\.? )?([A-Z][\w@.-]{0,9})[,;)]")


class Name(NamedTuple):
    """A span of a line. ``forms`` say how it stands out, such as "bold", "header" or "lead"."""

    start: int
    end: int
    forms: frozenset[str]


class NameFinder:
    """Finds possible names in a paper's lines by their spelling and formatting."""

    def __init__(self, scan: Scan) -> None:
        self._document = scan.document
        self._found: dict[int, list[Name]] = {}

    def in_line(self, line: Line) -> list[Name]:
        if line.number not in self._found:
            forms: dict[tuple[int, int], set[str]] = defaultdict(set)
            written = () if line.kind == "table" else _by_wording(line.text)
            for start, end, form in (*self._set_apart.get(line.number, ()), *written):
                if span := _trimmed(line.text, start, end):
                    forms[span].add(form)
            self._found[line.number] = [Name(*span, frozenset(f)) for span, f in forms.items()]
        return self._found[line.number]

    @cached_property
    def _set_apart(self) -> dict[int, list[tuple[int, int, str]]]:
        """By line, the emphasised spans, the headings and the tables' headers and row labels."""
        document = self._document
        spans = [(m.start, m.end, "emphasised") for m in document.marks if m.style != "item"]
        spans += [(s.start, s.end, "heading") for s in document.sentences if s.kind == "heading"]
        for table in document.tables:
            for cell in table.cells:
                if cell.row < table.header_rows:
                    spans.append((cell.start, cell.end, "header"))
                elif cell.column < 2 and not is_numeric(cell.text):
                    spans.append((cell.start, cell.end, "row label"))
        found = defaultdict(list)
        for start, end, form in spans:
            sentence = document.sentences[number := document.sentence_at(start)]
            if end <= sentence.end and end - start < 70:
                found[number].append((start - sentence.start, end - sentence.start, form))
        return found


def abbreviation_after(text: str, end: int) -> str | None:
    """The abbreviation in brackets at ``end``, such as the "KPR" of "Key Point Recall (KPR)"."""
    return match[1] if (match := _ABBREVIATED.match(text, end)) else None


def _by_wording(text: str) -> Iterator[tuple[int, int, str]]:
    for match in _PROPER.finditer(text):
        is_plain_opening = not match.start() and match[0].isalpha() and match[0].istitle()
        name, _, last = match[0].rpartition(" ")
        if last.istitle() and last.isalpha() and _AUTHOR.match(text, match.end()):
            yield match.start(), match.start() + len(name), "proper"
        elif not is_plain_opening or _CITATION.match(text, match.end()):
            yield *match.span(), "proper"
    for form, pattern in _SHAPES.items():
        for match in pattern.finditer(text):
            yield *match.span(1), form
    for match in _MEASURE.finditer(text):
        if before := _MODIFIERS.search(text, max(0, match.start() - 50), match.start()):
            start = match.start()
            for word in reversed(before[0].split()):
                if word.lower() in _FUNCTION_WORDS:
                    break
                start -= len(word) + 1
                # "Unfair Rate" is only the end of "Binary Unfair Rate".
                if not (word[0].isupper() and _AFTER_CAPITAL.search(text, 1, start)):
                    yield start, match.end(), "measure"


def _trimmed(text: str, start: int, end: int) -> tuple[int, int] | None:
    """A name's span without numbering, articles, units and arrows, or None if nothing is left."""
    name = text[start:end]
    if not name.isalpha():
        name = _TRAILING.sub("", name)
    words = name.split(" ")
    while words and (
        words[0].lower() in _FUNCTION_WORDS or not words[0].strip("0123456789.()•-%#∆Δ")
    ):
        start += len(words.pop(0)) + 1
    while words and words[-1].lower() in _FUNCTION_WORDS:
        words.pop()
    name = " ".join(words)
    is_name = 1 < len(name) <= 50 and len(words) <= _MOST_WORDS and name[0].isalnum()
    return (start, start + len(name)) if is_name and "$" not in name and "," not in name else None
