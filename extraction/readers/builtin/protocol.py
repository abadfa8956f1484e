"""How people or a judge were asked: method, instructions, kind of rater, scale and agreement."""

import re
from collections import Counter
from collections.abc import Iterator

from extraction.agreement import statistic_named
from extraction.evidence.candidates import JUDGED_BY_LLM
from extraction.evidence.numbers import FRACTION, count_of, statistic_values
from extraction.evidence.parties import AMONG_PEOPLE
from extraction.evidence.scan import Line
from extraction.readers.builtin.item import Item
from extraction.readers.builtin.signals import HUMAN, JUDGE, Signals
from extraction.terms import normalise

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
    """Words such as "ranking" are common, so their sentence must itself speak of the evaluation."""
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
    """Inferred where no criterion is named, from a comparison of outputs or a chat benchmark."""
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
