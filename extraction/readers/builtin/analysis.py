"""One paper under one set of weights: its terms and values, each ranked when first needed."""

from functools import cached_property

from extraction.documents import Document
from extraction.evidence.scan import scan
from extraction.readers.builtin.candidates import Candidate, Candidates, task_candidates
from extraction.readers.builtin.occurrences import Occurrences
from extraction.readers.builtin.signals import COMPARISON, HUMAN, JUDGE, Item, Signals, first_stage
from extraction.readers.builtin.values import reported_values
from extraction.readers.builtin.values.context import Context
from extraction.readers.builtin.weights import Weights, shipped_weights
from extraction.schema import DETAILS
from extraction.terms import identity

# F1 is highest where a term is kept from a probability of a little over half that F1.
_LIKELY = 0.36
# Papers name many models and qualities in passing, so those two fields favour precision.
_LIKELY_OF = {"tasks": 0.3, "models": 0.55, "human_criteria": 0.47}
_LIKELY_IF_PLAIN = 0.12
_SURE = 0.8
# In sentences.
SHORT_PAPER = 60
_POSSIBLE = 0.1


class Analysis:
    """One paper's candidate terms, tasks and values, scored under one set of weights."""

    def __init__(self, signals: Signals, weights: Weights) -> None:
        self.signals, self.weights = signals, weights
        self.occurrences = Occurrences(signals)
        self.candidates = Candidates(self.occurrences, weights)
        self._ranked: dict[str, list[tuple[float, Candidate]]] = {}

    def ranked(self, field: str) -> list[tuple[float, Candidate]]:
        """Each candidate with the probability that the paper uses it, likeliest first."""
        if field not in self._ranked:
            model = term_model(field)
            if field == "tasks":
                found = self.task_candidates()
                scores = [self.weights.linear[model].probability(c.features) for c in found]
            else:
                found = self.candidates.of(field)
                scores = self.weights.trees[model].probabilities([c.features for c in found])
            pairs = zip(scores, found, strict=True)
            self._ranked[field] = sorted(pairs, key=lambda pair: (-pair[0], pair[1].name))
        return self._ranked[field]

    def task_candidates(self) -> list[Candidate]:
        return task_candidates(self.signals, {c.name: p for p, c in self.ranked("datasets")})

    def terms(self, field: str, given: float = 1.0, best_above: float = 1.0) -> list[Item]:
        """The likely terms, ``given`` the probability of a yes to the field's question.

        The likeliest is kept in any case if it passes ``best_above``.
        """
        kept: dict[str, tuple[float, Candidate]] = {}
        # A short paper says each thing once, so its doubt about the question is not the term's.
        given = 1.0 if len(self.signals.scan.lines) <= SHORT_PAPER else given
        for rank, (probability, found) in enumerate(self.ranked(field)):
            is_likely = given * probability >= _least(field, found) or (
                not rank and probability >= best_above
            )
            if is_likely and not any(found.overlaps(other) for _, other in kept.values()):
                kept.setdefault(identity(DETAILS[field].kind, found.spelling), (probability, found))
        return [Item(field, c.spelling, (c.line,), probability=p) for p, c in kept.values()]

    @cached_property
    def context(self) -> Context:
        def spellings(*fields: str) -> list[str]:
            return [item.value for field in fields for item in self.terms(field)]

        criteria = spellings("judge_criteria", "human_criteria")
        return Context(self.signals, spellings("judge_models"), criteria, spellings("datasets"))

    @cached_property
    def values(self) -> list[Item]:
        tops = [self.signals.top(question) for question in (JUDGE, HUMAN, COMPARISON)]
        is_possible = tops[0] >= _POSSIBLE and max(tops[1:]) >= _POSSIBLE
        return reported_values(self.context, self.weights) if is_possible else []


def _least(field: str, found: Candidate) -> float:
    """The minimum probability at which a term is kept.

    It is low for a metric that "we use to measure" something, and for an item of a list of
    definitions that has a sure criterion in it.
    """
    features = found.features
    is_listed = (
        field.endswith("_criteria") and features["list item"] and features["around"] >= _SURE
    )
    if is_listed or features.get("said to measure"):
        return _LIKELY_IF_PLAIN
    return _LIKELY_OF.get(field, _LIKELY)


def term_model(field: str) -> str:
    """The name of the model that ranks a field's terms.

    Criteria are named alike for a judge and for people, so one model ranks both.
    """
    return "term:criteria" if field.endswith("_criteria") else f"term:{field}"


def analyse(document: Document, weights: Weights | None = None) -> Analysis:
    weights = weights or shipped_weights()
    return Analysis(first_stage(scan(document)).signals(weights), weights)
