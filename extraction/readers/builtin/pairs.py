"""What a paper says that its metrics measure, as in "we use Distinct to measure diversity"."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from extraction.evidence.scan import Line
from extraction.readers.builtin.analysis import Analysis
from extraction.readers.builtin.signals import Item
from extraction.readers.builtin.weights import Features, logit
from extraction.schema import STATED_PAIRS, StatedPair
from extraction.terms import identity
from extraction.terms.vocabulary import key, words

_LIKELY = 0.4
_ON_TOPIC = 0.02
_FARTHEST = 250
_SAYS_NOTHING = re.compile(r"(?i)(?:overall )?(?:quality|performance|effectiveness)|overall")
_QUALITY = re.compile(
    r"(?i)\b(?:(?:semantic|lexical|textual|text|n-gram|word|syntactic|surface) (?:similarity"
    r"|overlap)|(?!perplexity)[a-z]{3,}(?:ness|[ai]lity|[vrcsx]ity|[ae]ncy)|calibration|alignment|memori[sz]ation)\b"
)
_TOKEN = re.compile(r"[a-z]+|[,;:()]")


class Span(NamedTuple):
    """The span of a metric's or quality's name in a sentence."""

    start: int
    end: int
    name: str


class Pairing(NamedTuple):
    """A metric and a quality in one sentence, with features that tell whether they are linked."""

    pair: StatedPair
    line: Line
    features: Features


def stated_pairs(analysis: Analysis, metrics: list[Item]) -> list[Item]:
    classifier = analysis.weights.linear["pair"]
    found = pairings(analysis, [item.value for item in metrics])
    scored = sorted(((classifier.probability(p.features), p) for p in found), key=lambda s: -s[0])
    items: dict[str, Item] = {}
    for probability, pairing in scored:
        if probability >= _LIKELY:
            item = Item(
                STATED_PAIRS, pairing.pair.encode(), (pairing.line,), probability=probability
            )
            items.setdefault(identity("pair", item.value), item)
    return list(items.values())


def pairings(analysis: Analysis, metrics: list[str]) -> Iterator[Pairing]:
    """Each of the metrics with each quality that stands in one sentence with it."""
    signals = analysis.signals
    own = {identity("metric", metric): metric for metric in metrics}
    for line, on_topic in zip(signals.scan.lines, signals.topics["metrics"], strict=True):
        if on_topic >= _ON_TOPIC and line.kind != "table" and (named := _metrics_in(line, own)):
            qualities = _qualities_in(line)
            spans = _with_other_metrics(line, named, qualities)
            for metric, quality in _combinations(line, spans, qualities):
                features = _features(line, metric, quality, spans, qualities)
                is_crossed = "both between" in features and "respectively" not in line.tokens
                if metric in named and not is_crossed:
                    features["topic"] = logit(on_topic) / 3
                    yield Pairing(StatedPair(metric.name, quality.name), line, features)


def _with_other_metrics(line: Line, named: list[Span], qualities: list[Span]) -> list[Span]:
    """The spans of these metrics and of the line's other metrics, in order.

    A metric that is not recorded may still be the one that the quality beside it belongs to.
    """
    taken = {span.start for span in named + qualities}
    others = [Span(m.start, m.end, m.spelling) for m in line.of("metric") if m.start not in taken]
    return sorted(named + others)


def _combinations(
    line: Line, metrics: list[Span], qualities: list[Span]
) -> Iterable[tuple[Span, Span]]:
    if "respectively" in line.tokens:
        own = [span for span in metrics if all(span.start != q.start for q in qualities)]
        if len(own) == len(qualities):
            return zip(own, sorted(qualities), strict=True)
    return (
        (metric, quality)
        for metric, quality in product(metrics, qualities)
        if (quality.end <= metric.start or metric.end <= quality.start)
        and abs(quality.start - metric.start) < _FARTHEST
        and key(quality.name) != key(metric.name)
    )


def _metrics_in(line: Line, own: dict[str, str]) -> list[Span]:
    named = [(m, own.get(identity("metric", m.spelling))) for m in line.of("metric")]
    spans = {name: Span(m.start, m.end, name) for m, name in reversed(named) if name}
    for name in own.values():
        if name not in spans and name in line.text:
            whole = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", line.text)
            spans |= {name: Span(*whole.span(), name)} if whole else {}
    return list(spans.values())


def _qualities_in(line: Line) -> list[Span]:
    spans = [Span(m.start, m.end, m.spelling) for m in line.of("criterion")]
    for match in _QUALITY.finditer(line.text):
        if not any(s.start < match.end() and match.start() < s.end for s in spans):
            spans.append(Span(*match.span(), match[0]))
    return [span for span in spans if not _SAYS_NOTHING.fullmatch(span.name)]


def _features(
    line: Line, metric: Span, quality: Span, metrics: list[Span], qualities: list[Span]
) -> Features:
    first, second = sorted((metric, quality))
    order = "metric first" if first is metric else "quality first"
    gap = re.sub(r"\([^()]*\d{4}\w?\)", "", line.text[first.end : second.start])
    between = _TOKEN.findall(gap.lower())
    before = ["^", *_TOKEN.findall(line.text[: quality.start].lower())][-4:]
    after = [*_TOKEN.findall(line.text[quality.end :].lower()), "$"][:2]

    def others(spans: list[Span]) -> int:
        return min(sum(first.end <= span.start < second.start for span in spans), 2)

    return {
        order: 1.0,
        f"{order}:distance": math.log1p(len(between)) / 2,
        f"{order}:metrics between:{others(metrics)}": 1.0,
        f"{order}:qualities between:{others(qualities)}": 1.0,
        "in order": float("respectively" in line.tokens and len(metrics) == len(qualities)),
        **({"both between": 1.0} if others(metrics) and others(qualities) else {}),
        f"{order}:opens with {between[0] if between else ''}": 0.7,
        **{f"{order}:{word}": 0.3 for word in between},
        **{f"<{word}": 0.5 for word in before},
        f"before:{before[-1]}": 0.5,
        **{f">{word}": 0.5 for word in after},
        f"quality:{identity('criterion', quality.name)}": 1.0,
        f"ending:{words(quality.name)[-1][-3:]}": 0.7,
        f"pair:{identity('pair', f'{metric.name} → {quality.name}')}": 1.0,
        "is a metric": float(any(m.start < quality.end and quality.start < m.end for m in metrics)),
        "nearest": float(min(qualities, key=lambda q: abs(q.start - metric.start)) is quality),
        **{f"cue:{cue}": 0.3 for cue in line.cues},
        f"role:{line.role}": 0.5,
    }
