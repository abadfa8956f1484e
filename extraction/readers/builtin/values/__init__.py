"""Reported values of agreement between a judge and people, from prose and table cells."""

from extraction.readers.builtin.item import Item
from extraction.readers.builtin.values.cells import judged_tables
from extraction.readers.builtin.values.context import Context, Value
from extraction.readers.builtin.values.prose import prose_values
from extraction.readers.builtin.weights import Weights

FIELD = "judge_agreement"
# A wrong table adds dozens of wrong values, so it has to be likelier than a sentence.
_LIKELY_TABLE = 0.5
_LIKELY_CELL = 0.5
_LIKELY_IN_PROSE = 0.4


def reported_values(context: Context, weights: Weights) -> list[Item]:
    """Prose often repeats a table's value, or the abstract the body's. Each is given once.

    A number of three digits that a table gives to something else is not the judge's in prose either.
    """
    items, settled = [], set()
    for table in judged_tables(context):
        of_table = weights.linear["value:table"].probability(table.features)
        for value in table.values if of_table >= _LIKELY_TABLE else ():
            of_cell = weights.linear["value:cell"].probability(value.features)
            if of_cell >= _LIKELY_CELL:
                items.append(_item(of_table * of_cell, value))
            if of_cell >= _LIKELY_CELL or value.reported.value != round(value.reported.value, 2):
                settled.add(value.reported.value)
    classifier = weights.linear["value:prose"]
    scored = [(classifier.probability(value.features), value) for value in prose_values(context)]
    for probability, value in sorted(scored, key=lambda pair: -pair[0]):
        if probability >= _LIKELY_IN_PROSE and value.reported.value not in settled:
            settled.add(value.reported.value)
            items.append(_item(probability, value))
    return items


def _item(probability: float, value: Value) -> Item:
    return Item(FIELD, value.reported.encode(), value.lines, value.cell, probability)
