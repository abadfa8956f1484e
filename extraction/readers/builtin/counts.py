"""How many people assessed how many items."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from extraction.evidence.numbers import COUNT, COUNT_WORD, count_of
from extraction.evidence.scan import Line
from extraction.readers.builtin.item import Item
from extraction.readers.builtin.signals import COMPARISON, HUMAN, JUDGE, Signals
from extraction.readers.builtin.weights import Features, Weights
from extraction.terms.spelling import words

FIELDS = {"human_evaluators": HUMAN, "human_items": HUMAN, "validation_items": COMPARISON}
_NEAR = 0.08
_LIKELY = 0.3
_RATERS = re.compile(
    "(?i)annotators?|raters?|judges|evaluators?|assessors|participants|subjects|workers|turkers"
    "|volunteers|students?|experts?|speakers?|linguists?|translators?|clinicians?|physicians?"
    "|doctors?|radiologists?|teachers|respondents|label+ers|authors|researchers|people|users"
    "|professionals|graduates|humans|individuals|reviewers|candidates|members|persons|colleagues"
)
_HIRED = re.compile(r"\b(?:hired?|recruit(?:ed)?|invited?) $")
_MACHINES = re.compile(
    r"(?i)\b(?:automat\w+|LLMs?|AI|GPT|model|machine|neural|virtual|simulated)\b"
)
# The words that a number counts, up to the next word of another phrase.
_COUNTED = re.compile(
    rf"(?i){COUNT}\)?(?: of (?:the|our))?((?:,? (?!(?:of|by|from|to|in|for|per|with|on|and|the|as"
    rf"|we|were|was|are|who|that|each|{COUNT_WORD})\b)[A-Za-z(][\w.()-]*){{1,5}})"
)


class Count(NamedTuple):
    number: int
    line: Line
    features: Features


def likeliest_count(signals: Signals, weights: Weights, field: str) -> list[Item]:
    classifier = weights.linear[f"count:{field}"]
    scored = [(classifier.probability(c.features), c) for c in counts(signals, field)]
    if not scored:
        return []
    probability, best = max(scored, key=lambda pair: pair[0])
    item = Item(field, str(best.number), (best.line,), probability=probability)
    return [item] if probability >= _LIKELY else []


def counts(signals: Signals, field: str) -> Iterator[Count]:
    near = signals.nearness(FIELDS[field])
    ahead = [*near[2:], 0.0, 0.0]
    for line, here, later in zip(signals.scan.lines, near, ahead, strict=False):
        if (here >= _NEAR or later >= _NEAR) and line.kind in ("prose", "caption"):
            for match in _COUNTED.finditer(line.text):
                raters = _RATERS.search(match[2])
                is_hired = bool(_HIRED.search(line.text, 0, match.start()))
                end = raters.end() if raters else len(match[2])
                are_people = (raters or is_hired) and not _MACHINES.search(match[2], 0, end)
                number = count_of(match[1])
                if number and (are_people if field == "human_evaluators" else number >= 5):
                    yield Count(
                        number, line, _features(signals, line, match, bool(raters) or is_hired)
                    )


def _features(signals: Signals, line: Line, match: re.Match[str], raters: bool) -> Features:
    number = count_of(match[1])
    before, counted = words(line.text[: match.start()])[-5:], words(match[2])
    return {
        **{f"own:{q}": 2 * signals.own(q, line) for q in (HUMAN, JUDGE, COMPARISON)},
        **{f"near:{q}": 2 * signals.near(q, line) for q in (HUMAN, JUDGE, COMPARISON)},
        **{f"word:{word}": 0.2 for word in line.tokens if word.isalpha()},
        **{f"<{word}": 0.5 for word in before},
        **{f">{word}": 0.5 for word in counted},
        **{f">>{word}": 0.4 for word in words(line.text[match.end() :])[:3]},
        **{f"cue:{cue}": 0.3 for cue in line.cues},
        f"role:{line.role}": 0.7,
        f"digits:{len(str(number))}": 1.0,
        "round": float(number % 10 == 0),
        "raters": 2.0 * raters,
        "others' work": float("citation" in line.cues and "we" not in line.cues),
    }
