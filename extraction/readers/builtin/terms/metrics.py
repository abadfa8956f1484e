"""Whether a metric is used, or only named."""

import math
import re

from extraction.evidence.scan import Line, Scan
from extraction.evidence.usage import Found, use_score
from extraction.readers.builtin.signals import Signals
from extraction.readers.builtin.terms.candidate import (
    Candidate,
    context,
    entry_name,
    grouped,
    log_count,
)

_WE_REPORT = re.compile(
    r"(?i)\bwe (?:\w+ ){0,2}(?:report|evaluate|measure|compute|calculate|use|adopt|employ)"
    r"|metrics?,? (?:are|is|include|including|we)|(?:measured|evaluated) (?:by|with|using)"
)
_EXAMPLE = re.compile(r"(?i)such as|\blike\b|e\.g\.|based on|similar to|unlike|than")
_REJECTED = re.compile(
    r"(?i)(?:\bwe (?:\w+ ){0,2}(?:not|never|don.t) (?:\w+ )?(?:use|report|compute|include|adopt)"
    r"|\bwe (?:omit|avoid|exclude)|instead of(?: using)?|rather than(?: using)?)"
    r" (?:the )?(?:[\w-]+(?:, | n?or |, n?or | and ))*$"
)
_SCORE_NEARBY = re.compile(r"\d\.\d|\d ?%")


def metric_candidates(signals: Signals) -> list[Candidate]:
    named = signals.scan.mentions("metric")
    groups = grouped((item for item in named if not _is_rejected(item)), entry_name)
    own = [item for found in groups.values() for item in found if item[1].entry.group != "general"]
    answers = sum("Answering" in m.entry.name for _, m in signals.scan.mentions("task"))
    strongest = max(groups, key=lambda name: len(groups[name]), default="")
    candidates = []
    for name, found in groups.items():
        found.sort(key=lambda item: -use_score(item[0]))
        line, mention = found[0]
        lines = [item[0] for item in found]
        shared = {
            "bias": 1.0,
            "count": math.log(len(found)),
            "share": len(found) / len(named),
            "best": use_score(line) / 3,
            "listed": min(max(len({m.entry.name for m in x.of("metric")}) for x in lines), 4) / 2,
            "results": log_count(x.kind in ("table", "caption") for x in lines),
            "scores": log_count(_SCORE_NEARBY.search(x.text) for x in lines),
            "capitals": log_count(m.spelling[0].isupper() for _, m in found),
            "background": float(
                all(x.role in ("related", "introduction", "closing") for x in lines)
            ),
            "experiment": log_count(x.role == "experiment" for x in lines),
            **{
                f"cue:{cue}": sum(cue in x.cues for x in lines) / len(lines)
                for cue in ("negation", "training", "others", "output", "metric", "people", "we")
            },
            "announced": max(_announcement(signals.scan, x) for x in lines[:8]),
            "plain": float(any(_is_plain_use(item) for item in found[:4])),
            "plain in a list": float(
                any(_is_plain_use(item) and len(item[0].of("metric")) > 1 for item in found[:4])
            ),
            "only example": float(all(_EXAMPLE.search(x.text, 0, m.start) for x, m in found)),
            "with strongest": float(
                any(m.entry.name == strongest for x in lines for m in x.mentions)
            ),
            "rival share": len(found) / len(groups[strongest]),
            "with own": float(
                any(m.entry.group != "general" for x in lines for m in x.of("metric"))
            ),
            "own in paper": math.log1p(len(own)) / 2,
            "answers": math.log1p(answers) / 2,
        }
        group = "general" if mention.entry.group == "general" and name != "Perplexity" else "own"
        features = {f"{group}:{key}": value for key, value in shared.items()}
        features |= {f"is:{name}": 1.0, **context(found[:6], 0.25)}
        candidates.append(Candidate(name, mention.spelling, line, features))
    return candidates


def _announcement(scan: Scan, line: Line) -> float:
    """How surely the sentence is part of a passage that lists the paper's metrics."""
    heading = scan.document.sections[line.section].title.lower()
    before = [
        x
        for x in scan.lines[max(0, line.number - 5) : line.number + 1]
        if x.section == line.section
    ]
    said = any({"we", "use"} <= x.cues and ("metric" in x.cues or x.of("metric")) for x in before)
    return (line.role != "related") * (said + ("metric" in heading or "automatic" in heading)) / 1.5


def _is_rejected(found: Found) -> bool:
    line, mention = found
    return "negation" in line.cues and bool(_REJECTED.search(line.text, 0, mention.start))


def _is_plain_use(found: Found) -> bool:
    line, mention = found
    doubts = line.cues & {"negation", "future", "others", "training"}
    return (
        line.role != "related"
        and not doubts
        and bool(_WE_REPORT.search(line.text, 0, mention.start))
    )
