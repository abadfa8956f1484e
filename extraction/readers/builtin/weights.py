"""Trained models as plain data. ``python -m training.train`` writes them."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, chain, repeat
from operator import mul
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Features = dict[str, float]
PATH = Path(__file__).with_name("weights.json")
_TOPIC = "topic:"


@dataclass(frozen=True)
class Classifier:
    """A logistic regression over named features."""

    bias: float
    weights: Features

    def total(self, features: Features) -> float:
        """What the features add to the log-odds."""
        few, many = features, self.weights
        if len(many) < len(few):
            few, many = many, few
        return float(sum(map(mul, map(many.get, few, repeat(0.0)), few.values())))

    def probability(self, features: Features) -> float:
        return sigmoid(self.bias + self.total(features))


@dataclass(frozen=True)
class BoostedTrees:
    """Gradient-boosted decision trees. The last four lists have an item for each node.

    A sample goes to the node ``left`` if its feature is at most the threshold, and else to the one
    after that. A leaf has the feature -1, and its threshold is its value.
    """

    bias: float
    names: list[str]
    roots: list[int]
    features: list[int]
    thresholds: list[float]
    left: list[int]

    @cached_property
    def _arrays(self) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.intp]]:
        return np.array(self.features), np.array(self.thresholds), np.array(self.left)

    def probabilities(self, samples: Sequence[Features]) -> list[float]:
        if not samples:
            return []
        features, thresholds, left = self._arrays
        matrix = np.array([list(map(sample.get, self.names, repeat(0.0))) for sample in samples])
        rows = np.arange(len(samples))[:, None]
        nodes = np.tile(self.roots, (len(samples), 1))
        while (is_inner := (tested := features[nodes]) >= 0).any():
            goes_right = matrix[rows, tested] > thresholds[nodes]
            nodes = np.where(is_inner, left[nodes] + goes_right, nodes)
        return list(_sigmoids(self.bias + thresholds[nodes].sum(axis=1)).tolist())


@dataclass(frozen=True)
class Weights:
    """The builtin reader's trained models, by name."""

    linear: dict[str, Classifier]
    trees: dict[str, BoostedTrees]

    @cached_property
    def _topic_matrix(self) -> tuple[list[str], dict[str, int], NDArray[np.float64]]:
        """The topic classifiers as (topics, each word's row, weight matrix).

        Row 0 stands for unknown words, and row 1 holds the biases.
        """
        topics = {name: c for name, c in self.linear.items() if name.startswith(_TOPIC)}
        words = sorted({word for classifier in topics.values() for word in classifier.weights})
        columns = [[0, c.bias, *map(c.weights.get, words, repeat(0))] for c in topics.values()]
        rows = {word: row for row, word in enumerate(words, 2)}
        return [name.removeprefix(_TOPIC) for name in topics], rows, np.array(columns).T.copy()

    def topics(self, bags: Sequence[set[str]]) -> dict[str, list[float]]:
        """By topic, the probability of each bag of words. All topics are scored in one pass."""
        names, rows, matrix = self._topic_matrix
        found = np.fromiter(map(rows.get, chain.from_iterable(bags), repeat(0)), np.intp)
        starts = [0, *accumulate(map(len, bags[:-1]))]
        totals = np.add.reduceat(matrix[found], starts) + matrix[1]
        return dict(zip(names, _sigmoids(totals.round(9)).T.tolist(), strict=True))


@cache
def shipped_weights() -> Weights:
    content = json.loads(PATH.read_text(encoding="utf-8"))
    return Weights(
        {name: Classifier(**fields) for name, fields in content.items() if "weights" in fields},
        {name: BoostedTrees(**fields) for name, fields in content.items() if "roots" in fields},
    )


def _sigmoids(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(1 / (1 + np.exp(-totals.clip(-30, 30))))


def sigmoid(total: float) -> float:
    """The logistic function. Its input is rounded, so that the order of a sum does not matter."""
    return 1 / (1 + math.exp(-max(min(round(total, 9), 30), -30)))


def logit(probability: float) -> float:
    """The log-odds, clipped so that one certain sentence cannot outvote everything else."""
    clipped = min(max(probability, 0.005), 0.995)
    return math.log(clipped / (1 - clipped))
