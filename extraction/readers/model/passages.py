"""Which sentences each call gets: the best evidence within a budget, or the whole paper."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from extraction.documents import Document
from extraction.evidence.relevance import relevant_lines, use_score
from extraction.evidence.scan import Line
from extraction.evidence.scan import scan as scan_of
from extraction.readers.builtin.analysis import Analysis, analyse
from extraction.readers.builtin.details import human_protocol, languages, likeliest_count, passage
from extraction.readers.builtin.signals import COMPARISON, HUMAN, JUDGE, Signals
from extraction.schema import Question, Reading

_GROUPS = (("is_nlg", "uses_metrics", "paper_type"), (JUDGE, HUMAN, COMPARISON))
# In characters.
_BUDGETS = {
    "is_nlg": 1700, "uses_metrics": 1500, "paper_type": 700,
    JUDGE: 1400, HUMAN: 3000, COMPARISON: 900,
}  # fmt: skip
_CUSTOM_BUDGET = 3000
_LINE_OVERHEAD = 8
_WORTH_SHOWING = 0.08
_PLAUSIBLE_TERM = 0.05
_PROMISING = 3.0


class Call(NamedTuple):
    """One call to a model: its questions, and the numbers of the sentences that it is shown."""

    questions: tuple[str, ...]
    numbers: list[int]


def evidence_calls(
    document: Document, questions: Sequence[str], draft: Reading | None
) -> list[Call]:
    """The calls, at most two, that show a model the best evidence for the questions.

    A verifier also sees every sentence that the draft cites.
    """
    analysis = analyse(document)
    calls = []
    for group in _GROUPS:
        if asked := tuple(question for question in group if question in questions):
            numbers = {n for q in asked for n in _within(_BUDGETS[q], _ranked(analysis, q))}
            numbers |= _cited(document, draft, asked)
            calls.append(Call(asked, sorted(numbers) or [0]))
    return calls


def custom_call(document: Document, question: Question, draft: Reading | None) -> Call:
    numbers = {*_within(_CUSTOM_BUDGET, relevant_lines(scan_of(document), question))}
    return Call((question.name,), sorted(numbers | _cited(document, draft, [question.name])) or [0])


def best_sentences(document: Document, question: Question) -> list[int]:
    """The numbers of the sentences that come closest to answering the question, best first."""
    if question.name in _BUDGETS:
        analysis = analyse(document)
        is_scored = question.name in analysis.signals.sentences
        lines = (
            analysis.signals.best(question.name) if is_scored else _ranked(analysis, question.name)
        )
    else:
        lines = []
    found = [*lines, *relevant_lines(scan_of(document), question)]
    return list(dict.fromkeys(line.number for line in found if line.kind != "heading"))


def full_calls(document: Document, questions: Sequence[str], characters: int) -> list[Call]:
    """The calls that show a model the whole paper, in parts of at most ``characters``."""
    calls, used = [Call(tuple(questions), [])], 0
    for number, sentence in enumerate(document.sentences):
        size = sentence.end - sentence.start + _LINE_OVERHEAD
        if used and used + size > characters:
            calls.append(Call(tuple(questions), []))
            used = 0
        calls[-1].numbers.append(number)
        used += size
    return calls


def _within(budget: int, lines: Iterable[Line]) -> Iterator[int]:
    for line in {line.number: line for line in lines}.values():
        if len(line.text) + _LINE_OVERHEAD <= budget:
            budget -= len(line.text) + _LINE_OVERHEAD
            yield line.number


def _ranked(analysis: Analysis, question: str) -> list[Line]:
    signals, scan = analysis.signals, analysis.signals.scan
    if question == "paper_type":
        return scan.opening[:1] + sorted(scan.opening[1:], key=lambda x: "we" not in x.cues)[:2]
    if question == "is_nlg":
        setup = _in_turn(
            *(_naming(analysis, field, 0.15) for field in ("tasks", "datasets", "models")),
            [line for item in languages(scan, [], []) for line in item.lines],
        )
        return _ranked(analysis, "paper_type") + setup
    if question == "uses_metrics":
        said = [line for line in scan.lines if {"metric", "we", "use"} <= line.cues]
        return _naming(analysis, "metrics") + sorted(said, key=use_score, reverse=True)[:1]
    best = signals.best(question)
    best = best[:1] + [x for x in best[1:] if signals.own(question, x) >= _WORTH_SHOWING]
    if question == COMPARISON:
        if min(max(signals.sentences[q].values(), default=0) for q in (JUDGE, HUMAN)) < 0.2:
            return []
        return best[:2] + [x for item in analysis.values for x in item.lines] + best[2:4]
    if question == JUDGE:
        return (
            best[:2]
            + _naming(analysis, "judge_models", 0.2)
            + _naming(analysis, "judge_criteria", 0.15)
            + best[2:4]
        )
    details = [
        *likeliest_count(signals, analysis.weights, "human_evaluators"),
        *likeliest_count(signals, analysis.weights, "human_items"),
        *human_protocol(signals, passage(signals, HUMAN)),
    ]
    described = [line for item in details for line in item.lines]
    criteria = _naming(analysis, "human_criteria")
    shown = {m.entry.name for line in best[:2] + criteria for m in line.of("criterion")}
    return best[:2] + criteria + described + list(_other_criteria(signals, shown)) + best[2:5]


def _other_criteria(signals: Signals, shown: set[str]) -> Iterator[Line]:
    """Where people may be assessing, the sentences that name criteria which are not shown yet."""
    if max(signals.sentences[HUMAN].values(), default=0) < _WORTH_SHOWING:
        return

    def promise(line: Line) -> float:
        cues = len(line.cues & {"people", "assess", "criteria"})
        return 4 * signals.near(HUMAN, line) + cues + min(len(line.of("criterion")), 3)

    lines = {line.number: line for line, _ in signals.scan.mentions("criterion")}.values()
    for line in sorted(lines, key=promise, reverse=True):
        names = {mention.entry.name for mention in line.of("criterion")}
        if promise(line) >= _PROMISING and line.role != "related" and not names <= shown:
            shown |= names
            yield line


def _naming(analysis: Analysis, field: str, least: float = _PLAUSIBLE_TERM) -> list[Line]:
    """A sentence for each plausible term, likeliest first, unless an earlier one names it too."""
    lines: list[Line] = []
    for probability, candidate in analysis.ranked(field):
        if probability >= least and not any(candidate.spelling in x.text for x in lines):
            lines.append(candidate.line)
    return lines


def _in_turn(*lists: list[Line]) -> list[Line]:
    return [line for line in chain.from_iterable(zip_longest(*lists)) if line]


def _cited(document: Document, draft: Reading | None, questions: Sequence[str]) -> set[int]:
    answers = [draft.answer(question) for question in questions] if draft else []
    quoted = [a.evidence for a in answers] + [term.evidence for a in answers for term in a.terms]
    starts = {passages[0].start for passages in quoted if passages}
    return {n for n, sentence in enumerate(document.sentences) if sentence.start in starts}
