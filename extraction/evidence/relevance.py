"""The sentences that bear on a question for which there is no trained classifier."""

import math
from collections import Counter

from extraction.evidence.scan import Line, Scan
from extraction.schema import Question
from extraction.terms.spelling import words

_STEM = 6
_KEYWORD_WEIGHT, _BACKGROUND_WEIGHT = 3.0, 0.5


def relevant_lines(scan: Scan, question: Question) -> list[Line]:
    """Best first: those that share words with the question which are rare in the paper."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # Slow to import.

    def stems(*texts: str) -> list[str]:
        return [
            w[:_STEM].removesuffix("s")
            for t in texts
            for w in words(t)
            if w not in ENGLISH_STOP_WORDS
        ]

    wanted = dict.fromkeys(stems(question.text, *question.choices * (not question.is_yes_no)), 1.0)
    wanted |= dict.fromkeys(stems(*question.keywords), _KEYWORD_WEIGHT)
    shared = [sorted(wanted.keys() & stems(line.text)) for line in scan.lines]
    counts = Counter(stem for found in shared for stem in found)
    scores = [
        sum(wanted[stem] * math.log(1 + len(shared) / counts[stem]) for stem in found)
        * (_BACKGROUND_WEIGHT if line.role == "related" else 1)
        for line, found in zip(scan.lines, shared, strict=True)
    ]
    return sorted((x for x in scan.lines if scores[x.number]), key=lambda x: -scores[x.number])
