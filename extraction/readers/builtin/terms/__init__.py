"""The terms that a paper names, each with features that tell whether the paper uses it."""

from collections.abc import Callable

from extraction.readers.builtin.signals import HUMAN, JUDGE, Signals
from extraction.readers.builtin.terms.candidate import Candidate
from extraction.readers.builtin.terms.criteria import criterion_candidates
from extraction.readers.builtin.terms.judges import judge_model_candidates
from extraction.readers.builtin.terms.metrics import metric_candidates
from extraction.readers.builtin.terms.tasks import task_candidates
from extraction.readers.builtin.weights import Weights

CANDIDATES: dict[str, Callable[[Signals], list[Candidate]]] = {
    "tasks": task_candidates,
    "metrics": metric_candidates,
    "judge_models": judge_model_candidates,
    "judge_criteria": lambda signals: criterion_candidates(signals, JUDGE),
    "human_criteria": lambda signals: criterion_candidates(signals, HUMAN),
}


def ranked_terms(signals: Signals, weights: Weights, field: str) -> list[tuple[float, Candidate]]:
    """Each candidate with the probability that the paper uses it, likeliest first."""
    classifier = weights[f"term:{field}"]
    scored = [(classifier.probability(c.features), c) for c in CANDIDATES[field](signals)]
    return sorted(scored, key=lambda pair: (-pair[0], pair[1].name))
