"""Where a paper names what may be a term of a field, and the words around each such place."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from extraction.evidence.mentions import Mention
from extraction.evidence.names import Name, NameFinder, abbreviation_after
from extraction.evidence.scan import Line
from extraction.readers.builtin.signals import HUMAN, JUDGE, Signals
from extraction.readers.builtin.weights import Features, logit
from extraction.schema import DETAILS, TermKind
from extraction.terms import normalise
from extraction.terms.spelling import key, words
from extraction.terms.vocabulary import Entry, vocabulary


class Search(NamedTuple):
    """Unlisted names are taken in these ``forms``, from sentences on the ``topic``."""

    topic: str
    forms: frozenset[str]
    question: str | None = None


_PROPER = frozenset({"proper", "header", "row label", "emphasised", "heading", "lead"})
_QUALITIES = _PROPER | {"quoted", "listed", "quality"}
SEARCHES = {
    "datasets": Search("datasets", _PROPER),
    "models": Search("models", frozenset({"proper", "row label"})),
    "metrics": Search("metrics", _PROPER | {"measure", "listed", "quality"}),
    "judge_models": Search("judges", frozenset({"proper"}), JUDGE),
    "judge_criteria": Search("criteria", _QUALITIES, JUDGE),
    "human_criteria": Search("criteria", _QUALITIES, HUMAN),
}
_ON_TOPIC = 0.06
_MOST_LINES = 24
_MOST_OCCURRENCES = 5
_NEAR = 0.02
_LIST_REACH = 5
# In a study of evaluation, any model that it names may be a judge.
_STUDY = 0.25
_CONTEXT = re.compile(r"[a-z]+|\d+|[^\w\s]")
_CITED = re.compile(r"\S? ?(?:\((?:[^()]{0,25}[,;] )?[^()]{0,40}(?:19|20)\d\d|\[(?:\d|cit))")
_JOINT = re.compile(r" ?(?:\([^()]*\))? ?(?:[,;/|&]|and|or|, and|, or) ?(?:\(?\w\) ?)?")
_REJECTED = re.compile(
    r"(?i)(?:\bwe (?:\w+ ){0,2}(?:not|never|don.t) (?:\w+ )?(?:use|report|compute|include|adopt)"
    r"|\bwe (?:omit|avoid|exclude)|instead of(?: using)?|rather than(?: using)?)"
    r" (?:the )?(?:[\w-]+(?:, | n?or |, n?or | and ))*$"
)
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
_LANGUAGE_PAIR = re.compile(r"[A-Z][A-Za-z][ -][A-Z][A-Za-z]|\w+-to-[A-Z]\w+(?:sh|an|ch|ese)")
_LINK = re.compile(r" (?:in|to|of|the) |/")
_AS_JUDGE = re.compile(
    r"(?i).{0,50}?\b(?:as (?:an? |the |our )?\S* ?(?:judge|evaluat|scorer|grader|annotator|rater)"
    r"|to (?:\w+ly )?(?:evaluate|judge|score|rate|assess|determine|compare|grade|verify|check))"
)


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
        self._finder = NameFinder(signals.scan)
        self._by_field: dict[str, dict[str, list[Occurrence]]] = {}
        self._sentence_features: dict[int, Features] = {}
        self._features: dict[tuple[int, int, int, TermKind, str], Features] = {}
        self.abbreviations: dict[str, str] = {}

    def by_term(self, field: str) -> dict[str, list[Occurrence]]:
        """Each term's most promising occurrences."""
        if field not in self._by_field:
            search, kind = SEARCHES[field], DETAILS[field].kind
            promise = self._promise(search)
            lines = self.signals.scan.lines
            best = sorted(range(len(lines)), key=lambda n: -promise[n])[:_MOST_LINES]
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
        for name in self._finder.in_line(line):
            if name.forms & search.forms and not any(_hides(m, name, kind) for m in line.mentions):
                spelling = line.text[name.start : name.end]
                if _LANGUAGE_PAIR.fullmatch(spelling) or _joins_terms(line, name, kind):
                    continue
                entry = terms.entries.get(terms.exact(spelling) or "")
                found.append(Occurrence(line, *name[:2], spelling, entry, forms=name.forms))
        return found

    def features(self, found: Occurrence, kind: TermKind) -> Features:
        place = (found.line.number, found.start, found.end, kind, found.spelling)
        if place not in self._features:
            names = self._finder.in_line(found.line)
            forms = next((n.forms for n in names if n[:2] == place[1:3]), frozenset())
            self._features[place] = {
                **self._of_sentence(found.line),
                **_of_name(
                    found.spelling, found.entry and found.entry.group, term_key(kind, found)
                ),
                **{f"form:{form}": 1.0 for form in forms},
                **_of_context(found, kind, names),
            }
            if "lead" in forms and self._features[place].get("defined"):
                siblings = self._known_definitions(found, kind)
                self._features[place][
                    f"definition beside known:{min(siblings, 2)}:{bool(found.entry)}"
                ] = 1.5
        return self._features[place]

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
            features[
                f"in definition of:{bool(line.of(kind)[:1] and line.of(kind)[0].start < start)}"
            ] = 1.0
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
