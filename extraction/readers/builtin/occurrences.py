"""Where a paper names what may be a term, and the features of each such occurrence."""

import heapq
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from extraction.evidence.mentions import Mention
from extraction.evidence.names import Name, NameFinder, abbreviation_after
from extraction.evidence.scan import Line
from extraction.readers.builtin.signals import HUMAN, JUDGE, Signals
from extraction.readers.builtin.weights import Classifier, Features, logit, sigmoid
from extraction.schema import DETAILS, TermKind
from extraction.terms import normalise
from extraction.terms.vocabulary import Entry, key, vocabulary, words

_LIST_REACH = 5
# Log-odds from the sentence and the spelling, which the words around a name cannot make up for.
_HOPELESS = -5.0
_CONTEXT = re.compile(r"[a-z]+|\d+|[^\w\s]")
_CITED = re.compile(r"\S? ?(?:\((?:[^()]{0,25}[,;] )?[^()]{0,40}(?:19|20)\d\d|\[(?:\d|cit))")
_JOINT = re.compile(r" ?(?:\([^()]*\))? ?(?:[,;/|&]|and|or|, and|, or) ?(?:\(?\w\) ?)?")
_SIGNS_BEFORE = {
    "example": r"such as|\blike\b|e\.g\.|similar to|unlike",
    "reported": r"\bwe (?:\w+ ){0,2}(?:report|evaluate|measure|compute|calculate|use|adopt|employ)"
    r"|metrics?,? (?:are|is|include|including|we)|(?:measured|evaluated) (?:by|with|using)",
    "asked": r"in terms of|\b(?:rate|score|judge|assess|evaluate)\w* |criteria|aspects|dimensions",
    "contrast": r"\b(?:than|not|n.t|instead|whereas|future)\b",
    "trained": r"\b(?:pre-?)?train|fine-?tun",
    "tested": r"\b(?:evaluat|test|experiment)\w* .*\bon\b",
}
_BEFORE = {name: re.compile(pattern) for name, pattern in _SIGNS_BEFORE.items()}
# What joins a name to its definition, as in "Fluency: ..." and "fluency measures whether ...".
_DEFINES = re.compile(
    r"(?i)(?: ?\([^()]{1,30}\))?(?: (?:score|metric|criterion))?"
    r"(?: ?[:(–—]| -|,? (?:which |that |i\.e\.)?(?:measures|refers|means|evaluates|assesses|checks"
    r"|indicates|captures|reflects|concerns|denotes|is defined|is whether|whether|how|as a)\b)"
)
_NEXT_ITEM = re.compile(r"[;•]|\b(?:\d|[a-g]|[iv]+)\)|\), |\) and ")
_TO_MEASURE = re.compile(r"(?: scores?)?,? (?:to|for|which) (?:measur|assess|evaluat|quantif)")
_AS_JUDGE = re.compile(
    r"(?i).{0,50}?\b(?:as (?:an? |the |our )?\S* ?(?:judge|evaluat|scorer|grader|annotator|rater)"
    r"|to (?:\w+ly )?(?:evaluate|judge|score|rate|assess|determine|compare|grade|verify|check))"
)


class Search(NamedTuple):
    """Where to search for a field's names that no vocabulary lists.

    They are taken in these ``forms``, from this many ``sentences`` on the ``topic``.
    """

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
    """One place where a paper names a possible term.

    ``entry`` is None for a name that the field's vocabulary lacks.
    """

    line: Line
    start: int
    end: int
    spelling: str
    entry: Entry | None
    is_cue: bool = False
    forms: frozenset[str] = frozenset()


class Occurrences:
    """Finds the occurrences of each field's possible terms in a paper."""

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
        """Merges each abbreviation's occurrences into those of its full name.

        The occurrences of "KPR" count for "Key Point Recall (KPR)", and take its spelling.
        """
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
        """A score for each line, of how likely it is to name the terms searched for.

        A table's header row scores at least as much as its caption.
        """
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
    """A key that is equal for the occurrences of one term."""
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
    """Whether the name is a phrase around a known term, as "CPO in MT-Bench" is, and so no name."""
    holds = any(name.start <= m.start and m.end <= name.end for m in line.of(kind))
    return holds and kind != "criterion" and bool(_LINK.search(line.text, name.start, name.end))


class OccurrenceFeatures:
    """Computes the features of a paper's occurrences, and scores them."""

    def __init__(self, occurrences: Occurrences) -> None:
        self.signals, self._names = occurrences.signals, occurrences.names
        self._sentence_features: dict[int, Features] = {}
        self._place_features: dict[tuple[int, int, int, TermKind, bool], Features] = {}

    def all(self, found: Occurrence, kind: TermKind) -> Features:
        return (
            self._of_sentence(found.line) | _of_spelling(found, kind) | self.of_place(found, kind)
        )

    def probabilities(
        self, classifier: Classifier, occurrences: list[Occurrence], kind: TermKind
    ) -> list[float]:
        """The classifier's probability for each occurrence.

        It uses the features of ``all``, but scores each sentence once and skips hopeless places.
        """
        lines = {found.line.number: found.line for found in occurrences}
        by_line = {n: classifier.total(self._of_sentence(line)) for n, line in lines.items()}
        probabilities = []
        for found in occurrences:
            total = classifier.bias + by_line[found.line.number]
            total += classifier.total(_of_spelling(found, kind))
            if total > _HOPELESS:
                total += classifier.total(self.of_place(found, kind))
            probabilities.append(sigmoid(total))
        return probabilities

    def of_place(self, found: Occurrence, kind: TermKind) -> Features:
        place = (found.line.number, found.start, found.end, kind, found.is_cue)
        if place not in self._place_features:
            names = self._names.in_line(found.line)
            forms = next((n.forms for n in names if n[:2] == place[1:3]), frozenset())
            features = {f"form:{form}": 1.0 for form in forms} | _of_context(found, kind, names)
            if "lead" in forms and features.get("defined"):
                siblings = min(self._known_definitions(found, kind), 2)
                features[f"definition beside known:{siblings}:{bool(found.entry)}"] = 1.5
            self._place_features[place] = features
        return self._place_features[place]

    def _known_definitions(self, found: Occurrence, kind: TermKind) -> int:
        """How many known terms of its kind are defined in the sentences around it."""
        number = found.line.number
        lines = self.signals.scan.lines[max(0, number - _LIST_REACH) : number + _LIST_REACH + 1]
        others = (
            (x, m) for x in lines for m in x.of(kind) if x is not found.line or m.end != found.end
        )
        return sum(line.text.startswith((":", " (", " -", " –"), m.end) for line, m in others)

    def _of_sentence(self, line: Line) -> Features:
        if line.number not in self._sentence_features:
            signals, number = self.signals, line.number
            caption = signals.scan.table_headers.get(number)
            features = {f"topic:{t}": logit(p[number]) / 3 + 1 for t, p in signals.topics.items()}
            for topic, scores in signals.topics.items():
                features[f"topic before:{topic}"] = max(scores[max(0, number - 4) : number] or [0])
                if caption is not None:
                    features[f"topic of caption:{topic}"] = scores[caption]
            for question in (HUMAN, JUDGE):
                features[f"own:{question}"] = 1.5 * signals.own(question, line)
                features[f"near:{question}"] = 2 * signals.near(question, line)
            heading = signals.scan.document.sections[line.section].title
            features |= {f"heading:{word}": 0.3 for word in words(heading) if word.isalpha()}
            features |= {f"cue:{cue}": 0.4 for cue in line.cues}
            features[f"role:{line.role}"] = features[f"kind:{line.kind}"] = 0.7
            self._sentence_features[number] = features
        return self._sentence_features[line.number]


def _of_spelling(found: Occurrence, kind: TermKind) -> Features:
    return _of_name(found.spelling, found.entry and found.entry.group, term_key(kind, found))


def _is_in_definition(found: Occurrence, kind: TermKind, names: list[Name]) -> bool:
    """Whether it only explains an earlier name, as "natural" does in "Fluency: is it natural?"."""
    text = found.line.text
    ends = [m.end for m in found.line.of(kind)] + [n.end for n in names if "lead" in n.forms]
    joints = (_DEFINES.match(text, end) for end in ends if end < found.start)
    return any(j and not _NEXT_ITEM.search(text, j.end(), found.start) for j in joints)


@lru_cache(maxsize=20_000)
def _of_name(spelling: str, group: str | None, term: str) -> Features:
    parts = words(spelling) or [""]
    shape = re.sub(r"(.)\1+", r"\1\1", re.sub(r"[a-z]", "a", re.sub(r"[A-Z]", "A", spelling)))
    known = "known" if group else "unknown"
    return {
        f"is:{term}": 1.0,
        f"group:{group}": 1.0,
        known: 1.0,
        f"{known} shape:{re.sub(r'[0-9]+', '0', shape)[:9]}": 0.6,
        f"{known} case:{'lower' if spelling.islower() else spelling[0].isupper()}": 0.7,
        f"{known} words:{min(len(spelling.split()), 4)}": 0.7,
        f"last:{parts[-1]}": 0.7,
        f"first:{parts[0]}": 0.5,
        f"{known} ending:{spelling[-3:].lower()}": 0.7,
        f"{known} short ending:{spelling[-2:].lower()}": 0.5,
        **{f"word:{part}": 0.4 for part in parts},
    }


def _of_context(found: Occurrence, kind: TermKind, names: list[Name]) -> Features:
    line, start, end = found.line, found.start, found.end
    opening = line.text[:start].lower()
    cited = _CITED.match(line.text, end)
    rest = line.text[end:].partition(")")[2] if cited else line.text[end:]
    before = ["^", "^", *_CONTEXT.findall(opening[-50:])][-6:]
    after = [*_CONTEXT.findall(rest[:50].lower()), "$", "$"][:6]
    features = {f"<{word}": 0.3 for word in before} | {f">{word}": 0.3 for word in after}
    features |= {f"<<{a} {b}": 0.3 for a, b in pairwise(before[-3:])}
    features |= {f"before:{before[-1]}": 0.6, f"after:{after[0]}": 0.6}
    features |= {f"after:{after[0]} {after[1]}": 0.5, f"around:{before[-1]} {after[0]}": 0.5}
    features |= {f"sign:{name}": 0.7 for name, sign in _BEFORE.items() if sign.search(opening)}
    features["cited"] = float(bool(cited))
    features["cue"] = float(found.is_cue)
    features["abbreviated"] = float(bool(abbreviation_after(line.text, end)))
    if kind in ("criterion", "metric"):
        features["defined"] = float(bool(_DEFINES.match(line.text, end)))
        if _is_in_definition(found, kind, names):
            features["in definition"] = 1.0
            is_after_known = any(other.start < start for other in line.of(kind))
            features[f"in definition of:{is_after_known}"] = 1.0
    if kind == "metric" and _TO_MEASURE.match(rest):
        features[f"to measure:{found.entry is not None}"] = 1.5
    if kind == "model":
        features["as judge"] = float(bool(_AS_JUDGE.match(line.text, end)))
    others = 0
    for other in line.mentions:
        if other.start < end and start < other.end:
            if (other.start, other.end) != (start, end) or other.kind != kind:
                features[f"overlaps:{other.kind}"] = 1.0
        else:
            others += other.kind == kind
            features[f"with:{other.kind}"] = 0.4
            if _JOINT.fullmatch(line.text, min(end, other.end), max(start, other.start)):
                features[f"joined to:{other.kind}"] = 1.0
    features[f"others:{min(others, 4)}"] = 0.6
    for name in names:
        if name.start <= start and end <= name.end and name.end - name.start > end - start:
            features |= {f"inside:{form}": 0.7 for form in name.forms}
    return features
