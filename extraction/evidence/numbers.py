"""Counts and statistics as papers write them, and whose agreement they measure."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from extraction.agreement import GENERIC, STATISTICS, VAGUE, Statistic, in_range

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {
    **{
        word: n for n, word in enumerate(f"{_UNITS} sixteen seventeen eighteen nineteen".split(), 1)
    },
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
}
COUNT_WORD = f"(?:{'|'.join(sorted(_WORDS, key=len, reverse=True))})"
# One group. Not the number of a table, section or year, nor part of a name or a decimal.
COUNT = (
    r"(?<![\w.,-])(?<!Table )(?<!Figure )(?<!Section )(?<!hundred )"
    rf"((?!(?:19|20)(?!00)\d\d\b)\d{{1,3}}(?:,\d{{3}})+|(?!(?:19|20)(?!00)\d\d\b)\d{{1,6}}k?"
    rf"|{COUNT_WORD}(?:-{COUNT_WORD})?(?: hundred)?)"
)
NUMBER = re.compile(
    r"(?<![\w.])(?<![A-Za-z]-)((?:[-−]|(?<=[ =(])–)?(?:\d+(?:\.\d+)?|\.\d+))(?!\w|\.\d)( ?%)?"
)
# A quick test for a decimal or a percentage.
FRACTION = re.compile(r"\.\d|%")
_BOUND = re.compile(
    r"(?i)(?:\bp(?:[- ]?values?)?(?: of| is)? ?[<=≤]?|[<>≤≥±+]|above|below|over|than|exceed\w*"
    r"|win[- ]?rate\D{0,8}|table|section|figure|appendix|§|\bat least"
    r"|\b(?:SD|SE|std|σ|temperature|top[-_]p|threshold)\b(?: of| is|\.)? ?[=:]?"
    r"|disagree\w* (?:in|on)|by(?: about| approximately| nearly)?) ?$"
)
_NO_MEASUREMENT_AFTER = re.compile(
    r"(?i) ?(?:confidence|CI\b|points|higher|lower|more|less|(?:significance )?level\b"
    r"|(?:random )?(?:sample|subset)\b)"
)
_OF_SHARE = re.compile(r"(?i) (?:of|in) (?:the |all )?(?:\w+ )?(?:data|set|disagreements|errors)")
_INTERVAL = re.compile(
    r"(?:\[|(?:\bCI|confidence interval)(?: of| is| from)?[:=]? ?\(?)"
    r" ?[-−–]?[\d.]+%? ?(?:[-–,;]|to) ?[-−–]?[\d.]+"
)
_AND = re.compile(r",? (?:and )?| ?/ ?")
_NEXT = re.compile(r"[,;]|\b(?:and|or|vs)\b")
_REACH = 110

_PEOPLE = "annotators|raters|humans|evaluators|judges|workers|experts|participants"
_MACHINE = r"LLMs?|GPT|claude|gemini|llama|qwen|prometheus|automat\w+|judge\b|model\b|AI\b"
AMONG_PEOPLE = re.compile(
    r"(?i)int(?:er|ra)[- ]*(?:annot|rater|coder|judge|evaluator|human|group|worker)|\bIAA\b"
    r"|(?:among|between|across) (?:the |our |all |both )?(?:(?!and )\w+ ){0,2}"
    rf"(?:{_PEOPLE})\b(?! and)|human[- ]+human|annotator agreement"
)
# As in "inter-rater agreement between GPT-4 and the annotators".
_WITH_MACHINE = re.compile(
    rf"(?i)\b(?:between|with|and|of|for) (?:the |our |an? )?(?:{_MACHINE})(?! (?:out|gen|resp))"
)
_CLAUSE_BREAK = re.compile(r"[;,] (?:while|whereas|but|and the|compar|which|close)|; ")
_HUMAN_ROW = re.compile(r"(?i)(?:humans?|annotators?|experts?) ?(?:\||[-\d.]+ )")


class StatisticValue(NamedTuple):
    """A statistic's value in a sentence, with the offset at which the number ends."""

    statistic: Statistic
    value: float
    end: int


def count_of(text: str) -> int:
    """The number that a match of COUNT stands for."""
    text = text.lower().replace(",", "")
    if text[0].isdigit():
        return int(text.removesuffix("k")) * (1000 if text.endswith("k") else 1)
    total = sum(_WORDS.get(word, 0) for word in re.split(r"[- ]", text))
    return total * (100 if text.endswith("hundred") else 1)


@lru_cache(maxsize=4096)
def statistics_in(text: str) -> tuple[tuple[Statistic, int], ...]:
    """Each statistic that the text names, with its offset, in order."""
    found = [(s, match.start()) for s in STATISTICS.values() for match in s.pattern.finditer(text)]
    names = {statistic.name for statistic, _ in found}
    if names & {"Cohen's κ", "Fleiss' κ"}:
        found = [(s, at) for s, at in found if s.name != "Kappa"]
    if "Balanced accuracy" in names:
        found = [(s, at) for s, at in found if s.name != "Accuracy"]
    return tuple(sorted(found, key=lambda item: item[1]))


def as_float(written: str) -> float:
    return float(re.sub("^[−–]", "-", written))


def scaled(statistic: Statistic, written: str, percent: bool = False) -> float | None:
    """The value on the statistic's own scale (62.1 is 0.621), or None if it cannot be one."""
    value = as_float(written)
    if statistic.family != "error" and (percent or abs(value) > 1):
        value = round(value / 100, 6)
    return value if in_range(statistic.name, value) else None


def measurements(text: str) -> list[re.Match[str]]:
    """The decimals and percentages, as matches of NUMBER, without p-values, bounds and settings."""
    found, bound_end = [], None
    intervals = [range(*match.span()) for match in _INTERVAL.finditer(text)]
    for match in NUMBER.finditer(text):
        is_next_bound = bound_end is not None and text[bound_end : match.start()] == " and "
        is_bound = is_next_bound or _BOUND.search(text[: match.start()][-24:])
        bound_end = match.end() if is_bound and match[2] else None
        is_other = (
            (match[2] and _OF_SHARE.match(text, match.end()))
            or _NO_MEASUREMENT_AFTER.match(text, match.end())
            or any(match.start() in interval for interval in intervals)
        )
        if ("." in match[1] or match[2]) and not is_bound and not is_other:
            found.append(match)
    return found


def statistics_of(text: str, numbers: list[re.Match[str]]) -> list[Statistic | None]:
    """For each of a sentence's measurements, the statistic that the sentence gives it."""
    named = statistics_in(text) if numbers else ()
    found = [_nearest(named, number, bool(number[2])) for number in numbers]
    start = 0
    while start < len(numbers):
        end = start + 1
        while end < len(numbers) and _AND.fullmatch(
            text, numbers[end - 1].end(), numbers[end].start()
        ):
            end += 1
        since = numbers[start - 1].end() if start else 0
        own = (s for s, at in named if since <= at < numbers[start].start())
        listed = list(dict.fromkeys(s for s in own if s.name not in GENERIC))
        # "Pearson and Spearman correlations of 0.6 and 0.7"
        if len(listed) > 1 and end - start > 1:
            found[start:end] = listed if len(listed) == end - start else [None] * (end - start)
        start = end
    return found


def statistic_values(text: str) -> Iterator[StatisticValue]:
    """The numbers in a sentence that are plainly values of a statistic that it names."""
    numbers = measurements(text)
    for match, statistic in zip(numbers, statistics_of(text, numbers), strict=True):
        is_large = not match[2] and abs(as_float(match[1])) > 1
        if statistic is None or (is_large and statistic.family != "error"):
            continue
        if (value := scaled(statistic, match[1], bool(match[2]))) is not None:
            yield StatisticValue(statistic, value, match.end())


def _nearest(
    named: Sequence[tuple[Statistic, int]], number: re.Match[str], percent: bool
) -> Statistic | None:
    """The statistic named right after the number, else the last one before it."""
    text = number.string
    after = [
        s
        for s, at in named
        if 0 <= at - number.end() <= 8 and not _NEXT.search(text, number.end(), at)
    ]
    if text[: number.start()].rstrip(" $").endswith("="):
        after = []
    before = [s for s, at in reversed(named) if 0 < number.start() - at <= _REACH]
    later = [s for s, at in named if 0 <= at - number.end() <= 25]
    options = after + before + later
    if percent:  # Papers are full of percentages, so the statistic has to stand close by.
        close = [s for s, at in named if -25 <= number.start() - at <= _REACH // 2]
        options = [s for s in options if s in close and s.family == "share"] or after
    elif options and options[0].name in VAGUE:
        options = [s for s in options if s.name not in GENERIC and s.family != "share"] or options
    return options[0] if options else None


def is_among_people(sentence: str, end: int) -> bool:
    """Whether the number that ends at ``end`` is about agreement among people."""
    clause = _CLAUSE_BREAK.split(sentence[:end])[-1]
    if among := AMONG_PEOPLE.search(clause):
        return not _WITH_MACHINE.search(clause, among.start())
    following = sentence[end : end + 45].split(",")[0].split(" and ")[0]
    return bool(AMONG_PEOPLE.search(following) or _HUMAN_ROW.match(sentence))
