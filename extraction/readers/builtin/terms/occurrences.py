"""Where a paper names what may be a term of a field."""

import heapq
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from extraction.evidence.mentions import Mention
from extraction.evidence.names import Name, NameFinder, abbreviation_after
from extraction.evidence.scan import Line
from extraction.readers.builtin.signals import HUMAN, JUDGE, Signals
from extraction.schema import DETAILS, TermKind
from extraction.terms import normalise
from extraction.terms.spelling import key
from extraction.terms.vocabulary import Entry, vocabulary


class Search(NamedTuple):
    """Unlisted names are taken in these ``forms``, from so many ``sentences`` on the ``topic``."""

    topic: str
    forms: frozenset[str]
    sentences: int
    question: str | None = None


_PROPER = frozenset({"proper", "header", "row label", "emphasised", "heading", "lead"})
_QUALITIES = _PROPER | {"quoted", "listed", "quality"}
SEARCHES = {
    "datasets": Search("datasets", _PROPER, 14),
    "models": Search("models", frozenset({"proper", "row label"}), 7),
    "metrics": Search("metrics", _PROPER | {"measure", "listed", "quality"}, 16),
    "judge_models": Search("judges", frozenset({"proper"}), 8, JUDGE),
    "judge_criteria": Search("criteria", _QUALITIES, 18, JUDGE),
    "human_criteria": Search("criteria", _QUALITIES, 18, HUMAN),
}
_ON_TOPIC = 0.06
_MOST_OCCURRENCES = 3
_NEAR = 0.02
# In a study of evaluation, any model that it names may be a judge.
_STUDY = 0.25
_REJECTED = re.compile(
    r"(?i)(?:\bwe (?:\w+ ){0,2}(?:not|never|don.t) (?:\w+ )?(?:use|report|compute|include|adopt)"
    r"|\bwe (?:omit|avoid|exclude)|instead of(?: using)?|rather than(?: using)?)"
    r" (?:the )?(?:[\w-]+(?:, | n?or |, n?or | and ))*$"
)
_LANGUAGE_PAIR = re.compile(r"[A-Z][A-Za-z][ -][A-Z][A-Za-z]|\w+-to-[A-Z]\w+(?:sh|an|ch|ese)")
_LINK = re.compile(r" (?:in|to|of|the) |/")


@dataclass(slots=True)
class Occurrence:
    """``entry`` is None for a name that the field's vocabulary lacks."""

    line: Line
    start: int
    end: int
    spelling: str
    entry: Entry | None
    is_cue: bool = False
    forms: frozenset[str] = frozenset()


class Occurrences:
    def __init__(self, signals: Signals) -> None:
        self.signals = signals
        self.names = NameFinder(signals.scan)
        self._by_field: dict[str, dict[str, list[Occurrence]]] = {}
        self.abbreviations: dict[str, str] = {}

    def by_term(self, field: str) -> dict[str, list[Occurrence]]:
        """Each term's most promising occurrences."""
        if field not in self._by_field:
            search, kind = SEARCHES[field], DETAILS[field].kind
            promise = self._promise(search)
            lines = self.signals.scan.lines
            best = heapq.nlargest(search.sentences, range(len(lines)), key=promise.__getitem__)
            searched = [lines[n] for n in best if promise[n] >= _ON_TOPIC]
            groups: dict[str, list[Occurrence]] = {}
            unlisted = [o for line in searched for o in self._unlisted(line, kind, search)]
            for found in (*self._listed(field, kind, search), *unlisted):
                groups.setdefault(term_key(kind, found), []).append(found)
            self._join_abbreviations(groups)
            self._by_field[field] = {
                term: sorted(group, key=lambda o: -promise[o.line.number])[:_MOST_OCCURRENCES]
                for term, group in groups.items()
            }
        return self._by_field[field]

    def _join_abbreviations(self, groups: dict[str, list[Occurrence]]) -> None:
        """The occurrences of "KPR" count for "Key Point Recall (KPR)", and take its spelling."""
        defined = [
            (term, found, short)
            for term, group in groups.items()
            for found in group
            if (short := abbreviation_after(found.line.text, found.end))
            and key(short)[:1] == key(found.spelling)[:1]
        ]
        for term, found, short in sorted(defined, key=lambda item: -len(item[1].spelling)):
            self.abbreviations.setdefault(key(found.spelling), short)
            alias = key(short).removesuffix("s")
            if alias != term and alias in groups and term in groups:
                for other in groups.pop(alias):
                    groups[term].append(replace(other, spelling=found.spelling, entry=found.entry))

    def _promise(self, search: Search) -> list[float]:
        """A table's rows are as promising as its caption, and its header more so."""
        signals = self.signals
        promise = signals.topics[search.topic].copy()
        if search.question:
            near = signals.nearness(search.question)
            promise = [p * (0.4 + n) + 0.1 * n * n for p, n in zip(promise, near, strict=True)]
        for header, caption in signals.scan.table_headers.items():
            promise[header] = 2 * max(promise[header], promise[caption] / 2)
        return promise

    def _listed(self, field: str, kind: TermKind, search: Search) -> list[Occurrence]:
        is_anywhere = field == "judge_models" and self.signals.wording["meta-evaluation"] >= _STUDY
        near = (
            self.signals.nearness(search.question) if search.question and not is_anywhere else None
        )
        topic = self.signals.topics[search.topic]
        return [
            Occurrence(line, m.start, m.end, m.spelling, m.entry, m.is_cue)
            for line, m in self.signals.scan.mentions(kind)
            if (near is None or max(near[line.number], topic[line.number]) >= _NEAR)
            and (kind != "model" or _may_serve(m, field))
            and not ("negation" in line.cues and _REJECTED.search(line.text, 0, m.start))
        ]

    def _unlisted(self, line: Line, kind: TermKind, search: Search) -> list[Occurrence]:
        terms, found = vocabulary(kind), []
        for name in self.names.in_line(line):
            if name.forms & search.forms and not any(_hides(m, name, kind) for m in line.mentions):
                spelling = line.text[name.start : name.end]
                if _LANGUAGE_PAIR.fullmatch(spelling) or _joins_terms(line, name, kind):
                    continue
                entry = terms.entries.get(terms.exact(spelling) or "")
                found.append(Occurrence(line, *name[:2], spelling, entry, forms=name.forms))
        return found


def term_key(kind: TermKind, found: Occurrence) -> str:
    """Equal for the occurrences of one term."""
    if found.entry is None:
        return key(found.spelling).removesuffix("s")
    if kind in ("model", "dataset"):
        return normalise(kind, found.spelling)
    return found.entry.broader or found.entry.name


def _may_serve(model: Mention, field: str) -> bool:
    return model.entry.group == "llm" if field == "judge_models" else model.entry.group != "encoder"


def _hides(mention: Mention, name: Name, kind: TermKind) -> bool:
    """Whether the name is, or is part of, a term that the vocabularies know."""
    is_rival = mention.kind == kind or mention.kind in ("model", "dataset", "language")
    return is_rival and mention.start <= name.start and name.end <= mention.end


def _joins_terms(line: Line, name: Name, kind: TermKind) -> bool:
    """As "CPO in MT-Bench" does, which is no name."""
    holds = any(name.start <= m.start and m.end <= name.end for m in line.of(kind))
    return holds and kind != "criterion" and bool(_LINK.search(line.text, name.start, name.end))
