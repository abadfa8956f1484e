"""Whether a task is one that the paper works on."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable

from extraction.evidence.scan import Line
from extraction.evidence.usage import Found
from extraction.readers.builtin.signals import Signals
from extraction.readers.builtin.terms.candidate import Candidate
from extraction.readers.builtin.weights import logit
from extraction.terms.vocabulary import vocabulary

_SUGGESTED = 0.15


def task_candidates(signals: Signals, datasets: dict[str, float]) -> list[Candidate]:
    """``datasets`` gives the probability that the paper uses each one, by name."""
    scan, tasks = signals.scan, vocabulary("task").entries
    opening = {line.number for line in scan.opening}
    title = scan.opening[0].number if scan.opening else -1
    groups = _grouped((f for f in scan.mentions("task") if f[0].role != "related"), _entry_name)
    data = _grouped(
        (f for f in scan.mentions("dataset") if f[0].role != "related"),
        lambda found: tasks[found[1].entry.group].broader or found[1].entry.group,
    )
    suggested = {n: p for n, p in signals.wording.items() if n in tasks and p >= _SUGGESTED}
    names = [name for name in {**groups, **data, **suggested} if tasks[name].group == "generation"]
    specific = {n: len(groups[n]) + len(data[n]) for n in names if n != "Text Generation"}
    most = max([1, *specific.values()])
    opened = {n for n in specific if any(line.number in opening for line, _ in groups[n])}
    candidates, generation = [], signals.topics["generation"]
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
            "topic": max((generation[x.number] for x, _ in found + data[name]), default=0),
            "listed": max((signals.topics["datasets"][x.number] for x, _ in found), default=0),
            "used": 2 * max((datasets.get(m.entry.name, 0) for _, m in data[name]), default=0),
            "wording": logit(signals.wording[name]) / 2 + 1 if name in signals.wording else 0,
            "has wording": float(name in signals.wording),
            "rivals": float(bool(opened - {name})),
        }
        features = shared | {f"{name}:{key}": 0.5 * value for key, value in shared.items()}
        places = [
            *((1 + generation[line.number], line) for line, _ in named),
            *((0.5 + generation[line.number], line) for line, _ in found),
            *((generation[line.number], line) for line, _ in data[name]),
            *((generation[line.number] - 1, line) for line in scan.opening or scan.lines),
        ]
        _, line = max(places, key=lambda place: place[0] + _own_work(place[1], opening))
        candidates.append(Candidate(name, name, line, features))
    return candidates


def _own_work(line: Line, opening: set[int]) -> float:
    """A quote should show that the authors work on the task, and not only name it."""
    return 0.25 * ("we" in line.cues or line.kind == "title") + 0.15 * (line.number in opening)


def _grouped(found: Iterable[Found], name: Callable[[Found], str]) -> dict[str, list[Found]]:
    groups = defaultdict(list)
    for item in found:
        groups[name(item)].append(item)
    return groups


def _entry_name(found: Found) -> str:
    return found[1].entry.broader or found[1].entry.name


def _log_count(flags: Iterable[object]) -> float:
    return math.log1p(sum(map(bool, flags)))
