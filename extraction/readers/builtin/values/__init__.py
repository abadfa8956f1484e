"""Reported values of agreement between a judge and people, from prose and table cells."""

from extraction.agreement import ReportedValue
from extraction.readers.builtin.signals import Item
from extraction.readers.builtin.values.cells import JudgedTable, judged_tables
from extraction.readers.builtin.values.context import PLAIN, Context, Value
from extraction.readers.builtin.values.prose import prose_values
from extraction.readers.builtin.weights import Classifier, Features, Weights

FIELD = "judge_agreement"
_POSSIBLE = 0.3
_LIKELY_CELL = 0.45
# A wrong table adds dozens of wrong values, so a cell has to be surer than a sentence.
_KEPT_FROM_TABLE = 0.5
_KEPT_FROM_PROSE = 0.35
# The classifiers lean on the rest of the paper, of which a short one has little.
_LEAST_IF_PLAIN = 0.8


def reported_values(context: Context, weights: Weights) -> list[Item]:
    """The paper's possible values of judge agreement, from its tables and prose.

    Each is given once, though prose often repeats a table's value, or the abstract the body's. A
    number of three digits that a table gives to something else is not the judge's in prose.
    """
    items, in_tables = [], set()
    for table in judged_tables(context):
        if found := _of_table(table, weights):
            items += found
            numbers = (measurement.value for measurement in table.measurements)
            in_tables |= {number for number in numbers if number != round(number, 2)}
    in_tables |= {ReportedValue.model_validate_json(item.value).value for item in items}
    classifier = weights.linear["value:prose"]
    scored = [(_probability(classifier, value.features), value) for value in prose_values(context)]
    sentence_of: dict[float, int] = {}
    for probability, value in sorted(scored, key=lambda pair: -pair[0]):
        number, sentence = value.reported.value, value.lines[0].number
        is_new = number not in in_tables and sentence_of.setdefault(number, sentence) == sentence
        item = _item(probability, value)
        if (
            probability >= _POSSIBLE
            and is_new
            and all(item.value != other.value for other in items)
        ):
            items.append(item)
    return items


def likely_values(values: list[Item], given: float) -> list[Item]:
    """The values to record, ``given`` the probability that a judge is compared with people."""
    return [
        item
        for item in values
        if given * (item.probability or 0) >= (_KEPT_FROM_TABLE if item.cell else _KEPT_FROM_PROSE)
    ]


def _of_table(table: JudgedTable, weights: Weights) -> list[Item]:
    of_table = _probability(weights.linear["value:table"], table.features)
    if of_table < _POSSIBLE:
        return []
    scored = [(_probability(weights.linear["value:cell"], v.features), v) for v in table.values]
    return [
        _item(min(of_table, own) if value.features[PLAIN] else of_table * own, value)
        for own, value in scored
        if own >= _LIKELY_CELL
    ]


def _probability(classifier: Classifier, features: Features) -> float:
    return max(classifier.probability(features), _LEAST_IF_PLAIN if features[PLAIN] else 0)


def _item(probability: float, value: Value) -> Item:
    return Item(FIELD, value.reported.encode(), value.lines, value.cell, probability)
