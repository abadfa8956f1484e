"""Fits the builtin reader's models. Run as ``python -m training.train``.

Every model is fitted once without each fold, and once on all papers. A later stage learns from what
the earlier ones say of papers that they have not seen.
"""

import gc
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from statistics import mean

from extraction.readers.builtin.analysis import Analysis, term_model
from extraction.readers.builtin.details import FIELDS as COUNT_FIELDS
from extraction.readers.builtin.occurrences import SEARCHES
from extraction.readers.builtin.questions import CLASSIFIED, POOLED, WITH_TREES, question_features
from extraction.readers.builtin.signals import (
    CANDIDATES,
    COMPARISON,
    HUMAN,
    JUDGE,
    TOPICS,
    WORDINGS,
    first_stage,
)
from extraction.readers.builtin.weights import PATH, Classifier, Weights
from extraction.terms.vocabulary import is_known
from training import samples
from training.examples import Example, load_examples, written_sentences
from training.fitting import FOLDS, Sample, fit_linear, fit_trees, fold_of

# A task with so many papers gets a classifier of their wording.
_COMMON_TASK = 20
# Abridged copies teach these what a draft or a short paper looks like, which says each thing once.
_ALSO_ABRIDGED = ("is_nlg", "uses_metrics")


class Training:
    """``weights[fold]`` have not seen that fold, and the last have seen all."""

    def __init__(self, examples: list[Example]) -> None:
        self.examples = examples
        self.weights = [Weights({}, {}) for _ in range(FOLDS + 1)]
        self.analyses: list[Analysis] = []

    def run(self) -> "Training":
        self.fit_sentences()
        self.analyse()
        self.fit_mentions()
        self.fit_terms()
        self.fit_details()
        self.fit_values()
        self.fit_questions()
        return self

    def _keep(self, name: str, fitted: list[Classifier]) -> None:
        for weights, classifier in zip(self.weights, fitted, strict=True):
            weights.linear[name] = classifier

    def _linear(self, name: str, found: Iterable[Sample], strength: float, papers: int) -> None:
        self._keep(name, fit_linear(found, strength, papers))

    def _trees(self, name: str, found: Iterable[Sample]) -> None:
        for weights, trees in zip(self.weights, fit_trees(found), strict=True):
            weights.trees[name] = trees

    def _of_all(self, source: Callable[..., Iterable[Sample]], *field: str) -> Iterator[Sample]:
        for example, analysis in zip(self.examples, self.analyses, strict=True):
            yield from source(example, analysis, *field)

    def fit_sentences(self) -> None:
        for question in CANDIDATES:
            found = [sample for e in self.examples for sample in e.sentence_samples(question)]
            self._linear(f"sentence:{question}", found + written_sentences(question), 0.3, 5)
        for wording in WORDINGS:
            question = "is_nlg" if wording == "generation" else wording
            found = [
                Sample(example.paper_id, example.stage.wording, target)
                for example in self.examples
                if (target := example.target(question)) is not None
            ]
            self._keep(f"wording:{wording}", fit_linear(found, 5.0, 8, 0.03, by_rarity=True))
        tasks = Counter(task for e in self.examples for vote in e.tasks[:1] for task in vote)
        for task in (name for name, papers in tasks.items() if papers >= _COMMON_TASK):
            if is_known("task", task):
                found = [
                    Sample(e.paper_id, e.stage.wording, mean(task in vote for vote in e.tasks))
                    for e in self.examples
                    if e.tasks
                ]
                self._keep(f"wording:{task}", fit_linear(found, 5.0, 8, 0.15, by_rarity=True))
        for topic in TOPICS:
            on_topic = (s for e in self.examples for s in samples.topic_samples(e, topic))
            self._linear(f"topic:{topic}", on_topic, 0.06, 12)

    def analyse(self) -> None:
        held_out = [self.weights[fold_of(example.paper_id)] for example in self.examples]
        self.analyses = [
            Analysis(example.stage.signals(weights), weights)
            for example, weights in zip(self.examples, held_out, strict=True)
        ]

    def fit_mentions(self) -> None:
        for field in SEARCHES:
            self._linear(f"mention:{field}", self._of_all(samples.mention_samples, field), 0.3, 3)

    def fit_terms(self) -> None:
        by_model: dict[str, list[Sample]] = defaultdict(list)
        for field in SEARCHES:
            by_model[term_model(field)] += self._of_all(samples.term_samples, field)
        for model, found in by_model.items():
            self._trees(model, found)
        self._linear("term:tasks", self._of_all(samples.task_samples), 0.4, 4)

    def fit_details(self) -> None:
        for field in COUNT_FIELDS:
            self._linear(f"count:{field}", self._of_all(samples.count_samples, field), 0.5, 4)
        self._linear("pair", self._of_all(samples.pair_samples), 0.5, 4)

    def fit_values(self) -> None:
        by_model = defaultdict(list)
        for example, analysis in zip(self.examples, self.analyses, strict=True):
            for model, sample in samples.value_samples(example, analysis):
                by_model[model].append(sample)
        for model, found in by_model.items():
            self._linear(f"value:{model}", found, 0.6 if model == "table" else 0.2, 3)

    def _abridged(self) -> list[tuple[Example, Analysis]]:
        found = []
        for example in self.examples[::3]:
            weights = self.weights[fold_of(example.paper_id)]
            found.append(
                (example, Analysis(first_stage(example.abridged()).signals(weights), weights))
            )
        return found

    def fit_questions(self) -> None:
        abridged = self._abridged()
        for question in CLASSIFIED:
            found = list(self._of_all(_question_samples, question))
            if question in _ALSO_ABRIDGED:
                found += [
                    s for e, analysis in abridged for s in _question_samples(e, analysis, question)
                ]
            self._linear(f"question:{question}", found, 0.4, 8)
            if question in WITH_TREES:
                self._trees(f"question trees:{question}", map(_for_trees, found))


def _for_trees(sample: Sample) -> Sample:
    features = {name: x for name, x in sample.features.items() if not name.startswith(POOLED)}
    return sample._replace(features=features, target=float(sample.target > 0.5))


def _question_samples(example: Example, analysis: Analysis, question: str) -> Iterator[Sample]:
    has_both = example.target(JUDGE) and example.target(HUMAN)
    if (target := example.target(question)) is not None and (question != COMPARISON or has_both):
        yield Sample(example.paper_id, question_features(analysis, question), target)


def write(weights: Weights) -> None:
    lines = [
        f"{json.dumps(name)}: {json.dumps(asdict(model), separators=(',', ':'))}"
        for name, model in (weights.linear | weights.trees).items()
    ]
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    print(f"Wrote {len(lines)} models to {PATH}")


def main() -> None:
    gc.disable()  # Or the collector would walk millions of features again and again.
    write(Training(load_examples()).run().weights[-1])


if __name__ == "__main__":
    main()
