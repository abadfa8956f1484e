"""Trained weights as plain data. ``python -m training.train`` writes them."""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

Features = dict[str, float]
PATH = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Classifier:
    """A logistic regression over named features."""

    bias: float
    weights: Features

    def probability(self, features: Features) -> float:
        weights = self.weights
        total = sum([weights[name] * value for name, value in features.items() if name in weights])
        return 1 / (1 + math.exp(-max(min(self.bias + total, 30), -30)))


Weights = dict[str, Classifier]


@cache
def shipped_weights() -> Weights:
    content = json.loads(PATH.read_text(encoding="utf-8"))
    return {name: Classifier(**fields) for name, fields in content.items()}


def logit(probability: float) -> float:
    """Clipped, so that one certain sentence cannot outvote everything else."""
    clipped = min(max(probability, 0.005), 0.995)
    return math.log(clipped / (1 - clipped))
