"""Where a text mentions a known term, and whether a quote shows a given value."""

import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, islice
from typing import NamedTuple

from extraction.agreement import ReportedValue
from extraction.evidence.numbers import COUNT, count_of
from extraction.schema import DETAILS, Detail, StatedPair, TermKind
from extraction.terms import identity
from extraction.terms.normalise import name_tail
from extraction.terms.vocabulary import TOKEN, Entry, key, tokens_of, vocabulary, words

KINDS: tuple[TermKind, ...] = (
    "metric", "task", "criterion", "method", "language", "dataset", "model",
)  # fmt: skip
# What may stand between the tokens of one name.
_INSIDE_A_NAME = re.compile(r"(?:[^\W_]|[+@])++(?:(?: ?[-–/_'’;] ?|[ .^])(?:[^\W_]|[+@])++)*+")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]|[+@]")
_EDITION = re.compile(r" ?[-'’]? ?(?:20)?[012]\d(?!\d)")
_SCORE_PART = re.compile(
    r"(?i)(?: \([^()]{4,30}\))?(?:[ /-]{1,3}[12L]\b)*[ _-]{1,3}(?:F-?1?|recall|precision)\b"
)
_MEASUREMENT = re.compile(
    r"(?i)\b(?:scor|metric|measur|evaluat|report|comput|outperform|improv|correlat|results?\b"
    r"|points?\b|et al)|\d\.\d|[|↑]|\(\w+,? (?:19|20)\d\d"
)
_PART_OF_A_NAME = re.compile(r"[a-z] [“\"]?(?!Average|Mean|Test|Best)[A-Z][a-z]+ $")
_K_VALUE = re.compile(r"(?:@|(?<=@))(?:\d+|[kK])|-?[1-4](?![.\d])")
_DECIMAL = re.compile(r"\d*\.?\d+")
_STEM = 5


class Mention(NamedTuple):
    """A mention of a vocabulary entry in a text.

    ``spelling`` is the text as written, or the entry's name where only a cue was found.
    """

    kind: TermKind
    entry: Entry
    spelling: str
    start: int
    end: int
    is_cue: bool


class _Phrase(NamedTuple):
    kind: TermKind
    entry: Entry
    cased: str | None
    is_cue: bool
    tokens: int
    has_dot: bool


# The first and last token of a name, and what it may stand for.
_Hit = tuple[int, int, list[_Phrase]]


@cache
def _index() -> tuple[dict[str, list[_Phrase]], frozenset[str]]:
    """The phrases by key, and the prefixes of the keys at which a paper might split a name."""
    phrases: dict[str, list[_Phrase]] = {}
    prefixes: set[str] = set()
    for kind in KINDS:
        for entry in vocabulary(kind).entries.values():
            if entry.group == "unsought":
                continue
            cased = {*entry.exact, *([entry.name] if entry.cased else [])}
            cased |= {cue for cue in entry.cues if cue.isupper()}
            for spelling in (entry.name, *entry.also, *entry.exact, *entry.cues):
                tokens = TOKEN.findall(spelling)
                letters = "".join(tokens) if spelling in cased else None
                phrase = _Phrase(
                    kind, entry, letters, spelling in entry.cues, len(tokens), "." in spelling
                )
                phrases.setdefault(key(spelling), []).append(phrase)
                prefixes.update(accumulate(_PIECE.findall(spelling)))
    return phrases, frozenset([*phrases, *map(key, prefixes)])


def find_mentions(text: str, tokens: list[str]) -> list[Mention]:
    """The longest match of each kind at each place. ``tokens`` are the text's, in lower case."""
    hits = list(_hits(tokens))
    if not hits:
        return []
    reach = max(last for _, last, _ in hits) + 1
    matches = list(islice(TOKEN.finditer(text), reach))
    mentions = []
    taken: dict[TermKind, int] = {}
    for first, last, phrases in sorted(hits, key=lambda hit: (hit[0], -hit[1])):
        start, end = matches[first].start(), matches[last].end()
        for phrase in phrases:
            if phrase.entry.unless and phrase.entry.unless.search(text):
                continue
            if taken.get(phrase.kind, 0) <= start and _fits(phrase, text[start:end], last - first):
                mention = _mention(phrase, text, start, end)
                if phrase.entry.ordinary and _is_ordinary_word(mention, text, hits):
                    continue
                # The F1 of "ROUGE-L F1" is no metric of its own.
                part = phrase.entry.group == "generation" and _SCORE_PART.match(text, mention.end)
                taken[phrase.kind] = part.end() if part else mention.end
                mentions.append(mention)
    return mentions


def _hits(tokens: list[str]) -> Iterator[_Hit]:
    phrases, prefixes = _index()
    count = len(tokens)
    for first in [i for i, token in enumerate(tokens) if token in prefixes]:
        joined, last = tokens[first], first
        while joined in prefixes:
            if joined in phrases:
                yield first, last, phrases[joined]
            last += 1
            if last == count:
                break
            joined += tokens[last]


def _fits(phrase: _Phrase, written: str, gaps: int) -> bool:
    if gaps:
        # "F.1" is an appendix.
        if not _INSIDE_A_NAME.fullmatch(written) or ("." in written and not phrase.has_dot):
            return False
        # "Bert Score" is BERTScore, but "a cc" is not "acc".
        if gaps >= phrase.tokens and " " in written and (written.islower() or len(written) < 7):
            return False
    return phrase.cased in (None, written) or phrase.cased == "".join(TOKEN.findall(written))


def _is_ordinary_word(mention: Mention, text: str, hits: list[_Hit]) -> bool:
    """Whether "Rouge" or "meteor" stands with no sign of measurement, as in "Moulin Rouge"."""
    word = mention.spelling
    if not (word.islower() or word.istitle()) or key(word) != key(mention.entry.name):
        return False
    if word.istitle() and _PART_OF_A_NAME.search(text, 0, mention.start):
        return True
    metrics = sum(any(phrase.kind == "metric" for phrase in phrases) for _, _, phrases in hits)
    return metrics < 2 and not _MEASUREMENT.search(text)


def _mention(phrase: _Phrase, text: str, start: int, end: int) -> Mention:
    tail = None
    if phrase.kind == "model":
        tail = name_tail(phrase.entry.name).match(text, end)
    elif phrase.entry.name in ("WMT", "IWSLT"):
        tail = _EDITION.match(text, end)
    elif phrase.kind == "metric" and not text[end - 1].isdigit():
        tail = _K_VALUE.match(text, end)
    end = tail.end() if tail else end
    spelling = phrase.entry.name if phrase.is_cue else text[start:end]
    return Mention(phrase.kind, phrase.entry, spelling, start, end, phrase.is_cue)


def mentions_in(text: str) -> list[Mention]:
    return find_mentions(text, tokens_of(text))


def shows(detail: Detail, value: str, quote: str) -> bool:
    """Whether the quote states the value.

    A choice, such as "crowd", has no wording of its own, so any quote may show it.
    """
    if detail.kind == "number":
        return int(value) in map(count_of, re.findall(f"(?i){COUNT}", quote))
    if detail.kind == "agreement":
        return _has_number(ReportedValue.model_validate_json(value).value, quote)
    if detail.name == "human_agreement":
        return _has_number(float(_DECIMAL.findall(value)[-1]), quote)
    if detail.kind == "pair":
        pair = StatedPair.parse(value)
        parts = (("metrics", pair.metric), ("human_criteria", pair.criterion)) if pair else ()
        return bool(pair) and all(shows(DETAILS[field], name, quote) for field, name in parts)
    if detail.kind in KINDS:
        wanted = identity(detail.kind, value)
        named = (m for m in mentions_in(quote) if m.kind == detail.kind)
        if any(identity(m.kind, m.spelling) == wanted for m in named if not m.is_cue):
            return True
    return detail.kind == "choice" or _has_words(value, quote)


def _has_number(value: float, quote: str) -> bool:
    written = map(float, _DECIMAL.findall(quote))
    return any(math.isclose(n, abs(value) * scale) for n in written for scale in (1, 100))


def _has_words(value: str, quote: str) -> bool:
    """Whether the quote has the value's words, whatever their endings or spacing."""
    own, quoted = words(value), words(quote)
    stems = {word[:_STEM] for word in quoted}
    runs = {
        joined
        for start in range(len(quoted))
        for joined in accumulate(quoted[start : start + len(own) + 2])
    }
    return "".join(own) in runs or all(word[:_STEM] in stems for word in own)
