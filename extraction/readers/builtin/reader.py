"""Putting the classifiers' and the rules' findings together as a reading."""

import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from extraction.documents import Document
from extraction.evidence.scan import Line, scan
from extraction.evidence.usage import use_score
from extraction.readers.builtin import experiments, protocol
from extraction.readers.builtin.comparison import reported_values
from extraction.readers.builtin.experiments import Item
from extraction.readers.builtin.questions import QUESTION_FEATURES
from extraction.readers.builtin.signals import COMPARISON, HUMAN, JUDGE, Signals, first_stage
from extraction.readers.builtin.terms import ranked_terms
from extraction.readers.builtin.weights import PATH, Weights, shipped_weights
from extraction.readers.merging import harmonise
from extraction.readers.signature import digest, digest_files, vocabulary_digest
from extraction.schema import NO, YES, Answer, Reading, Term
from extraction.terms.vocabulary import vocabulary

# At even odds, far more terms are missed than added.
TERM_THRESHOLD = 0.36
# A wrong no to generation costs every other answer, and an evaluation that one unusual sentence
# reveals is undercounted at even odds.
_THRESHOLDS = {"is_nlg": 0.35, JUDGE: 0.4, HUMAN: 0.45}
_QUOTES = 2


class BuiltinReader:
    name = "builtin"

    @cached_property
    def _stamp(self) -> str:
        code = [
            *Path(__file__).parent.rglob("*.py"),
            Path(__file__).with_name("phrasing.toml"),
            *Path(__file__).parents[2].glob("evidence/*.py"),
            Path(__file__).parents[2] / "documents" / "table.py",
        ]
        return digest(self.name, digest_files([PATH, *code]), vocabulary_digest())

    def signature(self, text_hash: str) -> str:
        return digest(self._stamp, text_hash)

    def read(self, document: Document) -> Reading:
        started = time.perf_counter()
        answers = answer_all(signals_of(document), shipped_weights())
        return Reading(
            reader=self.name,
            kind="builtin",
            signature=self.signature(document.hash),
            text_hash=document.hash,
            answers=answers,
            seconds=time.perf_counter() - started,
        )


def signals_of(document: Document) -> Signals:
    return first_stage(scan(document)).signals(shipped_weights())


def answer_all(signals: Signals, weights: Weights) -> tuple[Answer, ...]:
    return _Answering(signals, weights).answers()


def _confidence(probability: float) -> float:
    """The labels are too noisy to bear out more than 99%."""
    return round(min(probability, 0.99), 3)


class _Answering:
    def __init__(self, signals: Signals, weights: Weights) -> None:
        self._signals, self._weights, self._scan = signals, weights, signals.scan
        self._odds = {
            name: weights[f"question:{name}"].probability(features(signals))
            for name, features in QUESTION_FEATURES.items()
        }

    def answers(self) -> tuple[Answer, ...]:
        """Each question's classifier is trained given a yes to the ones that it depends on."""
        generation = self._generation()
        given = self._odds["is_nlg"]
        metrics = self._metrics(generation, given)
        judge = self._evaluation(JUDGE, generation.value == YES, given)
        human = self._evaluation(HUMAN, generation.value == YES, given)
        both = given * self._odds[JUDGE] * self._odds[HUMAN]
        comparison = self._comparison(judge, human, both)
        return harmonise([generation, metrics, judge, human, comparison, self._type()])

    def _is_likely(self, question: str) -> bool:
        return self._odds[question] >= _THRESHOLDS.get(question, 0.5)

    def _answer(
        self, question: str, lines: list[Line], items: Iterable[Item], given: float = 1.0
    ) -> Answer:
        """A yes if there is a sentence to show for it, else a no."""
        probability = given * self._odds[question]
        if not lines:
            return Answer(question=question, value=NO, confidence=_confidence(1 - probability))
        quote = self._scan.document.evidence
        return Answer(
            question=question,
            value=YES,
            confidence=_confidence(probability),
            evidence=tuple(quote(line.number) for line in lines),
            terms=tuple(map(self._term, items)),
        )

    def _term(self, item: Item) -> Term:
        document = self._scan.document
        cells = [document.cell_evidence(item.cell)] if item.cell else []
        sentences = [document.evidence(line.number) for line in item.lines]
        return Term(field=item.field, value=item.value, evidence=(*cells, *sentences))

    def _terms(self, field: str, best_above: float = TERM_THRESHOLD) -> list[Item]:
        """The best term if it passes ``best_above``, and with it the other likely ones."""
        ranked = ranked_terms(self._signals, self._weights, field)
        if not ranked or ranked[0][0] < best_above:
            return []
        kept = ranked[:1] + [pair for pair in ranked[1:] if pair[0] >= TERM_THRESHOLD]
        return [Item(field, candidate.spelling, (candidate.line,)) for _, candidate in kept]

    def _generation(self) -> Answer:
        if not self._is_likely("is_nlg"):
            return self._answer("is_nlg", [], [])
        tasks = self._terms("tasks", best_above=0.15)
        entries = vocabulary("task").entries
        outputs = {entries[task.value].output or "Text": task.lines for task in reversed(tasks)}
        is_translation = any("Translation" in task.value for task in tasks[:1])
        items = [
            *tasks,
            *experiments.datasets(self._scan),
            *experiments.languages(self._scan, is_translation),
            *experiments.models(self._signals),
            *(Item("outputs", output, lines) for output, lines in outputs.items()),
        ]
        speaking = [x for x in self._scan.lines if "output" in x.cues and x.role != "related"]
        lines = list(tasks[0].lines) if tasks else speaking[:1]
        return self._answer("is_nlg", lines, items)

    def _metrics(self, generation: Answer, given: float) -> Answer:
        if generation.value != YES:
            return self._answer("uses_metrics", [], [], given)
        likely = self._is_likely("uses_metrics")
        metrics = self._terms("metrics", best_above=0.15 if likely else 0.7)
        lines = [line for item in metrics for line in item.lines]
        if not lines and likely:
            lines = [x for x in self._scan.lines if {"metric", "we", "use"} <= x.cues]
        best = sorted(lines, key=use_score, reverse=True)[:1]
        return self._answer("uses_metrics", best, metrics, given)

    def _shown_by(self, question: str) -> list[Line]:
        """The best sentences, if the answer is yes. A heading proves less than prose."""
        if not self._is_likely(question):
            return []
        best = self._signals.best(question)
        prose = [line for line in best[:6] if line.kind in ("prose", "caption")] or best
        return prose[:1] + [x for x in prose[1:_QUOTES] if self._signals.own(question, x) > 0.5]

    def _evaluation(self, question: str, is_generation: bool, given: float) -> Answer:
        lines = self._shown_by(question) if is_generation else []
        items: list[Item] = []
        if lines:
            passage = protocol.passage(self._signals, question)
            if question == JUDGE:
                items += self._terms("judge_models", best_above=0.2) + self._terms("judge_criteria")
                items += protocol.methods("judge_methods", passage) + protocol.judge_prompt(passage)
            else:
                items += self._terms("human_criteria") + protocol.methods("human_methods", passage)
                items += protocol.human_protocol(self._signals, passage)
        return self._answer(question, lines, items, given)

    def _comparison(self, judge: Answer, human: Answer, given: float) -> Answer:
        if judge.value != YES or human.value != YES:
            return self._answer(COMPARISON, [], [], given)
        values = list(reported_values(self._signals))
        lines = self._shown_by(COMPARISON) or [item.lines[-1] for item in values[:1]]
        sure = [x for x in self._signals.best(COMPARISON) if self._signals.own(COMPARISON, x) > 0.2]
        around = [
            x for x in self._scan.lines if any(abs(x.number - s.number) < 3 for s in sure[:3])
        ]
        items = values + protocol.sample_size("validation_items", around)
        return self._answer(COMPARISON, lines, items, given)

    def _type(self) -> Answer:
        survey, meta = self._odds["survey"], self._odds["meta-evaluation"]
        odds = {"survey": survey, "meta-evaluation": (1 - survey) * meta}
        odds["system"] = 1 - sum(odds.values())
        kind = max(odds, key=odds.__getitem__)
        opening = self._scan.opening or self._scan.lines
        line = next((x for x in opening if "we" in x.cues), opening[0])
        evidence = (self._scan.document.evidence(line.number),)
        return Answer(
            question="paper_type", value=kind, confidence=_confidence(odds[kind]), evidence=evidence
        )
