"""The builtin reader, which puts its classifiers' and rules' findings together as a reading."""

import re
import time
from collections.abc import Iterable, Sequence
from functools import partial

from extraction.consistency import harmonise
from extraction.documents import Document
from extraction.evidence.mentions import shows
from extraction.evidence.scan import Line
from extraction.readers.base import Reader
from extraction.readers.builtin import details
from extraction.readers.builtin.analysis import Analysis, analyse
from extraction.readers.builtin.details import languages, likeliest_count
from extraction.readers.builtin.pairs import stated_pairs
from extraction.readers.builtin.questions import CLASSIFIED, question_probability
from extraction.readers.builtin.signals import COMPARISON, HUMAN, JUDGE, Item
from extraction.readers.builtin.values import likely_values
from extraction.readers.signature import file_parts, questions_part, signature_of
from extraction.schema import (
    DETAILS,
    METHODS,
    NO,
    QUESTIONS,
    YES,
    Answer,
    ReaderKind,
    Reading,
    Term,
)
from extraction.terms.vocabulary import vocabulary

# Of the probability of a yes to a question and to all that it depends on. A wrong no to generation
# costs every other answer, and an evaluation that one unusual sentence reveals is undercounted at
# even odds.
_THRESHOLDS = {"is_nlg": 0.3, "uses_metrics": 0.35, JUDGE: 0.35, HUMAN: 0.4, COMPARISON: 0.3}
_SURVEYS_WITHOUT_EXPERIMENTS = 0.75
_QUOTES = 2
_SURE = 0.8
_OWN_WORK = r"(?i)\b(?:we|this (?:paper|work|study|article))\b.{0,80}?"
# The sentences of an abstract that say what type of paper it is.
_SHOWS_TYPE = {
    "system": re.compile(
        _OWN_WORK + r"\b(?:propos|present|introduc|develop|design|build|train|describ)(?:e?s?)\b"
    ),
    "meta-evaluation": re.compile(
        _OWN_WORK + r"\b(?:metrics?|evaluators?|judges?|(?:human|automatic|meta)[- ]evaluations?)\b"
    ),
    "survey": re.compile(r"(?i)\b(?:surveys?|reviews?|position paper|overview)\b"),
}
_QUESTIONS_PART = questions_part(QUESTIONS.values())


class BuiltinReader(Reader):
    """The reader that needs no server.

    It answers all the standard questions, whichever are asked.
    """

    name = "builtin"
    kind: ReaderKind = "builtin"

    def signature(
        self, text_hash: str, questions: Sequence[str] = (), draft: Reading | None = None
    ) -> str:
        parts = file_parts("rules", "weights", "evidence", "terms")
        return signature_of(self.name, text_hash, questions=_QUESTIONS_PART, **parts)

    def read(
        self, document: Document, questions: Sequence[str] = (), draft: Reading | None = None
    ) -> Reading:
        started = time.perf_counter()
        answers = answer_all(analyse(document))
        return Reading(
            reader=self.name,
            kind=self.kind,
            signature=self.signature(document.hash),
            text_hash=document.hash,
            answers=answers,
            seconds=time.perf_counter() - started,
        )


def answer_all(analysis: Analysis) -> tuple[Answer, ...]:
    return _Answering(analysis).answers()


def _confidence(probability: float) -> float:
    """The probability, rounded and capped at 99%. The labels are too noisy to bear out more."""
    return round(min(probability, 0.99), 3)


def _marked(item: Item) -> Item:
    """The item, marked as inferred unless its sentence names it."""
    return item._replace(inferred=not shows(DETAILS[item.field], item.value, item.lines[0].text))


class _Answering:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._signals, self._scan = (
            analysis,
            analysis.signals,
            analysis.signals.scan,
        )
        self._conditional = {name: question_probability(analysis, name) for name in CLASSIFIED}
        evaluates = self._conditional["is_nlg"] * (
            1 - _SURVEYS_WITHOUT_EXPERIMENTS * self._conditional["survey"]
        )
        self._joint = {name: evaluates * self._conditional[name] for name in METHODS}
        self._joint["is_nlg"] = self._conditional["is_nlg"]
        self._joint[COMPARISON] = (
            self._joint[JUDGE] * self._conditional[HUMAN] * self._conditional[COMPARISON]
        )

    def answers(self) -> tuple[Answer, ...]:
        generation, metrics = self._generation(), self._metrics()
        judge, human = self._evaluation(JUDGE), self._evaluation(HUMAN)
        comparison = self._comparison(judge, human)
        return harmonise([generation, metrics, judge, human, comparison, self._type()])

    def _is_likely(self, question: str) -> bool:
        return self._joint[question] >= _THRESHOLDS[question]

    def _answer(self, question: str, lines: list[Line], items: Iterable[Item]) -> Answer:
        """A yes if there is a sentence to show for it, else a no."""
        probability = self._joint[question]
        if not lines:
            return Answer(question=question, value=NO, confidence=_confidence(1 - probability))
        quote = self._scan.document.evidence
        return Answer(
            question=question,
            value=YES,
            confidence=_confidence(probability),
            evidence=tuple(quote(line.number) for line in lines),
            terms=tuple(self._term(item, probability) for item in items),
        )

    def _term(self, item: Item, given: float) -> Term:
        document = self._scan.document
        cells = [document.cell_evidence(item.cell)] if item.cell else []
        sentences = [document.evidence(line.number) for line in item.lines]
        return Term(
            field=item.field,
            value=item.value,
            evidence=(*cells, *sentences),
            confidence=item.probability and _confidence(given * item.probability),
            inferred=item.inferred,
        )

    def _count(self, field: str) -> list[Item]:
        return likeliest_count(self._signals, self._analysis.weights, field)

    def _generation(self) -> Answer:
        if not self._is_likely("is_nlg"):
            return self._answer("is_nlg", [], [])
        terms = partial(self._analysis.terms, given=self._conditional["is_nlg"])
        entries = vocabulary("task").entries
        tasks, datasets = list(map(_marked, terms("tasks", best_above=0.25))), terms("datasets")
        outputs = {entries[task.value].output or "Text": task.lines for task in reversed(tasks)}
        items = [
            *tasks,
            *datasets,
            *languages(self._scan, tasks, datasets),
            *terms("models"),
            *(Item("outputs", output, lines, inferred=True) for output, lines in outputs.items()),
        ]
        return self._answer("is_nlg", [self._best_on("generation", self._scan.lines)], items)

    def _best_on(self, topic: str, lines: list[Line]) -> Line:
        """The line to quote on a topic, preferring running text to a heading or a table's row."""
        scores = self._signals.topics[topic]
        return max(lines, key=lambda line: (line.kind == "prose", scores[line.number]))

    def _metrics(self) -> Answer:
        if not self._is_likely("uses_metrics"):
            return self._answer("uses_metrics", [], [])
        metrics = self._analysis.terms("metrics", self._joint["uses_metrics"], 0.3)
        lines = [line for item in metrics for line in item.lines] or self._scan.lines
        items = metrics + stated_pairs(self._analysis, metrics)
        return self._answer("uses_metrics", [self._best_on("metrics", lines)], items)

    def _shown_by(self, question: str) -> list[Line]:
        """The best sentences, if the answer is yes. A heading proves less than prose."""
        if not self._is_likely(question):
            return []
        best = self._signals.best(question)
        prose = [line for line in best[:6] if line.kind in ("prose", "caption")] or best
        return prose[:1] + [x for x in prose[1:_QUOTES] if self._signals.own(question, x) > _SURE]

    def _evaluation(self, question: str) -> Answer:
        lines = self._shown_by(question)
        items: list[Item] = []
        if lines:
            passage = details.passage(self._signals, question)
            terms = partial(self._analysis.terms, given=self._joint[question])
            if question == JUDGE:
                items += terms("judge_models", best_above=0.2) + terms("judge_criteria")
                items += details.methods(self._signals, question, passage) + details.judge_prompt(
                    passage
                )
            else:
                items += terms("human_criteria") + details.methods(self._signals, question, passage)
                items += self._count("human_evaluators") + self._count("human_items")
                items += details.human_protocol(self._signals, passage)
            items += details.overall_quality(question, items, lines)
        return self._answer(question, lines, items)

    def _comparison(self, judge: Answer, human: Answer) -> Answer:
        if judge.value != YES or human.value != YES:
            return self._answer(COMPARISON, [], [])
        items = likely_values(self._analysis.values, self._joint[COMPARISON])
        items += self._count("validation_items")
        return self._answer(COMPARISON, self._shown_by(COMPARISON), items)

    def _type(self) -> Answer:
        survey, meta = self._conditional["survey"], self._conditional["meta-evaluation"]
        probabilities = {"survey": survey, "meta-evaluation": (1 - survey) * meta}
        probabilities["system"] = 1 - sum(probabilities.values())
        kind = max(probabilities, key=probabilities.__getitem__)
        opening = self._scan.opening or self._scan.lines
        candidates = (
            *(x for x in opening if _SHOWS_TYPE[kind].search(x.text) and x.kind != "title"),
            *(x for x in opening if _SHOWS_TYPE[kind].search(x.text)),
            *(x for x in opening if "we" in x.cues),
        )
        line = next(iter(candidates), opening[0])
        evidence = (self._scan.document.evidence(line.number),)
        return Answer(
            question="paper_type",
            value=kind,
            confidence=_confidence(probabilities[kind]),
            evidence=evidence,
        )
