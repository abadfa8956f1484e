"""One pass over a paper that notes each sentence's words, cues, terms and section role."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from extraction.documents import Document
from extraction.documents.blocks import CITATION
from extraction.documents.document import Kind, Section
from extraction.evidence.mentions import Mention, find_mentions
from extraction.schema import TermKind
from extraction.terms.vocabulary import tokens_of

Role = Literal[
    "abstract", "introduction", "related", "human", "judge", "experiment", "closing", "other"
]

_HEADINGS: dict[Role, str] = {
    "abstract": r"^abstract|^front matter$",
    "introduction": r"^(?:[\d. ]*|I\. ?)introduction",
    "related": r"related|background|(?:previous|prior) (?:work|research)|literature",
    "closing": r"conclu|limitation|future|acknowledg|ethic|broader impact",
    "human": r"(?:human|manual|user|expert|subjective|crowd\w*)[- ]+(?:\w+[- ]+){0,2}"
    r"(?:eval|stud|assess|judg|rating|analys|experiment)|\bmturk|participants",
    "judge": r"(?:LLM|GPT)\S*[- ]+(?:\w+[- ]+){0,2}(?:eval|judg|scor)|as.a.judge",
    "experiment": r"experiment|evaluat|result|metric|set-?up|setting|analys|ablation|baseline"
    r"|data ?set|performance|comparison|implementation|benchmark",
}
_ROLES = [(role, re.compile(pattern, re.IGNORECASE)) for role, pattern in _HEADINGS.items()]
_INHERITED_FIRST: tuple[Role, ...] = ("related", "closing", "human", "judge")

_CITATION = re.compile(r"\(\s?(?:19|20)\d\d|, (?:19|20)\d\d")
_NUMBERED_CITATION = re.compile(rf"[a-z] \[[1-9]\d{{0,2}}(?:[,–-] ?\d+)*\]|{re.escape(CITATION)}")
# The readers tell only running text from floats.
_READ_AS: dict[Kind, Kind] = {"footnote": "prose", "note": "caption"}
_OPENING_SENTENCES = 14


def section_roles(sections: list[Section]) -> list[Role]:
    roles: list[Role] = []
    above: list[tuple[int, Role]] = []
    for title, level in sections:
        above = [(depth, role) for depth, role in above if depth < level]
        parent = above[-1][1] if above else "other"
        own: Role = next((role for role, pattern in _ROLES if pattern.search(title)), "other")
        role = parent if parent in _INHERITED_FIRST or own == "other" else own
        if len(sections) == 1 or (role == "abstract" and own != "abstract"):
            role = "other"
        roles.append(role)
        above.append((level, role))
    return roles


@dataclass(slots=True)
class Line:
    """A sentence, heading or table row, with what was found in it."""

    number: int
    text: str
    kind: Kind
    section: int
    role: Role
    tokens: list[str]
    cues: set[str]
    mentions: list[Mention]

    def of(self, kind: TermKind) -> list[Mention]:
        return [mention for mention in self.mentions if mention.kind == kind]


@dataclass
class Scan:
    """A document with its scanned lines."""

    document: Document
    lines: list[Line]

    @cached_property
    def opening(self) -> list[Line]:
        """The title and abstract, or the first sentences where no abstract is marked."""
        titles = [section.title.lower() for section in self.document.sections]
        abstract = next((i for i, t in enumerate(titles) if t.startswith("abstract")), None)
        lines = [line for line in self.lines if line.section == abstract and line.kind == "prose"]
        lines = lines or [line for line in self.lines[:40] if line.kind == "prose"]
        title = [line for line in self.lines[:3] if line.kind == "title"]
        return title + lines[:_OPENING_SENTENCES]

    @cached_property
    def table_headers(self) -> dict[int, int]:
        """Maps each table header's line number to that of its caption, or else to itself."""
        document, headers = self.document, {}
        for table in document.tables:
            for row in table.rows[: table.header_rows]:
                if row:
                    number = document.sentence_at(row[0].start)
                    caption = table.caption and document.sentence_at(table.caption[0])
                    headers[number] = caption or number
        return headers

    @cached_property
    def _by_kind(self) -> dict[TermKind, list[tuple[Line, Mention]]]:
        found: dict[TermKind, list[tuple[Line, Mention]]] = {}
        for line in self.lines:
            for mention in line.mentions:
                found.setdefault(mention.kind, []).append((line, mention))
        return found

    def mentions(self, kind: TermKind) -> list[tuple[Line, Mention]]:
        return self._by_kind.get(kind, [])


@cache
def _cue_classes() -> dict[str, list[str]]:
    lists = tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))
    classes: dict[str, list[str]] = {}
    for name, words in lists.items():
        for word in words.split():
            classes.setdefault(word, []).append(name)
    return classes


def scan(document: Document) -> Scan:
    classes = _cue_classes()
    roles = section_roles(document.sections)
    lines = []
    for number, (start, end, section, _, kind) in enumerate(document.sentences):
        text = document.text[start:end]
        tokens = tokens_of(text)
        cues = {name for word in classes.keys() & tokens for name in classes[word]}
        mentions = find_mentions(text, tokens)
        if mentions and any(m.entry.group == "llm" for m in mentions):
            cues.add("llm")
        if (
            "al" in tokens
            or (("19" in text or "20" in text) and _CITATION.search(text))
            or ("[" in text and _NUMBERED_CITATION.search(text))
        ):
            cues.add("citation")
        role, kind = roles[section], _READ_AS.get(kind, kind)
        if kind in ("table", "caption") and role in ("related", "closing", "introduction"):
            role = "other"  # A float lands wherever it fits.
        lines.append(Line(number, text, kind, section, role, tokens, cues, mentions))
    return Scan(document, lines)
