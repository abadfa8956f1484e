"""The tables, and the cells in them, that may hold a judge's agreement with people."""

import math
import re
from collections.abc import Iterator
from functools import cached_property

from extraction.evidence.numbers import AMONG_PEOPLE, statistics_in
from extraction.readers.builtin.signals import COMPARISON
from extraction.readers.builtin.values.context import (
    PLAIN,
    Context,
    Value,
    is_ordinary_metric,
    label_mentions,
    stems,
)
from extraction.readers.builtin.values.table_statistics import (
    Measurement,
    ResultTable,
    TableStatistics,
    find_tables,
)
from extraction.readers.builtin.weights import Features, logit

_PEOPLE_LABEL = re.compile(r"(?i)human|annotator|expert|crowd|worker|\bIAA\b|manual|\braters?\b")
_TRIVIAL = re.compile(r"(?i)random|majority|constant|chance")
_OURS = re.compile(r"(?i)\bours?\b")
_COMPARES = re.compile(
    r"(?i)correlat|agree|consisten|align|concord|kappa|kendall|spearman|pearson|compar|against"
)
_EVALUATORS = re.compile(
    r"(?i)\b(?:judg(?:es?|ing|e?ment methods)|evaluators?|verifi(?:ers?|cation)|critics?|meta-?eval"
    r"\w*|detect(?:ion|ors?)|auto-?raters?|reward models?|evaluation (?:models?|methods))\b"
)
_DOUBTFUL_LABELS = frozenset(
    f"any:{sign}" for sign in ("metric", "people", "among people", "cited", "trivial")
)
_SCORED_BY = re.compile(
    r"(?i)\b(?:judged|evaluated|scored|graded|assessed|rated|measured) (?:by|using|with|under)\b"
    r"|\bas (?:the|a|an) (?:judge|evaluator)"
)


class JudgedTable:
    def __init__(self, context: Context, table: ResultTable) -> None:
        self._context, self._table = context, table
        self.table = table.table
        self._label_features: dict[tuple[str, str], Features] = {}
        self._statistics = TableStatistics(context, table)
        self._caption = self._statistics.caption
        self.measurements = self._statistics.measurements

    @cached_property
    def features(self) -> Features:
        context, table, signals = self._context, self._table, self._context.signals
        opening = table.caption[0].text if table.caption else ""
        labels = list(dict.fromkeys(" ".join((r.group, *r.row_labels)) for r in table.results))
        headers = " | ".join(row.text for row in table.rows[: self.table.header_rows])
        heading = signals.scan.document.sections[table.rows[0].section].title
        everything = " | ".join([opening, headers, *labels])
        families = {statistic.family for statistic, _ in statistics_in(everything)}
        families |= {measurement.statistic.family for measurement in self.measurements[:5]}
        correlates = bool(families & {"correlation", "coefficient"})
        has_judge = context.speaks_of_a_judge(everything)
        studies = max(context.features["paper:meta"], context.features["paper:title"])
        named = self._statistics
        source = "header" if named.in_headers else "caption" if named.in_caption else "elsewhere"
        said = [line.text for line in table.remarks]
        signs = {
            "correlates": correlates,
            "judge": has_judge,
            "judge correlates": correlates and has_judge,
            "own judge": context.is_own_judge(everything),
            "caption compares": _compares(opening),
            "plainly compares": _compares(f"{opening} {headers}")
            and (correlates or source != "elsewhere")
            and not AMONG_PEOPLE.search(opening),
            PLAIN: has_judge
            and _compares(opening)
            and source != "elsewhere"
            and not AMONG_PEOPLE.search(opening),
            "caption compares a judge": _compares(f"{opening} {headers}") and has_judge,
            "remark compares": any(map(_compares, said)) and has_judge,
            "heading compares": _compares(heading),
            "own method": any(map(self._is_ours, labels)) and bool(studies > 0.5 or correlates),
            "evaluators": _EVALUATORS.search(f"{opening} {table.rows[0].text[:25]}"),
            "metrics beside judges": self._has_metric_rows and self._names_judges,
            "only metrics": self._has_metric_rows and not has_judge,
            "scored by a judge": _SCORED_BY.search(opening),
            "people in the table": _PEOPLE_LABEL.search(" | ".join([headers, *labels])),
            "no sign of people": not any(
                map(_PEOPLE_LABEL.search, [self._caption, everything, *said])
            ),
            f"statistic from {source}": True,
            f"{source} {min(families, default='')}": True,
            "metrics as columns": any(map(is_ordinary_metric, label_mentions(headers))),
            "rated data": any(m.entry.rated for m in label_mentions(f"{opening} | {headers}")),
            "among people": AMONG_PEOPLE.search(opening) and not has_judge,
        }
        topics = signals.topics["values"]
        return {
            **context.features,
            **{name: float(bool(sign)) for name, sign in signs.items()},
            "studies judges": studies * (has_judge or bool(signs["evaluators"])),
            "size": math.log1p(len(self.measurements)) / 3,
            "near": max(signals.near(COMPARISON, x) for x in (*table.remarks, table.rows[0])),
            "caption": max((logit(topics[x.number]) / 3 + 1.5 for x in table.caption), default=0.5),
            "remarks": max((logit(topics[x.number]) / 3 + 1.5 for x in table.remarks), default=0.5),
        }

    @cached_property
    def values(self) -> list[Value]:
        return list(map(self._value, self.measurements))

    def _value(self, measurement: Measurement) -> Value:
        context, (result, statistic, value) = self._context, measurement
        labels = [*reversed(result.column_headers), *reversed(result.row_labels), result.group]
        opening = self._table.caption[:1]
        features = {
            **self._of_label("row", " ".join(result.row_labels)),
            **self._of_label("column", " ".join(result.column_headers)),
            **self._of_label("group", result.group),
            "judge against judge": float(
                bool(context.judges_in(" ".join(result.row_labels)))
                and bool(context.judges_in(" ".join(result.column_headers)))
            ),
            "judge elsewhere": float(
                self._names_judges and not any(map(context.judges_in, labels))
            ),
            "ours among metrics": float(self._has_metric_rows and any(map(self._is_ours, labels))),
            "other among metrics": float(
                self._has_metric_rows and not any(map(context.judges_in, labels))
            ),
            "judge in caption": float(bool(context.judges_in(self._caption))),
            "statistic in caption": float(statistic in self._statistics.in_caption),
            f"family:{statistic.family}": 0.5,
        }
        has_doubt = not _DOUBTFUL_LABELS.isdisjoint(features)
        is_judges = "any:judge" in features or (
            features["judge in caption"] and not self._has_judge_rows
        )
        features[PLAIN] = float(bool(self.features[PLAIN] and is_judges and not has_doubt))
        reported = context.describe(statistic, value, labels, [line.text for line in opening])
        return Value(reported, (), result.cell, features)

    @cached_property
    def _has_metric_rows(self) -> bool:
        labels = {" ".join(result.row_labels) for result in self._table.results}
        return any(is_ordinary_metric(m) for label in labels for m in label_mentions(label))

    @cached_property
    def _has_judge_rows(self) -> bool:
        return any(
            self._context.judges_in(row.text) for row in self._table.rows[self.table.header_rows :]
        )

    @cached_property
    def _names_judges(self) -> bool:
        return any(self._context.judges_in(row.text) for row in self._table.rows)

    def _of_label(self, place: str, label: str) -> Features:
        if (place, label) not in self._label_features:
            self._label_features[place, label] = self._signs(place, label)
        return self._label_features[place, label]

    def _signs(self, place: str, label: str) -> Features:
        context, mentions = self._context, label_mentions(label)
        is_judge = context.speaks_of_a_judge(label)
        signs = {
            "judge": is_judge,
            "own judge": context.is_own_judge(label),
            "metric": not is_judge and any(map(is_ordinary_metric, mentions)),
            "people": not is_judge and _PEOPLE_LABEL.search(label),
            "among people": AMONG_PEOPLE.search(label),
            "cited": not is_judge and re.search(r"(?:19|20)\d\d", label),
            "trivial": _TRIVIAL.search(label),
            "ours": self._is_ours(label),
            "criterion": any(m.kind == "criterion" for m in mentions),
            "statistic": self._statistics.named(label),
            "run together": re.search(r"\d\.\d+ \d| \d+\.\d\d", label),
        }
        found = {f"{place}:{name}": 1.0 for name, sign in signs.items() if sign}
        either = {f"any:{name}": 1.0 for name, sign in signs.items() if sign}
        kinds = found | either or {f"{place}:{'other' if label else 'none'}": 1.0}
        return kinds | stems("label", label, 0.4)

    def _is_ours(self, label: str) -> bool:
        name = re.split(r"[ (_]", label)[0]
        names = (name, name.partition("-")[0])
        return bool(_OURS.search(label)) or any(map(self._context.is_in_opening, names))


def judged_tables(context: Context) -> Iterator[JudgedTable]:
    tables = (JudgedTable(context, table) for table in find_tables(context.signals.scan))
    return (table for table in tables if table.measurements)


def _compares(text: str) -> bool:
    return bool(_PEOPLE_LABEL.search(text) and _COMPARES.search(text))
