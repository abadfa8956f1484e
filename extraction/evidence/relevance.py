"""Rules that say which sentences are relevant to a question, without a trained classifier."""

import math
from collections import Counter

from extraction.evidence.mentions import Mention
from extraction.evidence.scan import Line, Scan
from extraction.schema import Question
from extraction.terms.vocabulary import words

# Benchmarks and metrics that are scored by prompting a language model.
JUDGED_BY_LLM = frozenset(
    {"G-Eval", "GPTScore", "GEMBA", "AlpacaEval", "MT-Bench", "Arena-Hard", "Vicuna Bench"}
    | {"LLaVA-Bench", "MM-Vet", "FActScore", "InstructScore"}
)

Found = tuple[Line, Mention]

_CUES = {"we": 1.2, "use": 1.0, "metric": 0.5, "negation": -1.0, "future": -0.7, "others": -0.8}
_ROLES = {"experiment": 1.0, "related": -3.0, "closing": -1.0, "introduction": -0.3}
_KINDS = {"caption": 1.0, "table": 0.3, "heading": -0.5}

_STEM = 6
_KEYWORD_WEIGHT = 3.0
_BACKGROUND_WEIGHT = 0.5


def may_show_human_evaluation(line: Line) -> bool:
    cues = line.cues
    if "raters" in cues or ("people" in cues and ("assess" in cues or "ask" in cues)):
        return True
    return line.role == "human" and line.kind != "table"


def may_show_judge(line: Line) -> bool:
    cues = line.cues
    if "llm" in cues and "assess" in cues:
        return True
    if "judge" in cues and "people" not in cues:
        return True
    if line.role == "judge" and line.kind != "table":
        return True
    return any(mention.entry.name in JUDGED_BY_LLM for mention in line.mentions)


def may_show_comparison(line: Line) -> bool:
    cues = line.cues
    if "people" not in cues and "compare" not in cues:
        return False
    machine = bool(cues & {"llm", "judge", "metric"})
    return ("compare" in cues and ("people" in cues or "llm" in cues)) or (
        machine and {"people", "assess"} <= cues
    )


def use_score(line: Line) -> float:
    """A score of how strongly the line says that the paper uses something.

    About 3 for "We use ..." among the experiments, and below 0 for background.
    """
    cues = sum(weight for cue, weight in _CUES.items() if cue in line.cues)
    return cues + _ROLES.get(line.role, 0.0) + _KINDS.get(line.kind, 0.0)


def relevant_lines(scan: Scan, question: Question) -> list[Line]:
    """The lines relevant to a question, best first.

    They share words with it, and words that are rare in the paper count most.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # Slow to import.

    def stems(*texts: str) -> list[str]:
        return [
            w[:_STEM].removesuffix("s")
            for t in texts
            for w in words(t)
            if w not in ENGLISH_STOP_WORDS
        ]

    wanted = dict.fromkeys(
        stems(question.text, *(() if question.is_yes_no else question.choices)), 1.0
    )
    wanted |= dict.fromkeys(stems(*question.keywords), _KEYWORD_WEIGHT)
    shared = [sorted(wanted.keys() & stems(line.text)) for line in scan.lines]
    counts = Counter(stem for found in shared for stem in found)
    scores = [
        sum(wanted[stem] * math.log(1 + len(shared) / counts[stem]) for stem in found)
        * (_BACKGROUND_WEIGHT if line.role == "related" else 1)
        for line, found in zip(scan.lines, shared, strict=True)
    ]
    return sorted((x for x in scan.lines if scores[x.number]), key=lambda x: -scores[x.number])
