"""The data sets, models and languages of a paper's experiments, found by rule."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from extraction.documents.table import Cell
from extraction.evidence.scan import Line, Scan
from extraction.evidence.usage import Found, use_score
from extraction.readers.builtin.signals import JUDGE, Signals
from extraction.schema import TermKind
from extraction.terms import identity, normalise
from extraction.terms.vocabulary import vocabulary

_UNLISTED_DATA = re.compile(r"\b([A-Z][a-z\d]*[A-Z][\w-]{1,20}) (?:data ?set|corpus|benchmark)\b")
_DATA_WORDS = frozenset({"dataset", "set", "corpus", "benchmark"})
_GENERIC = re.compile(r"(?:NL[A-Z]|LLMs?|[A-Z]{2}|VQA|NMT|SFT|RAG|OOD|TOD)(?:-.*)?")
_CODE_PAIR = re.compile(r"\b([A-Za-z]{2}) ?(→|⇒|->|↔|⇔|-to-|-|–) ?([A-Za-z]{2})\b")
_BETWEEN = re.compile(r" ?(?:→|⇒|->|↔|⇔|[-–]|(?:- ?)?to(?: ?-)?|into) ?")


class Item(NamedTuple):
    """A value of a field, and the sentences that show it. One from a table has its cell too."""

    field: str
    value: str
    lines: tuple[Line, ...]
    cell: Cell | None = None


def _is_set_up(line: Line) -> bool:
    """As in "We train on ..." and "We use ..."."""
    doubts = line.cues & {"negation", "future", "others"}
    return "we" in line.cues and bool(line.cues & {"use", "setup"}) and not doubts


def _used(kind: TermKind, found: list[Found], least: int) -> dict[str, Found]:
    """By name, the best mention of each term that is plainly used or keeps coming up."""
    groups = defaultdict(list)
    for line, mention in found:
        if line.role not in ("related", "closing"):
            groups[normalise(kind, mention.spelling)].append((line, mention))
    best = {name: max(items, key=lambda f: use_score(f[0])) for name, items in groups.items()}
    return {
        name: item
        for name, item in best.items()
        if any(_is_set_up(line) for line, _ in groups[name])
        or sum(line.role != "introduction" for line, _ in groups[name]) >= least
    }


def _items(field: str, used: dict[str, Found]) -> Iterator[Item]:
    """Leaves out "Llama" beside "Llama-2-7B", and "WMT" beside "WMT14"."""
    for name, (line, mention) in used.items():
        bare = name == mention.entry.name or not re.search(r"GPT|\dB", name)
        if not (
            bare
            and any(re.match(re.escape(name) + r"-?\d|" + re.escape(name) + "-", o) for o in used)
        ):
            yield Item(field, mention.spelling, (line,))


def _generation_data(scan: Scan) -> dict[str, Found]:
    tasks = vocabulary("task").entries
    found = [f for f in scan.mentions("dataset") if tasks[f[1].entry.group].group == "generation"]
    return _used("dataset", found, 3)


def datasets(scan: Scan) -> Iterator[Item]:
    yield from _items("datasets", _generation_data(scan))
    unlisted: dict[str, Line] = {}
    for line in scan.lines:
        if (
            "we" in line.cues
            and _DATA_WORDS.intersection(line.tokens)
            and line.role not in ("related", "closing")
        ):
            for match in _UNLISTED_DATA.finditer(line.text):
                known = any(
                    m.start < match.end(1) and match.start(1) < m.end for m in line.mentions
                )
                if not known and not _GENERIC.fullmatch(match[1]):
                    unlisted.setdefault(match[1], line)
    for name, line in unlisted.items():
        if scan.document.text.count(name) >= 4:
            yield Item("datasets", name, (line,))


def models(signals: Signals) -> Iterator[Item]:
    found = [
        (line, mention)
        for line, mention in signals.scan.mentions("model")
        if mention.entry.group != "encoder"
        and signals.own(JUDGE, line) < 0.5
        and not any(m.entry.name == "Perplexity" for m in line.mentions)
    ]
    return _items("models", _used("model", found, 3))


def languages(scan: Scan, is_translation: bool) -> list[Item]:
    """Targets of translation; else the languages named; else those of the data sets."""
    if is_translation and (targets := _translation_targets(scan)):
        return targets
    named = list(_items("languages", _used("language", scan.mentions("language"), 3)))
    seen = {identity("language", item.value) for item in named}
    for line, mention in _generation_data(scan).values():
        language = mention.entry.language
        if language and not is_translation and identity("language", language) not in seen:
            seen.add(identity("language", language))
            named.append(Item("languages", language, (line,)))
    return [item for item in named if identity("language", item.value) != "multilingual"]


def _translation_targets(scan: Scan) -> list[Item]:
    counts: Counter[str] = Counter()
    best: dict[str, Line] = {}
    for line in scan.lines:
        for target in _targets(line) if line.role != "related" else ():
            counts[target] += 1 + _is_set_up(line)
            best[target] = max(best.get(target, line), line, key=use_score)
    return [Item("languages", name, (best[name],)) for name, n in counts.items() if n >= 2]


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
