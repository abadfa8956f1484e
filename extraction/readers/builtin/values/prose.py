"""The numbers in running text that may be a judge's agreement with people."""

import re
from collections.abc import Iterator

from extraction.agreement import GENERIC, STATISTICS, Statistic
from extraction.evidence.numbers import (
    AMONG_PEOPLE,
    FRACTION,
    as_float,
    is_among_people,
    measurements,
    scaled,
    statistics_in,
    statistics_of,
)
from extraction.evidence.scan import Line
from extraction.readers.builtin.signals import COMPARISON, HUMAN, JUDGE
from extraction.readers.builtin.values.context import (
    A_JUDGE,
    PLAIN,
    Context,
    Value,
    is_ordinary_metric,
    label_mentions,
    stems,
)
from extraction.readers.builtin.weights import Features, logit

_ON_TOPIC = 0.02
_NEAR = 0.08
_RECENT = 3
_LEAST_SCALED = 10
_MATCHING = re.compile(
    r"(?i)\b(?:agree|concur|align|match|consisten|coincid|identical|same|correct|overlap)"
)
_PEOPLE = re.compile(r"(?i)human|annotator|expert|manual|raters|authors|\bour own\b")
_AGREES = re.compile("agree|correlat|align|consisten|kappa|κ|concord|match", re.IGNORECASE)
_VOUCHES = re.compile(r"(?i)reliab|validat|validity|confirm|trustworth|proxy")
_WITH_PEOPLE = re.compile(
    rf"(?i)(?:{_AGREES.pattern})[^.;]{{0,60}}\b(?:with|between|against) (?:\S+ ){{0,4}}"
    r"(?:human|expert|annotator|manual)"
)
_REPORTED_ELSEWHERE = re.compile(r"(?i)reported (?:by|in)|et al|human-human")
_NAME = re.compile(r"\b(?!LLM|GPT|NL[GP])[A-Z]\w*[A-Z][\w-]*")
_OF_OTHERS = re.compile(r"(?i) ?(?:human-human|reported (?:by|in))")
_CLAUSE_BREAK = re.compile(r"; |, (?:while|whereas|but|and) ")
_PEOPLE_AS_SUBJECT = re.compile(
    r"(?i)(?:the |our )?(?:\w+ ){0,2}(?:annotators|raters|humans|experts) "
)
_LABEL_AFTER = re.compile(r" (?:for|on|in) .+?(?= and |[,;(]|\.(?!\d)|$)")
_LABEL_BEFORE = re.compile(r"[\w-]+(?: [\w-]+)? ?[:(=] ?$")
_AMONG_JUDGES = re.compile(r"\b(?:two|three|both|among(?: the)?) (?:L?LMs|LLM judges|models)\b")
_CHANGE = re.compile(r"(?i)improv|increas|decreas|gain|drop|outperform|surpass|higher|lower")


def prose_values(context: Context) -> Iterator[Value]:
    signals = context.signals
    near = list(map(max, *map(signals.nearness, (COMPARISON, JUDGE, HUMAN))))
    for line, on_topic in zip(signals.scan.lines, signals.topics["values"], strict=True):
        is_near = on_topic >= _ON_TOPIC or near[line.number] >= _NEAR
        is_own_text = line.kind in ("prose", "caption") and line.role != "related"
        if (
            is_near
            and is_own_text
            and FRACTION.search(line.text)
            and not _is_among_judges(line.text)
        ):
            yield from _values(context, line)


def _is_among_judges(sentence: str) -> bool:
    return bool(_AMONG_JUDGES.search(sentence)) and not _PEOPLE.search(sentence)


def _values(context: Context, line: Line) -> Iterator[Value]:
    numbers = measurements(line.text)
    lines = context.signals.scan.lines[max(0, line.number - _RECENT) : line.number]
    before = [x for x in reversed(lines) if x.section == line.section and x.kind == "prose"]
    for number, named in zip(numbers, statistics_of(line.text, numbers), strict=True):
        statistic, source = _statistic(named, line, before, is_share=bool(number[2]))
        value = _value(statistic, number) if statistic else None
        if statistic is None or value is None or _is_not_the_judges(context, line, number):
            continue
        features = {
            **context.features,
            **_of_sentence(context, line, before),
            **_of_number(context, line, number),
            f"statistic:{statistic.name}": 0.7,
            f"family:{statistic.family}": 0.7,
            "named": float(named is not None),
            "scaled": float(not number[2] and abs(as_float(number[1])) > 1),
            "low share": float(statistic.family == "share" and value < 0.5),
            "many": min(len(numbers) - 1, 4) / 4,
        }
        doubts = ("among people after", "after a metric", "cited value", "others' work", "change")
        is_plain = named and features["judge"] and features["agrees with people"]
        features[PLAIN] = float(bool(is_plain) and not any(features[name] for name in doubts))
        labels = _labels(line.text, number)
        clause = _CLAUSE_BREAK.split(line.text[: number.end()])[-1]
        reported = context.describe(statistic, value, labels, [clause, line.text])
        if len(numbers) > 1:
            # Among several numbers, a criterion belongs to the one that it stands next to.
            criterion = context.describe(statistic, value, labels, []).criterion
            reported = reported.model_copy(update={"criterion": criterion})
        yield Value(reported, (line,) if source is line else (line, source), None, features)


def _value(statistic: Statistic, number: re.Match[str]) -> float | None:
    """The number on the statistic's own scale, or None if it cannot be a value of it.

    A correlation may be given in hundredths, but "3.7" is some other figure.
    """
    is_small = not number[2] and 1 < abs(as_float(number[1])) < _LEAST_SCALED
    return (
        None
        if is_small and statistic.family != "error"
        else scaled(statistic, number[1], bool(number[2]))
    )


def _labels(text: str, number: re.Match[str]) -> list[str]:
    """The words that go with this number alone, as in "0.6 for fluency" and "GPT-4: 0.6"."""
    after = _LABEL_AFTER.match(text, number.end())
    before = _LABEL_BEFORE.search(text[: number.start()][-60:])
    return [match[0].strip(" :(=") for match in (after, before) if match]


def _is_not_the_judges(context: Context, line: Line, number: re.Match[str]) -> bool:
    """Whether it is part of a name, or plainly belongs to people, a metric or another paper."""
    text, start = line.text, number.start()
    if any(m.start <= start < m.end for m in line.mentions) or _OF_OTHERS.match(text, number.end()):
        return True
    *earlier, clause = _CLAUSE_BREAK.split(text[:start])
    for part in (*_labels(text, number), clause):
        if context.speaks_of_a_judge(part):
            break
        if any(is_ordinary_metric(m) and m.entry.group != "general" for m in label_mentions(part)):
            return True
    else:
        if earlier and _PEOPLE_AS_SUBJECT.match(clause):
            return True
    return is_among_people(text[: number.end()], number.end())


def _statistic(
    named: Statistic | None, line: Line, before: list[Line], is_share: bool
) -> tuple[Statistic | None, Line]:
    """The statistic and the sentence that names it, which may be an earlier one."""
    if named and named.name != "Correlation":
        return named, line
    if is_share and not named:
        return STATISTICS["Agreement"] if _MATCHING.search(line.text) else None, line
    for other in before:
        options = {s for s, _ in statistics_in(other.text) if not named or s.family != "share"}
        specific = {s for s in options if s.name not in GENERIC}
        if len(specific) == 1:
            return specific.pop(), other
    return named, line


def _of_sentence(context: Context, line: Line, before: list[Line]) -> Features:
    signals, text = context.signals, line.text
    has_judge = context.speaks_of_a_judge(text)
    has_people = bool(_PEOPLE.search(text))
    recent = " ".join(x.text for x in before)
    return {
        "topic": logit(signals.topics["values"][line.number]) / 2 + 1,
        "comparison": 2 * signals.own(COMPARISON, line),
        **{f"near:{q}": 1.5 * signals.near(q, line) for q in (COMPARISON, JUDGE, HUMAN)},
        "judge": float(has_judge),
        "agrees": float(bool(_AGREES.search(text))),
        "judge agrees": float(has_judge and bool(_AGREES.search(text))),
        "vouches": float(bool(_VOUCHES.search(text))),
        "own judge": float(context.is_own_judge(text)),
        "people": float(has_people),
        "both": float(has_judge and has_people),
        "judge before": float(context.speaks_of_a_judge(recent)),
        "people before": float(bool(_PEOPLE.search(recent))),
        "among people": float(bool(AMONG_PEOPLE.search(text))),
        "among people before": float(bool(AMONG_PEOPLE.search(recent)) and not has_judge),
        "other metric": float(any(map(is_ordinary_metric, line.mentions))),
        "others' work": float("citation" in line.cues and "we" not in line.cues),
        "agrees with people": float(bool(_WITH_PEOPLE.search(text))),
        "own method": float(any(map(context.is_in_opening, _NAME.findall(text)))),
        f"role:{line.role}": 0.4,
    }


def _of_number(context: Context, line: Line, number: re.Match[str]) -> Features:
    before, after = line.text[: number.start()], line.text[number.end() :]
    clause = re.split(r"; |, (?:while|whereas|but|compar|which)", before)[-1]
    named = [m for m in line.mentions if m.end <= number.start()]
    last = next(
        (m for m in reversed(named) if m.entry.group == "llm" or is_ordinary_metric(m)), None
    )
    return {
        "change": float(bool(_CHANGE.search(before[-40:] + after[:20]))),
        "cited value": float(bool(_REPORTED_ELSEWHERE.search(after[:70]))),
        "among people after": 2.0 * is_among_people(line.text, number.end()),
        "after a metric": 2.0 * bool(last and is_ordinary_metric(last)),
        "judge in clause": float(context.speaks_of_a_judge(clause)),
        "only people": float(bool(_PEOPLE.search(clause)) and not A_JUDGE.search(line.text)),
        "judge before it": float(context.speaks_of_a_judge(before)),
        **stems("before", " ".join(before.split()[-4:]), 0.2),
        **stems("after", " ".join(after.split()[:4]), 0.2),
    }
