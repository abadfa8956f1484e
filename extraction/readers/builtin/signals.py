"""The first stage: what single sentences and the paper's wording suggest."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from extraction.documents.table import Cell
from extraction.evidence.relevance import (
    JUDGED_BY_LLM,
    may_show_comparison,
    may_show_human_evaluation,
    may_show_judge,
)
from extraction.evidence.scan import Line, Scan
from extraction.readers.builtin.weights import Features, Weights
from extraction.terms.vocabulary import tokens_of, words

_MASKED = ("model", "dataset", "language")

HUMAN = "uses_human_eval"
JUDGE = "uses_llm_judge"
COMPARISON = "validates_judge"
CANDIDATES: dict[str, Callable[[Line], bool]] = {
    HUMAN: may_show_human_evaluation,
    JUDGE: may_show_judge,
    COMPARISON: may_show_comparison,
}
# What a sentence may name or state. Every sentence is scored for each.
TOPICS = ("generation", "datasets", "models", "metrics", "judges", "criteria", "values")
WORDINGS = ("generation", "meta-evaluation", "survey")
_STEM = 5
# How much of a sentence's score reaches the next one, and the one before it.
_FORWARD = 0.9
_BACKWARD = 0.7


class Item(NamedTuple):
    """A value and the sentences that show it. One from a table has its cell too.

    ``probability`` is None where a rule found it.
    """

    field: str
    value: str
    lines: tuple[Line, ...]
    cell: Cell | None = None
    probability: float | None = None
    inferred: bool = False


def masked_words(line: Line) -> list[str]:
    """The sentence's words, with names and numbers replaced by their kind."""
    parts, end = [], 0
    for mention in line.mentions:
        if mention.kind in _MASKED and mention.start >= end:
            mask = "llm" if mention.entry.group == "llm" else mention.kind
            parts += [line.text[end : mention.start], f" {mask} "]
            end = mention.end
    tokens = tokens_of("".join([*parts, line.text[end:]])) if parts else line.tokens
    return ["0" if token.isdigit() else token for token in tokens]


def phrases(words: list[str]) -> list[str]:
    """The names of the patterns in phrasing.toml that match."""
    text = f"  {' '.join(words)} "
    return [name for name, pattern in _phrase_patterns().items() if pattern.search(text)]


@cache
def _phrase_patterns() -> dict[str, re.Pattern[str]]:
    content = tomllib.loads(Path(__file__).with_name("phrasing.toml").read_text(encoding="utf-8"))
    parts = {name: f"(?:{part})" for name, part in content["parts"].items()}
    patterns = {}
    for name, pattern in content["patterns"].items():
        expanded = re.sub(r"~(\d+) ", r"(?:\\S+ ){0,\1}", pattern.format(**parts))
        # Starting with a space lets the search skip from word to word. Two start the sentence.
        patterns[name] = re.compile(f" (?:{expanded.replace('^', ' ')}) ")
    return patterns


@dataclass
class Signals:
    """The first stage's probabilities for one paper.

    ``sentences[question][number]`` is the probability that the sentence shows a yes.
    ``topics[topic][number]`` is the probability that it is on that topic.
    """

    scan: Scan
    sentences: dict[str, dict[int, float]]
    topics: dict[str, list[float]]
    wording: dict[str, float]
    features: dict[str, dict[int, Features]]
    _nearness: dict[str, list[float]] = field(default_factory=dict)

    def best(self, question: str) -> list[Line]:
        scores = self.sentences[question]
        return [self.scan.lines[n] for n in sorted(scores, key=lambda n: -scores[n])]

    def own(self, question: str, line: Line) -> float:
        return self.sentences[question].get(line.number, 0.0)

    def top(self, question: str) -> float:
        return max(self.sentences[question].values(), default=0.0)

    def near(self, question: str, line: Line) -> float:
        return self.nearness(question)[line.number]

    def nearness(self, question: str) -> list[float]:
        """How surely each sentence stands in a passage about the question's evaluation."""
        if question not in self._nearness:
            self._nearness[question] = self._spread(question)
        return self._nearness[question]

    def _spread(self, question: str) -> list[float]:
        lines = self.scan.lines
        role = {HUMAN: "human", JUDGE: "judge"}.get(question)
        near = [0.6 if line.role == role else 0.0 for line in lines]
        for number, own in self.sentences[question].items():
            near[number] = max(near[number], own)
        for order, decay in ((lines, _FORWARD), (lines[::-1], _BACKWARD)):
            for before, line in pairwise(order):
                carried = decay * near[before.number]
                if carried > near[line.number] and before.section == line.section:
                    near[line.number] = carried
        return near


@dataclass
class FirstStage:
    """A paper's first-stage features, which do not depend on any weights."""

    scan: Scan
    sentences: dict[str, dict[int, Features]]
    wording: Features

    def signals(self, weights: Weights) -> Signals:
        linear = weights.linear
        sentences = {
            question: {n: linear[f"sentence:{question}"].probability(f) for n, f in found.items()}
            for question, found in self.sentences.items()
        }
        wording = {
            name.removeprefix("wording:"): classifier.probability(self.wording)
            for name, classifier in linear.items()
            if name.startswith("wording:")
        }
        topics = weights.topics(word_bags(self.scan))
        return Signals(self.scan, sentences, topics, wording, self.sentences)


def word_bags(scan: Scan) -> list[set[str]]:
    """For each sentence: its words and their pairs, its kinds of term and its heading's words."""
    headings = [
        [f"heading:{word}" for word in words(section.title) if word.isalpha()]
        for section in scan.document.sections
    ]
    bags = []
    for line in scan.lines:
        if line.kind == "table" and line.number not in scan.table_headers:
            bag = {"table row"}
        else:
            # Pairs of words take most of the time, and settle nothing in a sentence with no cue.
            pairs = pairwise(line.tokens) if line.mentions or len(line.cues) > 1 else ()
            bag = {*line.tokens, *map(" ".join, pairs), f"kind:{line.kind}"}
            bag.update(headings[line.section], [f"role:{line.role}"], map(str.upper, line.cues))
        counts: dict[str, int] = {}
        for mention in line.mentions:
            counts[mention.kind] = count = counts.get(mention.kind, 0) + 1
            bag.add(f"{mention.kind}:{min(count, 3)}")
        bags.append(bag)
    return bags


def first_stage(scan: Scan) -> FirstStage:
    features: dict[int, Features] = {}
    sentences: dict[str, dict[int, Features]] = {}
    for question, is_candidate in CANDIDATES.items():
        numbers = [line.number for line in scan.lines if is_candidate(line)]
        features |= {n: sentence_features(scan, n) for n in numbers if n not in features}
        sentences[question] = {n: features[n] for n in numbers}
    return FirstStage(scan, sentences, _wording_features(scan))


def sentence_features(scan: Scan, number: int) -> Features:
    line = scan.lines[number]
    tokens = masked_words(line)
    stems = [token[:_STEM] for token in tokens]
    features = dict.fromkeys([*stems, *map(" ".join, pairwise(stems))], 0.5)
    heading = scan.document.sections[line.section].title
    features |= {
        f"heading:{word}": 0.5 for word in words(heading) if len(word) > 2 and word.isalpha()
    }
    features |= {f"phrase:{name}": 1.5 for name in phrases(tokens)}
    cues = sorted(line.cues)
    features |= {f"cue:{cue}": 1.0 for cue in cues}
    features |= {f"cue:{a}+{b}": 0.4 for i, a in enumerate(cues) for b in cues[i + 1 :]}
    features |= {f"before:{cue}": 0.3 for cue in scan.lines[number - 1].cues if number}
    features[f"role:{line.role}"] = features[f"kind:{line.kind}"] = 1.0
    features["criteria"] = min(len(line.of("criterion")), 3) / 2
    features["method"] = float(bool(line.of("method")))
    features["judged"] = 2.0 * any(m.entry.name in JUDGED_BY_LLM for m in line.mentions)
    return features


def _is_on_results(line: Line) -> bool:
    is_assessing = "metric" in line.cues or {"we", "assess"} <= line.cues
    return line.kind == "caption" or (is_assessing and line.role != "related")


def _wording_features(scan: Scan) -> Features:
    prose = (x.tokens for x in scan.lines if x.role != "related" and x.kind != "table")
    body = Counter(chain.from_iterable(prose))
    opening = Counter(token for line in scan.opening for token in line.tokens)
    title = Counter(token for line in scan.opening[:1] for token in line.tokens)
    evaluation = Counter(chain.from_iterable(x.tokens for x in scan.lines if _is_on_results(x)))
    features: Features = {}
    for prefix, counts, least in (
        ("", body, 3),
        ("opening:", opening, 1),
        ("title:", title, 1),
        ("results:", evaluation, 2),
    ):
        kept = {
            word: math.log1p(count - least + 1)
            for word, count in counts.items()
            if count >= least and len(word) > 2 and word.isalpha()
        }
        length = math.sqrt(sum(value * value for value in kept.values())) or 1.0
        scale = 0.4 if prefix == "title:" else 1.0
        features |= {prefix + word: scale * value / length for word, value in kept.items()}
    return features
