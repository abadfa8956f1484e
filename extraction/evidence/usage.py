"""How plainly a sentence says that this paper uses what it names."""

from extraction.evidence.mentions import Mention
from extraction.evidence.scan import Line

Found = tuple[Line, Mention]

_CUES = {"we": 1.2, "use": 1.0, "metric": 0.5, "negation": -1.0, "future": -0.7, "others": -0.8}
_ROLES = {"experiment": 1.0, "related": -3.0, "closing": -1.0, "introduction": -0.3}
_KINDS = {"caption": 1.0, "table": 0.3, "heading": -0.5}


def use_score(line: Line) -> float:
    """About 3 for "We use ..." among the experiments, and below 0 for background."""
    cues = sum(weight for cue, weight in _CUES.items() if cue in line.cues)
    return cues + _ROLES.get(line.role, 0.0) + _KINDS.get(line.kind, 0.0)
