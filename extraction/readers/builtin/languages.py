"""The languages of a paper's generated text, found by rule."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from extraction.evidence.scan import Line, Scan
from extraction.evidence.usage import use_score
from extraction.readers.builtin.item import Item
from extraction.terms import normalise
from extraction.terms.vocabulary import vocabulary

FIELD = "languages"
_DEFAULT = "English"
_LEAST_MENTIONS = 3
_CODE_PAIR = re.compile(r"\b([A-Za-z]{2}) ?(→|⇒|->|↔|⇔|-to-|-|–) ?([A-Za-z]{2})\b")
_BETWEEN = re.compile(r" ?(?:→|⇒|->|↔|⇔|[-–]|(?:- ?)?to(?: ?-)?|into) ?")


def languages(scan: Scan, tasks: list[Item], datasets: list[Item]) -> list[Item]:
    """Targets of translation; else the languages named; else, inferred, those of the data sets."""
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
    """Those that are plainly used or keep coming up."""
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
    """As in "We train on ..." and "We use ..."."""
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
