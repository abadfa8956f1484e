"""Whether a quality is one that people, or a judge, are asked to assess."""

import math
import re

from extraction.evidence.usage import Found
from extraction.readers.builtin.signals import HUMAN, JUDGE, Signals
from extraction.readers.builtin.terms.candidate import (
    Candidate,
    context,
    entry_name,
    grouped,
    log_count,
)

_NEARBY = 0.03
_QUALITY_NOUN = re.compile(r"(?i)(?:ness|ity|cy|ce|ion|age|ism|ety|sty|thy|grammar)$")
_DEFINED = re.compile(r" ?(?::|\(|[-–—] |measures|refers|means|evaluates|assesses|indicates)")
_JOINT = re.compile(r" ?(?:\([^()]*\))? ?[,;/|]? ?(?:and |or |& )?(?:\(?\w\) ?)?(?:\w+ )?")
_ASKED_FOR = re.compile(
    r"(?i)(?:in terms of|(?:rate|score|judge|assess|evaluate)\w* (?:\w+ ){0,4}(?:for|on|the|its"
    r"|their)"
    r"|how|more|criteria:?|aspects:?|\(\w\)) $"
)


def criterion_candidates(signals: Signals, question: str) -> list[Candidate]:
    other = JUDGE if question == HUMAN else HUMAN
    candidates = []
    for name, everywhere in grouped(signals.scan.mentions("criterion"), entry_name).items():
        nearby = [
            (near, _signs(found), found)
            for found in everywhere
            if (near := signals.near(question, found[0])) >= _NEARBY
        ]
        scores = [near * (1 + sum(signs.values())) / 6 for near, signs, _ in nearby]
        if max(scores, default=0) < 0.04:
            continue
        ranked = [
            item[2]
            for _, item in sorted(zip(scores, nearby, strict=True), key=lambda pair: -pair[0])
        ]
        line, mention = ranked[0]
        features = {
            "best": 2 * max(scores),
            "total": math.log1p(sum(scores)),
            "own": max(signals.own(question, x) for x, _ in ranked),
            "nouns": log_count(_QUALITY_NOUN.search(m.spelling) for _, m in everywhere) / 2,
            "other": signals.own(other, line) - signals.own(question, line),
            "automatic": float(bool(line.of("metric")) and "people" not in line.cues),
            "also metric": float(any(m.start <= mention.start < m.end for m in line.of("metric"))),
            f"role:{line.role}": 0.5,
            f"is:{name}": 1.0,
            **{key: max(near * signs[key] for near, signs, _ in nearby) for key in nearby[0][1]},
            **context(ranked[:2], 0.3),
        }
        candidates.append(Candidate(name, mention.spelling, line, features))
    return candidates


def _signs(found: Found) -> dict[str, bool]:
    line, mention = found
    others = [m for m in line.of("criterion") if m.entry is not mention.entry]
    gaps = ((min(mention.end, m.end), max(mention.start, m.start)) for m in others)
    return {
        "is noun": bool(_QUALITY_NOUN.search(mention.spelling)),
        "listed": bool(others),
        "coordinated": any(_JOINT.fullmatch(line.text, *gap) for gap in gaps),
        "defined": bool(_DEFINED.match(line.text, mention.end)),
        "capital": mention.spelling[0].isupper() and not mention.is_cue,
        "announced": "criteria" in line.cues,
        "asked": "ask" in line.cues or "assess" in line.cues,
        "asked for": bool(_ASKED_FOR.search(line.text[: mention.start][-45:])),
    }
