"""Candidate terms and tasks, each with features that tell whether the paper uses it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from extraction.evidence.relevance import Found
from extraction.evidence.scan import Line
from extraction.readers.builtin.occurrences import (
    SEARCHES,
    Occurrence,
    OccurrenceFeatures,
    Occurrences,
)
from extraction.readers.builtin.signals import HUMAN, JUDGE, Signals
from extraction.readers.builtin.weights import Features, Weights, logit
from extraction.schema import DETAILS, TermKind
from extraction.terms.vocabulary import key, tokens_of, vocabulary, words

# What else the same name may be.
_RIVALS = {
    "datasets": ("models", "metrics"),
    "models": ("judge_models", "datasets"),
    "metrics": ("judge_criteria", "human_criteria", "datasets"),
    "judge_models": ("models",),
    "judge_criteria": ("human_criteria", "metrics"),
    "human_criteria": ("judge_criteria", "metrics"),
}
_SET_APART = frozenset({"form:lead", "form:emphasised", "form:quoted", "form:header"})
_CONCEIVABLE = 0.02
_POSSIBLE_EVALUATION = 0.1
_NEIGHBOURHOOD = 4
_MOST_PLACES = 24

_SUGGESTED = 0.15


class Candidate(NamedTuple):
    """A term that the paper may use, with its features.

    ``line`` is the sentence that shows it best, and ``span`` its place there.
    """

    name: str
    spelling: str
    line: Line
    features: Features
    span: tuple[int, int] = (0, 0)

    def overlaps(self, other: "Candidate") -> bool:
        is_across = self.span[0] < other.span[1] and other.span[0] < self.span[1]
        return is_across and self.line is other.line


Scored = list[tuple[float, Occurrence]]


class Candidates:
    """Builds a paper's candidate terms for each field from their scored occurrences."""

    def __init__(self, occurrences: Occurrences, weights: Weights) -> None:
        self._occurrences, self._weights = occurrences, weights
        self._signals, self._scan = occurrences.signals, occurrences.signals.scan
        self.features = OccurrenceFeatures(occurrences)
        self._scored: dict[str, dict[str, Scored]] = {}

    def scored(self, field: str) -> dict[str, Scored]:
        """Each term's occurrences, with the probability that they show its use, best first."""
        if field not in self._scored:
            classifier, kind = self._weights.linear[f"mention:{field}"], DETAILS[field].kind
            question = SEARCHES[field].question
            is_possible = not question or self._signals.top(question) >= _POSSIBLE_EVALUATION
            groups = self._occurrences.by_term(field) if is_possible else {}
            every = [found for group in groups.values() for found in group]
            scores = iter(self.features.probabilities(classifier, every, kind))
            self._scored[field] = {
                term: sorted(((next(scores), found) for found in group), key=lambda pair: -pair[0])
                for term, group in groups.items()
            }
        return self._scored[field]

    def best(self, field: str) -> list[float]:
        """Each term's best probability, highest first."""
        return sorted((found[0][0] for found in self.scored(field).values()), reverse=True)

    def of(self, field: str) -> list[Candidate]:
        terms = {t: found for t, found in self.scored(field).items() if found[0][0] >= _CONCEIVABLE}
        best = self.best(field)
        by_line = defaultdict(list)
        for term, found in terms.items():
            for probability, occurrence in found:
                by_line[occurrence.line.number].append((probability, term, occurrence))
        rivals = {
            other: {key(found[0][1].spelling): found[0][0] for found in self.scored(other).values()}
            for other in _RIVALS[field]
        }
        listing = max(by_line.values(), key=lambda own: sum(_by_term(own).values()), default=[])
        listed = _by_term(listing)
        standing = {
            term: self._standing(found, DETAILS[field].kind) for term, found in terms.items()
        }
        candidates = []
        for term, found in terms.items():
            probability, first = found[0]
            others = [own for other, own in standing.items() if other != term]
            features = {
                **self._of_paper,
                **_of_occurrences(found),
                **_of_neighbours(term, found, by_line),
                **self._of_spread(first),
                **{f"as {name}": of.get(key(first.spelling), 0.0) for name, of in rivals.items()},
                **standing[term],
                "others defined": sum(own["defined"] for own in others),
                "others in headers": sum(own["in a header"] * own["set apart"] for own in others),
                "in main list": listed.get(term, 0.0),
                "main list": sum(p for other, p in listed.items() if other != term),
                "from main list": min(
                    abs(o.line.number - listing[0][2].line.number) for _, o in found
                ),
                "of a judge": float(SEARCHES[field].question == JUDGE),
                "rank": best.index(probability),
                "top": best[0],
                "relative": probability / best[0],
                "expected": sum(best),
                "variant": max(
                    (o[0][0] for t, o in terms.items() if t != term and t.startswith(term)),
                    default=0.0,
                ),
                "family": max(
                    (o[0][0] for t, o in terms.items() if t != term and term.startswith(t)),
                    default=0.0,
                ),
            }
            shown = _showing(found)
            span = (shown.start, shown.end)
            candidates.append(Candidate(term, shown.spelling, shown.line, features, span))
        return candidates

    def _standing(self, found: Scored, kind: TermKind) -> Features:
        """Features of how the paper sets the term apart, each from its best such occurrence."""
        described = [(p, o, self.features.of_place(o, kind)) for p, o in found if p >= _CONCEIVABLE]
        parts = words(found[0][1].spelling) or [""]
        initials = "".join(part[:1] for part in parts)
        shortened = {initials, *(parts[0][:n] for n in range(3, len(parts[0]) + 1))}
        signs = {
            "defined": [p for p, _, own in described if own.get("defined")],
            "list item": [
                1.0 for _, _, own in described if own.get("defined") and "form:lead" in own
            ],
            "said to measure": [
                1.0 for _, o, own in described if "to measure:True" in own and "we" in o.line.cues
            ],
            "not explaining": [p for p, _, own in described if "in definition" not in own],
            "set apart": [p for p, _, own in described if not _SET_APART.isdisjoint(own)],
            "joined": [p for p, _, own in described if f"joined to:{kind}" in own],
            "as a noun": [
                p for p, o, _ in described if o.entry and key(o.spelling) == key(o.entry.name)
            ],
            "in a header": [self._header_words.get(word, 0.0) for word in shortened],
        }
        return {name: max(scores, default=0.0) for name, scores in signs.items()}

    @cached_property
    def _header_words(self) -> dict[str, float]:
        """Each word of a table's header, with 1, or 2 if the table is on a judge or on people."""
        found: dict[str, float] = {}
        for header, caption in self._scan.table_headers.items():
            line = self._scan.lines[caption]
            score = 1 + max(self._signals.near(question, line) for question in (HUMAN, JUDGE))
            for word in self._scan.lines[header].tokens:
                found[word] = max(found.get(word, 0.0), score)
        return found

    @cached_property
    def _of_paper(self) -> Features:
        signals = self._signals
        return {
            **{
                f"paper:{name}": signals.wording[name] for name in ("generation", "meta-evaluation")
            },
            **{f"paper:{question}": signals.top(question) for question in (HUMAN, JUDGE)},
        }

    @cached_property
    def _lines_by_token(self) -> dict[str, list[Line]]:
        """An index of lines by token, for conceivable terms and their abbreviations only."""
        best = (found[0] for field in SEARCHES for found in self.scored(field).values())
        names = [found.spelling for probability, found in best if probability >= _CONCEIVABLE]
        wanted = set(tokens_of(" ".join([*names, *self._occurrences.abbreviations.values()])))
        index = defaultdict(list)
        for line in self._scan.lines:
            for token in wanted.intersection(line.tokens):
                index[token].append(line)
        return index

    def _lines_with(self, spelling: str) -> list[Line]:
        tokens = tokens_of(spelling) or [""]
        lines = min((self._lines_by_token.get(token, []) for token in tokens), key=len)
        if len(tokens) == 1:
            return lines
        return [line for line in lines if "".join(tokens) in "".join(line.tokens)]

    def _of_spread(self, found: Occurrence) -> Features:
        """Features of where in the paper the name, or its abbreviation, appears."""
        lines = self._lines_with(found.spelling)
        if short := self._occurrences.abbreviations.get(key(found.spelling)):
            lines = lines + self._lines_with(short)
        total, lines = len(lines), lines[:: len(lines) // _MOST_PLACES + 1]
        kinds, roles = Counter(x.kind for x in lines), Counter(x.role for x in lines)
        headers, count = self._scan.table_headers, max(len(lines), 1)
        features = {
            "lines": total,
            "headers": sum(line.number in headers for line in lines),
            "in title": float(kinds["title"]),
            "in abstract": roles["abstract"],
            "capitalised": sum(found.spelling in line.text for line in lines) / count,
            **{f"in {kind}": kinds[kind] for kind in ("table", "caption", "heading")},
            **{f"in {r}": roles[r] / count for r in ("related", "experiment", "introduction")},
            "training": sum("training" in line.cues for line in lines) / count,
            "cited": sum("citation" in line.cues for line in lines) / count,
        }
        numbers = [line.number for line in lines]
        for topic, scores in self._signals.topics.items():
            features[f"mean {topic}"] = sum(map(scores.__getitem__, numbers)) / count
        for question in (HUMAN, JUDGE):
            near = list(map(self._signals.nearness(question).__getitem__, numbers))
            features[f"mean {question}"] = sum(near) / count
            features[f"most {question}"] = max(near, default=0)
        return features


def _by_term(occurrences: list[tuple[float, str, Occurrence]]) -> dict[str, float]:
    """The best probability of each term in one sentence."""
    return {term: probability for probability, term, _ in reversed(occurrences)}


def _showing(found: Scored) -> Occurrence:
    """The best occurrence that has the name in full, and not only its abbreviation."""
    in_full = (o for _, o in found if o.is_cue or o.spelling == o.line.text[o.start : o.end])
    return next(in_full, found[0][1])


def _of_occurrences(found: Scored) -> Features:
    scores = [probability for probability, _ in found]
    first = found[0][1]
    return {
        "best": scores[0],
        "second": scores[1] if len(scores) > 1 else 0.0,
        "total": sum(scores),
        "occurrences": len(scores),
        "known": float(first.entry is not None),
        "general": float(bool(first.entry and first.entry.group in ("general", "unsought"))),
        "bare": float(bool(first.entry and key(first.spelling) == key(first.entry.name))),
        "length": len(first.spelling),
        "words": len(first.spelling.split()),
        "capitals": len(re.findall("[A-Z]", first.spelling)) / len(first.spelling),
        "in prose": float(first.line.kind == "prose"),
    }


def _of_neighbours(
    term: str, found: Scored, by_line: dict[int, list[tuple[float, str, Occurrence]]]
) -> Features:
    """Features of the terms near this one.

    Terms come in lists, so a likely neighbour counts for it, and an overlapping one against it.
    """
    beside, over, around = [0.0], [0.0], [0.0]
    for _, own in found[:3]:
        for probability, other, occurrence in by_line[own.line.number]:
            if other != term:
                overlaps = occurrence.start < own.end and own.start < occurrence.end
                (over if overlaps else beside).append(probability)
    number = found[0][1].line.number
    for near in range(number - _NEIGHBOURHOOD, number + _NEIGHBOURHOOD + 1):
        if near != number:
            around += [p for p, other, _ in by_line.get(near, ()) if other != term]
    return {
        "beside": max(beside),
        "all beside": sum(beside),
        "overlapping": max(over),
        "around": max(around),
        "all around": sum(around),
    }


def task_candidates(signals: Signals, datasets: dict[str, float]) -> list[Candidate]:
    """The generation tasks that the paper may work on, with their features.

    ``datasets`` gives the probability that the paper uses each data set, by name.
    """
    scan, tasks = signals.scan, vocabulary("task").entries
    opening = {line.number for line in scan.opening}
    title = scan.opening[0].number if scan.opening else -1
    groups = _grouped((f for f in scan.mentions("task") if f[0].role != "related"), _entry_name)
    data = _grouped(
        (f for f in scan.mentions("dataset") if f[0].role != "related"),
        lambda found: tasks[found[1].entry.group].broader or found[1].entry.group,
    )
    suggested = {n: p for n, p in signals.wording.items() if n in tasks and p >= _SUGGESTED}
    names = [name for name in {**groups, **data, **suggested} if tasks[name].group == "generation"]
    specific = {n: len(groups[n]) + len(data[n]) for n in names if n != "Text Generation"}
    most = max([1, *specific.values()])
    opened = {n for n in specific if any(line.number in opening for line, _ in groups[n])}
    candidates, generation = [], signals.topics["generation"]
    for name in names:
        found, named = groups[name], [item for item in groups[name] if not item[1].is_cue]
        shared = {
            "bias": 1.0,
            "title": float(any(line.number == title for line, _ in found)),
            "opening": _log_count(line.number in opening for line, _ in found),
            "named in opening": _log_count(line.number in opening for line, _ in named),
            "count": math.log1p(len(found)) / 2,
            "named": math.log1p(len(named)) / 2,
            "share": min((len(found) + len(data[name])) / most, 1.0),
            "headings": _log_count(line.kind in ("heading", "caption") for line, _ in found),
            "experiment": _log_count(line.role == "experiment" for line, _ in named) / 2,
            "task": _log_count("task" in x.tokens or "tasks" in x.tokens for x, _ in found) / 2,
            "data": math.log1p(len(data[name])) / 2,
            "data sets": math.log1p(len({m.entry.name for _, m in data[name]})),
            "topic": max((generation[x.number] for x, _ in found + data[name]), default=0),
            "listed": max((signals.topics["datasets"][x.number] for x, _ in found), default=0),
            "used": 2 * max((datasets.get(m.entry.name, 0) for _, m in data[name]), default=0),
            "wording": logit(signals.wording[name]) / 2 + 1 if name in signals.wording else 0,
            "has wording": float(name in signals.wording),
            "rivals": float(bool(opened - {name})),
        }
        features = shared | {f"{name}:{key}": 0.5 * value for key, value in shared.items()}
        places = [
            *((1 + generation[line.number], line) for line, _ in named),
            *((0.5 + generation[line.number], line) for line, _ in found),
            *((generation[line.number], line) for line, _ in data[name]),
            *((generation[line.number] - 1, line) for line in scan.opening or scan.lines),
        ]
        _, line = max(places, key=lambda place: place[0] + _own_work(place[1], opening))
        candidates.append(Candidate(name, name, line, features))
    return candidates


def _own_work(line: Line, opening: set[int]) -> float:
    """A bonus for a quote that shows the authors working on the task, and not only naming it."""
    return 0.25 * ("we" in line.cues or line.kind == "title") + 0.15 * (line.number in opening)


def _grouped(found: Iterable[Found], name: Callable[[Found], str]) -> dict[str, list[Found]]:
    groups = defaultdict(list)
    for item in found:
        groups[name(item)].append(item)
    return groups


def _entry_name(found: Found) -> str:
    return found[1].entry.broader or found[1].entry.name


def _log_count(flags: Iterable[object]) -> float:
    return math.log1p(sum(map(bool, flags)))
