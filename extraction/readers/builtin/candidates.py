"""The terms that a paper names, each with features that tell whether the paper uses it."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from extraction.evidence.scan import Line
from extraction.evidence.usage import Found, use_score
from extraction.readers.builtin.signals import HUMAN, JUDGE, Signals
from extraction.readers.builtin.weights import Features
from extraction.terms import normalise
from extraction.terms.spelling import words
from extraction.terms.vocabulary import vocabulary

_QUALITY_NOUN = re.compile(r"(?i)(?:ness|ity|cy|ce|ion|age|ism|ety|sty|thy|grammar)$")
_DEFINED = re.compile(r" ?(?::|\(|[-–—] |measures|refers|means|evaluates|assesses|indicates)")
_SCORE_NEARBY = re.compile(r"\d\.\d|\d ?%")
_AS_JUDGE = re.compile(
    r"(?i).{0,40}?\b(?:as (?:an? |the |our )?\w* ?(?:judge|evaluator|scorer|grader|annotator)|to (?:\w+ly )?(?:evaluate|judge|score|rate|assess|determine|compare|grade))"
)
_BY_JUDGE = re.compile(
    r"(?i)\b(?:use|using|used|employ\w*|prompt\w*|ask\w*|utiliz\w+|leverag\w+|adopt\w*|by|with|instruct\w*) (?:the )?$"
)


class Candidate(NamedTuple):
    name: str
    spelling: str
    line: Line
    features: Features


def _grouped(found: Iterable[Found], name: Callable[[Found], str]) -> dict[str, list[Found]]:
    groups = defaultdict(list)
    for item in found:
        groups[name(item)].append(item)
    return groups


def _entry_name(found: Found) -> str:
    return found[1].entry.broader or found[1].entry.name


def _log_count(flags: Iterable[object]) -> float:
    return math.log1p(sum(map(bool, flags)))


def _context(found: list[Found], weight: float) -> Features:
    """The words around the mentions."""
    around: set[str] = set()
    for line, mention in found:
        before = words(line.text[max(0, mention.start - 40) : mention.start])[-4:]
        after = words(line.text[mention.end : mention.end + 40])[:3]
        around |= {f"<{w}" for w in before if w.isalpha()} | {f">{w}" for w in after if w.isalpha()}
    return dict.fromkeys(around, weight)


def metric_candidates(signals: Signals) -> list[Candidate]:
    groups = _grouped(signals.scan.mentions("metric"), _entry_name)
    own = [item for found in groups.values() for item in found if item[1].entry.group != "general"]
    answers = sum("Answering" in m.entry.name for _, m in signals.scan.mentions("task"))
    candidates = []
    for name, found in groups.items():
        found.sort(key=lambda item: -use_score(item[0]))
        line, mention = found[0]
        lines = [item[0] for item in found]
        shared = {
            "bias": 1.0,
            "count": math.log(len(found)),
            "share": len(found) / len(signals.scan.mentions("metric")),
            "best": use_score(line) / 3,
            "listed": min(max(len({m.entry.name for m in x.of("metric")}) for x in lines), 4) / 2,
            "results": _log_count(x.kind in ("table", "caption") for x in lines),
            "scores": _log_count(_SCORE_NEARBY.search(x.text) for x in lines),
            "capitals": _log_count(m.spelling[0].isupper() for _, m in found),
            "background": float(
                all(x.role in ("related", "introduction", "closing") for x in lines)
            ),
            "experiment": _log_count(x.role == "experiment" for x in lines),
            **{
                f"cue:{cue}": sum(cue in x.cues for x in lines) / len(lines)
                for cue in ("negation", "training", "others", "output", "metric", "people", "we")
            },
            "with own": float(
                any(m.entry.group != "general" for x in lines for m in x.of("metric"))
            ),
            "own in paper": math.log1p(len(own)) / 2,
            "answers": math.log1p(answers) / 2,
        }
        group = "general" if mention.entry.group == "general" and name != "Perplexity" else "own"
        features = {f"{group}:{key}": value for key, value in shared.items()}
        features |= {f"is:{name}": 1.0, **_context(found[:6], 0.25)}
        candidates.append(Candidate(name, mention.spelling, line, features))
    return candidates


def task_candidates(signals: Signals) -> list[Candidate]:
    scan, tasks = signals.scan, vocabulary("task").entries
    opening = {line.number for line in scan.opening}
    title = scan.opening[0].number if scan.opening else -1
    groups = _grouped((f for f in scan.mentions("task") if f[0].role != "related"), _entry_name)
    data = _grouped(
        (f for f in scan.mentions("dataset") if f[0].role != "related"),
        lambda found: tasks[found[1].entry.group].broader or found[1].entry.group,
    )
    names = [name for name in {**groups, **data} if tasks[name].group == "generation"]
    specific = {n: len(groups[n]) + len(data[n]) for n in names if n != "Text Generation"}
    most = max(specific.values(), default=1)
    opened = {n for n in specific if any(line.number in opening for line, _ in groups[n])}
    candidates = []
    for name in names:
        found, named = groups[name], [item for item in groups[name] if not item[1].is_cue]
        shared = {
            "bias": 1.0,
            "title": float(any(line.number == title for line, _ in found)),
            "opening": _log_count(line.number in opening for line, _ in found),
            "named in opening": _log_count(line.number in opening for line, _ in named),
            "count": math.log1p(len(found)) / 2,
            "named": math.log1p(len(named)) / 2,
            "share": min((len(found) + len(data[name])) / most, 1.0),
            "headings": _log_count(line.kind in ("heading", "caption") for line, _ in found),
            "experiment": _log_count(line.role == "experiment" for line, _ in named) / 2,
            "task": _log_count("task" in x.tokens or "tasks" in x.tokens for x, _ in found) / 2,
            "data": math.log1p(len(data[name])) / 2,
            "data sets": math.log1p(len({m.entry.name for _, m in data[name]})),
            "rivals": float(bool(opened - {name})),
        }
        features = shared | {f"{name}:{key}": 0.5 * value for key, value in shared.items()}
        line, _ = max(
            found + data[name],
            key=lambda f: use_score(f[0]) + 3 * (f[0].number in opening) + 2 * (f in named),
        )
        candidates.append(Candidate(name, name, line, features))
    return candidates


def criterion_candidates(signals: Signals, question: str) -> list[Candidate]:
    other = JUDGE if question == HUMAN else HUMAN
    candidates = []
    for name, everywhere in _grouped(signals.scan.mentions("criterion"), _entry_name).items():
        scored = [
            (signals.near(question, line) * _criterion_salience((line, mention)), (line, mention))
            for line, mention in everywhere
        ]
        scored.sort(key=lambda item: -item[0])
        if scored[0][0] < 0.04:
            continue
        found = [item for _, item in scored]
        line, mention = found[0]
        nouns = [item for item in found if _QUALITY_NOUN.search(item[1].spelling)]
        features = {
            "best": 2 * scored[0][0],
            "total": math.log1p(sum(score for score, _ in scored)),
            "own": max(signals.own(question, x) for x, _ in found),
            "noun": max((signals.near(question, x) for x, _ in nouns), default=0.0),
            "nouns": math.log1p(len(nouns)) / 2,
            "other": signals.own(other, line) - signals.own(question, line),
            "automatic": float(bool(line.of("metric")) and "people" not in line.cues),
            f"role:{line.role}": 0.5,
            f"is:{name}": 1.0,
            **{
                key: max(
                    signals.near(question, x) * _criterion_signs((x, m))[key] for x, m in found
                )
                for key in _criterion_signs(found[0])
            },
            **_context(found[:2], 0.3),
        }
        candidates.append(Candidate(name, mention.spelling, line, features))
    return candidates


def _criterion_signs(found: Found) -> dict[str, bool]:
    line, mention = found
    return {
        "is noun": bool(_QUALITY_NOUN.search(mention.spelling)),
        "listed": len({m.entry.name for m in line.of("criterion")}) > 1,
        "defined": bool(_DEFINED.match(line.text, mention.end)),
        "capital": mention.spelling[0].isupper() and not mention.is_cue,
        "announced": "criteria" in line.cues,
        "asked": "ask" in line.cues or "assess" in line.cues,
    }


def _criterion_salience(found: Found) -> float:
    return (1 + sum(_criterion_signs(found).values())) / 5


def judge_model_candidates(signals: Signals) -> list[Candidate]:
    def fit(found: Found) -> float:
        line, mention = found
        role = bool(_AS_JUDGE.match(line.text, mention.end)) + bool(
            _BY_JUDGE.search(line.text[: mention.start][-25:])
        )
        rivals = len({m.spelling for m in line.of("model")})
        return (
            (signals.own(JUDGE, line) + 0.3 * signals.near(JUDGE, line)) * (1 + role) / rivals**0.5
        )

    models = (found for found in signals.scan.mentions("model") if found[1].entry.group == "llm")
    groups = _grouped(models, lambda found: normalise("model", found[1].spelling))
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
            **_context([(line, mention)], 0.3),
        }
        candidates.append(Candidate(name, mention.spelling, line, features))
    return candidates


CANDIDATES: dict[str, Callable[[Signals], list[Candidate]]] = {
    "tasks": task_candidates,
    "metrics": metric_candidates,
    "judge_models": judge_model_candidates,
    "judge_criteria": lambda signals: criterion_candidates(signals, JUDGE),
    "human_criteria": lambda signals: criterion_candidates(signals, HUMAN),
}
