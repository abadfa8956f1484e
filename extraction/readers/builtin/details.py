"""The details that patterns find: methods, raters, sizes, scales, agreement and languages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from extraction.agreement import statistic_named
from extraction.evidence.numbers import (
    AMONG_PEOPLE,
    COUNT,
    COUNT_WORD,
    FRACTION,
    count_of,
    statistic_values,
)
from extraction.evidence.relevance import JUDGED_BY_LLM, use_score
from extraction.evidence.scan import Line, Scan
from extraction.readers.builtin.signals import COMPARISON, HUMAN, JUDGE, Item, Signals
from extraction.readers.builtin.weights import Features, Weights
from extraction.terms import normalise
from extraction.terms.vocabulary import vocabulary, words

_NEAR = 0.4
_OWN = 0.2
_COMPARING = ("Pairwise Comparison", "Ranking")
_TYPES = {
    "crowd": (
        r"mechanical turk|\bm?turk(?:ers?)?\b|\bAMT\b|crowd|prolific|\bappen\b|figure eight"
        r"|upwork"
    ),
    "expert": (
        r"(?<!non-)(?<!non )\b(?:experts?\b|profession)|linguists|clinicians|physicians|doctors"
        r"|radiologists|teachers"
    ),
    "student": r"\bstudents\b|\b(?:under|post)?graduates\b",
    "author": r"\b(?:of|by) the authors\b|co-?authors|\bauthors of this\b",
}
_SCALE = re.compile(
    r"(?i)\b(?:(\d{1,3}|three|four|five|six|seven|ten) ?[- ] ?(?:point|level)\b"
    r"|(?:scale|scores?|rat\w+|rang\w+|likert)\b[^.\d]{0,25}(\d) ?(?:\([^()]{1,40}\) ?)?(?:to"
    r"|[-–∼~]|and) ?(\d{1,3})\b(?!\.\d)"
    r"|(\d) ?(?:to|[-–]) ?(\d{1,3}) (?:point )?(?:likert|scale|rating))"
)
_COLLECTED = re.compile(
    r"(?i)\b(?:ask|recruit|hire|invit|paid|pay|compensat|instruct(?:ed)? |manually"
    r"|we (?:\w+ ){0,2}(?:conduct|collect|perform|ran|run|carr))"
)
_EXISTING = re.compile(
    r"(?i)correlat|meta-?evaluation|released|provided by|collected by|existing|benchmark|contains"
    r"|WMT"
)
_PROMPT_SHOWN = re.compile(
    r"(?i)\b(?:appendix|figure|table|fig\.|listing|below|following|follows)\b"
)

FIELDS = {"human_evaluators": HUMAN, "human_items": HUMAN, "validation_items": COMPARISON}
_NEAR_FOR_COUNT = 0.08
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

FIELD = "languages"
_DEFAULT = "English"
_LEAST_MENTIONS = 3
_CODE_PAIR = re.compile(r"\b([A-Za-z]{2}) ?(→|⇒|->|↔|⇔|-to-|-|–) ?([A-Za-z]{2})\b")
_BETWEEN = re.compile(r" ?(?:→|⇒|->|↔|⇔|[-–]|(?:- ?)?to(?: ?-)?|into) ?")


def passage(signals: Signals, question: str) -> list[Line]:
    """The sentences that are about this evaluation and not the other one, surest first."""
    other = JUDGE if question == HUMAN else HUMAN
    lines = [
        line
        for line in signals.scan.lines
        if signals.near(question, line) >= max(_NEAR, signals.near(other, line) - 0.1)
        and line.kind != "heading"
    ]
    return sorted(lines, key=lambda line: -signals.near(question, line))


def methods(signals: Signals, question: str, lines: list[Line]) -> list[Item]:
    """The evaluation methods that these lines name.

    Words such as "ranking" are common, so their sentence must itself speak of the evaluation.
    """
    field = "judge_methods" if question == JUDGE else "human_methods"
    found: dict[str, Item] = {}
    for line in sorted(lines, key=lambda line: -signals.own(question, line)):
        is_about = signals.own(question, line) >= _OWN or bool(line.cues & {"ask", "criteria"})
        for mention in line.of("method") if is_about else ():
            found.setdefault(mention.entry.name, Item(field, mention.spelling, (line,)))
    if found.keys() & {"Likert Scale", "Direct Assessment"}:
        found.pop("Direct Scoring", None)
    return list(found.values())


def overall_quality(question: str, items: list[Item], lines: list[Line]) -> list[Item]:
    """An inferred "Overall quality" criterion, where none is named.

    It follows from a comparison of outputs or a chat benchmark.
    """
    field = "judge_criteria" if question == JUDGE else "human_criteria"
    if any(item.field == field for item in items):
        return []
    methods = (item for item in items if item.field.endswith("_methods"))
    shown = [item.lines[0] for item in methods if normalise("method", item.value) in _COMPARING]
    shown += [
        x
        for x in lines
        if question == JUDGE and any(m.entry.name in JUDGED_BY_LLM for m in x.of("dataset"))
    ]
    return [Item(field, "Overall quality", (line,), inferred=True) for line in shown[:1]]


def judge_prompt(lines: list[Line]) -> list[Item]:
    about = [
        line
        for line in lines
        if {"prompt", "prompts", "template"}.intersection(line.tokens) and "assess" in line.cues
    ]
    shown = [line for line in about if _PROMPT_SHOWN.search(line.text)]
    return [
        Item("judge_prompt", "given" if shown else "described", (x,)) for x in (shown or about)[:1]
    ]


def human_protocol(signals: Signals, lines: list[Line]) -> Iterator[Item]:
    prose = [line for line in lines if line.kind != "table"]
    for find in (_guideline, _evaluator_type, _scale, _agreement):
        yield from find(prose)
    yield from _origin(signals)


def _guideline(lines: list[Line]) -> list[Item]:
    def fit(line: Line) -> int:
        asked = {"ask", "asked", "instructed", "instruct", "told", "required"}.intersection(
            line.tokens
        )
        return (
            2 * bool(asked) + bool(line.of("criterion")) + len({"criteria", "assess"} & line.cues)
        )

    best = max(
        (line for line in lines if not line.cues & {"llm", "compare"}), key=fit, default=None
    )
    return [Item("human_guideline", best.text, (best,))] if best and fit(best) >= 3 else []


def _evaluator_type(lines: list[Line]) -> list[Item]:
    counts: Counter[str] = Counter()
    first: dict[str, Line] = {}
    for line in lines:
        if "people" in line.cues or "authors" in line.tokens:
            kinds = (k for k, pattern in _TYPES.items() if re.search(pattern, line.text, re.I))
            if kind := next(kinds, None):
                counts[kind] += 1 + ("ask" in line.cues)
                first.setdefault(kind, line)
    kinds_found = [kind for kind, _ in counts.most_common(2)]
    if len(kinds_found) == 2 and "crowd" in kinds_found and counts[kinds_found[1]] >= 4:
        return [Item("human_evaluator_type", "mixed", tuple(first[k] for k in kinds_found))]
    return [Item("human_evaluator_type", kind, (first[kind],)) for kind in kinds_found[:1]]


def _scale(lines: list[Line]) -> list[Item]:
    for line in lines:
        for points, *ends in _SCALE.findall(line.text):
            low, high = [int(end) for end in ends if end] or (0, 0)
            if (
                points
                and count_of(points) > 1
                and ("scale" in line.tokens or "likert" in line.tokens)
            ):
                return [Item("human_scale", f"{count_of(points)}-point", (line,))]
            if low <= 1 and high > low:
                return [Item("human_scale", f"{low} to {high}", (line,))]
    return []


def _agreement(lines: list[Line]) -> list[Item]:
    found: dict[str, Item] = {}
    for line in lines:
        if "llm" in line.cues or not FRACTION.search(line.text) or not statistic_named(line.text):
            continue
        among = AMONG_PEOPLE.search(line.text)
        if line.of("metric") and not among:
            continue
        for reported in statistic_values(line.text):
            if among or reported.statistic.family == "coefficient":
                value = f"{reported.statistic.name} = {reported.value:g}"
                found.setdefault(value, Item("human_agreement", value, (line,)))
    return list(found.values())


def _origin(signals: Signals) -> list[Item]:
    sure = [line for line in signals.best(HUMAN)[:12] if signals.own(HUMAN, line) > 0.25]
    if new := [x for x in sure if _COLLECTED.search(x.text) and "they" not in x.tokens]:
        return [Item("human_ratings", "new", (new[0],))]
    existing = [line for line in sure if _EXISTING.search(line.text)]
    if 2 * len(existing) >= len(sure) > 0:
        return [Item("human_ratings", "reused", (existing[0],))]
    return [Item("human_ratings", "new", (line,), inferred=True) for line in sure[:1]]


class Count(NamedTuple):
    """A number in a sentence that may be an evaluation's size, with its features."""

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
        if (here >= _NEAR_FOR_COUNT or later >= _NEAR_FOR_COUNT) and line.kind in (
            "prose",
            "caption",
        ):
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


def languages(scan: Scan, tasks: list[Item], datasets: list[Item]) -> list[Item]:
    """The paper's languages: targets of translation, else those named, else its data sets'.

    Those of data sets are marked as inferred.
    """
    is_translation = any("Translation" in task.value for task in tasks[:1])
    if is_translation and (targets := _translation_targets(scan)):
        return targets
    found = _named(scan)
    entries = vocabulary("dataset").entries
    for dataset in [] if is_translation else datasets:
        entry = entries.get(normalise("dataset", dataset.value))
        if entry and entry.language:
            found.setdefault(entry.language, _inferred(entry.language, dataset))
    if not found and not is_translation and tasks:
        found[_DEFAULT] = _inferred(_DEFAULT, tasks[0])
    return list(found.values())


def _inferred(language: str, source: Item) -> Item:
    return Item(FIELD, language, source.lines, inferred=True)


def _named(scan: Scan) -> dict[str, Item]:
    """The languages that the paper plainly uses or keeps mentioning."""
    lines = defaultdict(list)
    for line, mention in scan.mentions("language"):
        if line.role not in ("related", "closing") and mention.entry.name != "Multilingual":
            lines[mention.entry.name].append(line)
    return {
        name: Item(FIELD, name, (max(own, key=use_score),))
        for name, own in lines.items()
        if any(map(_is_set_up, own))
        or sum(line.role != "introduction" for line in own) >= _LEAST_MENTIONS
    }


def _is_set_up(line: Line) -> bool:
    """Whether the line describes the authors' own setup, as in "We train on" or "We use"."""
    doubts = line.cues & {"negation", "future", "others"}
    return "we" in line.cues and bool(line.cues & {"use", "setup"}) and not doubts


def _translation_targets(scan: Scan) -> list[Item]:
    counts: Counter[str] = Counter()
    best: dict[str, Line] = {}
    for line in scan.lines:
        for target in _targets(line) if line.role != "related" else ():
            counts[target] += 1 + _is_set_up(line)
            best[target] = max(best.get(target, line), line, key=use_score)
    return [Item(FIELD, name, (best[name],)) for name, n in counts.items() if n >= 2]


def _targets(line: Line) -> Iterator[str]:
    named = line.of("language") if line.mentions else []
    pairs = [
        (one.entry.name, line.text[one.end : other.start], other.entry.name)
        for one, other in pairwise(named)
        if _BETWEEN.fullmatch(line.text, one.end, other.start)
    ]
    for source, arrow, target in (
        _CODE_PAIR.findall(line.text) if "en" in line.tokens or "→" in line.text else ()
    ):
        # A hyphen joins many short words, so there one side has to be English.
        if arrow not in ("-", "–", "-to-") or "en" in (source.lower(), target.lower()):
            pairs.append(
                (
                    normalise("language", source.lower()),
                    arrow,
                    normalise("language", target.lower()),
                )
            )
    known = vocabulary("language").entries
    for source, arrow, target in pairs:
        if source in known and target in known:
            yield from (source, target) if arrow.strip() in ("↔", "⇔") else (target,)
