"""What each of the builtin reader's models learns from one labelled paper."""

import math
import zlib
from collections.abc import Iterator

from extraction.evidence.scan import Scan
from extraction.readers.builtin.analysis import Analysis
from extraction.readers.builtin.details import FIELDS as COUNT_QUESTIONS
from extraction.readers.builtin.details import counts
from extraction.readers.builtin.pairs import pairings
from extraction.readers.builtin.signals import COMPARISON, HUMAN, JUDGE
from extraction.readers.builtin.values.cells import find_tables, judged_tables
from extraction.readers.builtin.values.context import Value
from extraction.readers.builtin.values.prose import prose_values
from extraction.schema import DETAILS, QUESTION_OF
from extraction.terms import identity
from training.examples import Example
from training.fitting import Sample
from training.whole_labels import LocatedLabel

# The labelled fields whose sentences are on each topic.
_TOPIC_FIELDS = {
    "generation": ("is_nlg", "tasks"),
    "datasets": ("datasets",),
    "models": ("models",),
    "metrics": ("metrics", "uses_metrics", "metric_criteria"),
    "judges": ("judge_models", JUDGE),
    "criteria": ("judge_criteria", "human_criteria"),
    "values": ("judge_agreement", COMPARISON),
}
# Of the sentences on no topic, one in so many is kept.
_THINNING = 6
# Values are reported only under a yes to the comparison, which few of the other papers get.
_UNVALIDATED_WEIGHT = 0.3


def topic_samples(example: Example, topic: str) -> Iterator[Sample]:
    """A label cites only some of a term's sentences, so others that name it count for little."""
    whole, scan = example.whole, example.stage.scan
    if not whole or not (whole.label["is_nlg"] or topic == "generation"):
        return
    field = _TOPIC_FIELDS[topic][0]
    cited = whole.lines(*_TOPIC_FIELDS[topic])
    if topic == "values":
        cited |= _captions_of(scan, cited)
    names = [term[0] for term in whole.label.get(field, [])] if topic in DETAILS else []
    for line, bag in zip(scan.lines, example.bags, strict=True):
        if line.number in cited:
            yield Sample(example.paper_id, dict.fromkeys(bag, 1.0), 1.0)
        elif line.cues & {"assess", "compare"} and topic in ("judges", "criteria", "values"):
            if zlib.crc32(line.text.encode()) % 2 == 0:
                yield Sample(example.paper_id, dict.fromkeys(bag, 1.0), 0.0, 1.0)
        elif zlib.crc32(line.text.encode()) % _THINNING == 0:
            weight = 0.5 if any(name in line.text for name in names) else _THINNING / 2
            yield Sample(example.paper_id, dict.fromkeys(bag, 1.0), 0.0, weight)


def _captions_of(scan: Scan, rows: set[int]) -> set[int]:
    tables = (t for t in find_tables(scan) if any(row.number in rows for row in t.rows))
    return {line.number for table in tables for line in table.caption[:1]}


def _cited_for(whole: LocatedLabel, field: str) -> dict[str, set[int]]:
    """By every name of every labelled term."""
    cited: dict[str, set[int]] = {}
    for names, numbers in whole.items(field):
        for name in names:
            cited.setdefault(identity(DETAILS[field].kind, name), set()).update(numbers)
    return cited


def mention_samples(example: Example, analysis: Analysis, field: str) -> Iterator[Sample]:
    """An occurrence of a labelled term that the label does not cite is half a yes."""
    if not example.whole or not example.whole.label["is_nlg"]:
        return
    kind, cited = DETAILS[field].kind, _cited_for(example.whole, field)
    for group in analysis.occurrences.by_term(field).values():
        for found in group:
            features = analysis.candidates.features.all(found, kind)
            numbers = cited.get(identity(kind, found.spelling))
            if numbers is None or found.line.number in numbers:
                yield Sample(example.paper_id, features, float(numbers is not None))
            else:
                yield Sample(example.paper_id, features, 0.6, 0.4)


def term_samples(example: Example, analysis: Analysis, field: str) -> Iterator[Sample]:
    if example.whole and example.whole.label[QUESTION_OF[field]]:
        kind, cited = DETAILS[field].kind, _cited_for(example.whole, field)
        for found in analysis.candidates.of(field):
            is_right = identity(kind, found.spelling) in cited
            yield Sample(example.paper_id, found.features, float(is_right))


def task_samples(example: Example, analysis: Analysis) -> Iterator[Sample]:
    if votes := example.tasks:
        for found in analysis.task_candidates():
            share = sum(found.name in vote for vote in votes) / len(votes)
            yield Sample(example.paper_id, found.features, share)


def count_samples(example: Example, analysis: Analysis, field: str) -> Iterator[Sample]:
    if example.whole and example.whole.label[COUNT_QUESTIONS[field]]:
        for found in counts(analysis.signals, field):
            is_right = found.number in example.whole.label.get(field, [])
            yield Sample(example.paper_id, found.features, float(is_right))


def pair_samples(example: Example, analysis: Analysis) -> Iterator[Sample]:
    """A right pair in a sentence that the label does not cite teaches nothing."""
    if not example.whole or not (metrics := example.whole.label.get("metrics")):
        return
    cited: dict[tuple[str, str], set[int]] = {}
    for (metric, criterion), numbers in example.whole.items("metric_criteria"):
        cited.setdefault(_pair_key(metric, criterion), set()).update(numbers)
    for found in pairings(analysis, [names[0] for names in metrics]):
        lines = cited.get(_pair_key(*found.pair))
        if lines is None or found.line.number in lines:
            yield Sample(example.paper_id, found.features, float(lines is not None))


def _pair_key(metric: str, criterion: str) -> tuple[str, str]:
    return identity("metric", metric), identity("criterion", criterion)


def _is_labelled(whole: LocatedLabel, value: Value) -> bool:
    labelled = whole.label.get("judge_agreement", [])
    return any(math.isclose(v["value"], value.reported.value, abs_tol=1e-4) for v in labelled)


def value_samples(example: Example, analysis: Analysis) -> Iterator[tuple[str, Sample]]:
    """Each with its model. Where the label has only part of the values, the rest are unknown."""
    whole, paper_id = example.whole, example.paper_id
    if not whole or not whole.label["is_nlg"] or not (whole.label[JUDGE] or whole.label[HUMAN]):
        return
    is_partial = whole.label.get("more_values", False)
    share = 1.0 if whole.label[COMPARISON] else _UNVALIDATED_WEIGHT
    for value in prose_values(analysis.context):
        if (is_right := _is_labelled(whole, value)) or not is_partial:
            yield "prose", Sample(paper_id, value.features, float(is_right), share)
    cited, document = whole.lines("judge_agreement"), example.stage.scan.document
    for table in judged_tables(analysis.context):
        right = [
            _is_labelled(whole, value)
            and document.sentence_at(measurement.result.cell.start) in cited
            for value, measurement in zip(table.values, table.measurements, strict=True)
        ]
        if any(right) or (right and not is_partial):
            yield "table", Sample(paper_id, table.features, float(any(right)), share)
        for value, is_right in zip(table.values, right, strict=True) if any(right) else ():
            if is_right or not is_partial or "any:judge" not in value.features:
                weight = min(1, 4 / math.sqrt(len(right))) * (
                    0.3 if is_partial and not is_right else 1
                )
                yield "cell", Sample(paper_id, value.features, float(is_right), weight)
