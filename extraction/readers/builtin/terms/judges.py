"""Whether a language model is the one that judges."""

import math
import re

from extraction.evidence.usage import Found
from extraction.readers.builtin.signals import JUDGE, Signals
from extraction.readers.builtin.terms.candidate import (
    Candidate,
    context,
    grouped,
)
from extraction.terms import normalise

_AS_JUDGE = re.compile(
    r"(?i).{0,40}?\b(?:as (?:an? |the |our )?\w* ?(?:judge|evaluator|scorer|grader|annotator)"
    r"|to (?:\w+ly )?(?:evaluate|judge|score|rate|assess|determine|compare|grade))"
)
_BY_JUDGE = re.compile(
    r"(?i)\b(?:use|using|used|employ\w*|prompt\w*|ask\w*|utiliz\w+|leverag\w+|adopt\w*|by|with"
    r"|instruct\w*) (?:the )?$"
)


def judge_model_candidates(signals: Signals) -> list[Candidate]:
    def fit(found: Found) -> float:
        line, mention = found
        if signals.near(JUDGE, line) < 0.01:
            return 0.0
        role = bool(_AS_JUDGE.match(line.text, mention.end)) + bool(
            _BY_JUDGE.search(line.text[: mention.start][-25:])
        )
        rivals = math.sqrt(len({m.spelling for m in line.of("model")}))
        return (signals.own(JUDGE, line) + 0.3 * signals.near(JUDGE, line)) * (1 + role) / rivals

    models = (found for found in signals.scan.mentions("model") if found[1].entry.group == "llm")
    groups = grouped(models, lambda found: normalise("model", found[1].spelling))
    fits = {name: sorted(map(fit, found), reverse=True) for name, found in groups.items()}
    top = max((scores[0] for scores in fits.values()), default=0.0)
    candidates = []
    for name, found in groups.items():
        if fits[name][0] < 0.05:
            continue
        line, mention = max(found, key=fit)
        features = {
            "best": fits[name][0],
            "relative": 2 * fits[name][0] / top,
            "total": math.log1p(sum(fits[name])),
            "mean": sum(fits[name]) / len(found),
            "bare": float(name == mention.entry.name),
            "has variant": float(any(other.startswith(name + "-") for other in groups)),
            f"is:{mention.entry.name}": 0.7,
            **context([(line, mention)], 0.3),
        }
        candidates.append(Candidate(name, mention.spelling, line, features))
    return candidates
