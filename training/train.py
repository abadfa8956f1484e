"""Fits the builtin reader's classifiers. Run as ``python -m training.train``."""

import json
import zlib
from collections import Counter
from collections.abc import Iterator

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from extraction.readers.builtin.questions import QUESTION_FEATURES
from extraction.readers.builtin.signals import (
    CANDIDATES,
    COMPARISON,
    HUMAN,
    JUDGE,
    WORDINGS,
    Signals,
)
from extraction.readers.builtin.terms import CANDIDATES as TERM_CANDIDATES
from extraction.readers.builtin.weights import PATH, Classifier, Features, Weights
from training.examples import Example, load_examples, written_sentences

FOLDS = 5
_SMALLEST_WEIGHT = 0.01

# (paper id, features, the share of label sets that say yes)
Sample = tuple[str, Features, float]


def folds(examples: list[Example], salt: str) -> Iterator[tuple[list[Example], list[Example]]]:
    """(training papers, held-out papers), split by a hash of the id."""
    fold_of = [zlib.crc32((salt + e.paper_id).encode()) // 7 % FOLDS for e in examples]
    for fold in range(FOLDS):
        yield (
            [e for e, f in zip(examples, fold_of, strict=True) if f != fold],
            [e for e, f in zip(examples, fold_of, strict=True) if f == fold],
        )


def fit(samples: list[Sample], strength: float, least_papers: int) -> Classifier:
    """A feature must occur in ``least_papers`` papers, so that none is one paper's wording."""
    papers: dict[str, set[str]] = {}
    for paper_id, features, _ in samples:
        papers.setdefault(paper_id, set()).update(features)
    counts = Counter(name for names in papers.values() for name in names)
    vectorizer = DictVectorizer().fit([{n: 1 for n, c in counts.items() if c >= least_papers}])
    matrix = vectorizer.transform([features for _, features, _ in samples])
    shares = np.array([share for _, _, share in samples])
    # A disputed label counts as part of a yes and part of a no.
    yes, no = np.flatnonzero(shares > 0), np.flatnonzero(shares < 1)
    model = LogisticRegression(C=strength, max_iter=1000).fit(
        matrix[np.concatenate([yes, no])],
        [1] * len(yes) + [0] * len(no),
        sample_weight=np.concatenate([shares[yes], 1 - shares[no]]),
    )
    weights = zip(vectorizer.feature_names_, model.coef_[0].tolist(), strict=True)
    kept = {name: round(weight, 3) for name, weight in weights if abs(weight) >= _SMALLEST_WEIGHT}
    return Classifier(round(float(model.intercept_[0]), 3), kept)


def _first_stage(examples: list[Example]) -> Weights:
    weights = {}
    for question in CANDIDATES:
        samples = [
            (example.paper_id, example.stage.sentences[question][number], target)
            for example in examples
            for number, target in example.sentence_targets(question).items()
        ]
        weights[f"sentence:{question}"] = fit(samples + written_sentences(question), 0.3, 5)
    for wording in WORDINGS:
        samples = [
            (example.paper_id, example.stage.wording, target)
            for example in examples
            if (target := example.target("is_nlg" if wording == "generation" else wording))
            is not None
        ]
        weights[f"wording:{wording}"] = fit(samples, 10.0, 8)
    return weights


def _second_stage(papers: list[tuple[Example, Signals]]) -> Weights:
    weights = {}
    for question, features in QUESTION_FEATURES.items():
        samples = [
            (example.paper_id, features(signals), target)
            for example, signals in papers
            if (target := example.target(question)) is not None
            and (question != COMPARISON or (example.target(JUDGE) and example.target(HUMAN)))
        ]
        weights[f"question:{question}"] = fit(samples, 1.0, 8)
    for field, candidates in TERM_CANDIDATES.items():
        samples = [
            (example.paper_id, c.features, sum(c.name in vote for vote in votes) / len(votes))
            for example, signals in papers
            if (votes := example.lists.get(field))
            for c in candidates(signals)
        ]
        weights[f"term:{field}"] = fit(samples, 0.6, 4)
    return weights


def train(examples: list[Example]) -> Weights:
    """The second stage learns from first-stage scores of papers that those had not seen."""
    papers = []
    for training, held_out in folds(examples, "inner"):
        first = _first_stage(training)
        papers += [(example, example.stage.signals(first)) for example in held_out]
    return _first_stage(examples) | _second_stage(papers)


def main() -> None:
    weights = train(load_examples())
    lines = [
        f"{json.dumps(name)}: {json.dumps(vars(classifier), separators=(',', ':'))}"
        for name, classifier in weights.items()
    ]
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    print(f"Wrote {sum(len(c.weights) for c in weights.values()):,} weights to {PATH}")


if __name__ == "__main__":
    main()
