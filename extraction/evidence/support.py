"""Whether a quote shows a value, or the value is only inferred from it."""

import math
import re
from itertools import accumulate

from extraction.agreement import ReportedValue
from extraction.evidence.mentions import KINDS, mentions_in
from extraction.evidence.numbers import COUNT, count_of
from extraction.schema import DETAILS, Detail, StatedPair
from extraction.terms import identity
from extraction.terms.spelling import words

_DECIMAL = re.compile(r"\d*\.?\d+")
_STEM = 5


def shows(detail: Detail, value: str, quote: str) -> bool:
    """A choice, such as "crowd", has no wording of its own, so any quote may show it."""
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
    """Whatever their endings, or the spaces between them."""
    own, quoted = words(value), words(quote)
    stems = {word[:_STEM] for word in quoted}
    runs = {
        joined
        for start in range(len(quoted))
        for joined in accumulate(quoted[start : start + len(own) + 2])
    }
    return "".join(own) in runs or all(word[:_STEM] in stems for word in own)
