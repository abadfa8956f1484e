"""Reported values in tables: which statistic a cell has, and what it is about."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from extraction.agreement import GENERIC, STATISTICS, VAGUE, Statistic
from extraction.documents.table import Cell, Table
from extraction.evidence.numbers import AMONG_PEOPLE, as_float, scaled, statistics_in
from extraction.evidence.scan import Line, Scan
from extraction.readers.builtin.signals import COMPARISON
from extraction.readers.builtin.values.context import (
    PLAIN,
    Context,
    Value,
    is_ordinary_metric,
    label_mentions,
    stems,
)
from extraction.readers.builtin.weights import Features, logit
from extraction.terms.vocabulary import key

_NUMBER = r"([-−–]?(?:\d{1,3}(?:\.\d+)?|\.\d+)) ?(%)?"
_VALUE = re.compile(rf"{_NUMBER}[*∗†‡^ ]*(?: ?/ ?{_NUMBER}[*∗†‡ ]*)?(?:[(\[±+↑↓_].*)?")
_LABEL = re.compile(r"\bTab(?:le|\.) ?(\w{1,3}\b)", re.IGNORECASE)

_NOT_A_VALUE = re.compile(
    r"(?i)\bp[- ]?val|\bp\b ?[<=]|#|^n$|Δ|∆|\(\d ?[-–] ?\d+\)|\brank$|\bwin-?rate"
    r"|\b(?:std|stdev|costs?|time|size|wins?|params?|parameters|counts?|length|tokens|number|samples"
    r"|ECE|var|temperature|(?<=\w )mean(?! [a-z]))\b"
)
_UNIT = re.compile(r"\(.*\)")
_LOOK_BACK = 40
_CRITERIA_TOO = ("consistency", "alignment")
_SYMBOLS = {
    **dict.fromkeys(("r", "rp", "γ", "pcc", "plcc"), "Pearson r"),
    **dict.fromkeys(("rs", "rho", "scc", "srcc"), "Spearman ρ"),
    "t": "Kendall τ",
    **dict.fromkeys(("α", "kα"), "Krippendorff's α"),
    "aur": "AUC",
    "corr": "Correlation",
    **dict.fromkeys(("agr", *_CRITERIA_TOO), "Agreement"),
    "prec": "Precision",
    "rec": "Recall",
    "ba": "Balanced accuracy",
}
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


class Result(NamedTuple):
    """A number in a table's cell, as written, with its labels and headers.

    ``part`` is 1 or 2 where the cell holds two, as in "0.52 / 0.48".
    """

    cell: Cell
    number: str
    percent: bool
    part: int
    row_labels: tuple[str, ...]
    column_headers: tuple[str, ...]
    group: str


@dataclass
class ResultTable:
    """A table with the lines of its caption and rows.

    ``remarks`` are the sentences that refer to it.
    """

    table: Table
    caption: list[Line]
    rows: list[Line]
    remarks: list[Line]

    @cached_property
    def results(self) -> list[Result]:
        table, results = self.table, []
        for cell in table.values():
            if match := _VALUE.fullmatch(cell.text):
                labels = tuple(label.text for label in table.row_labels(cell))
                headers = tuple(header.text for header in table.column_headers(cell))
                group = table.group_of(cell)
                place = (labels, headers, group.text if group else "")
                results.append(Result(cell, match[1], bool(match[2]), int(bool(match[3])), *place))
                if match[3]:
                    results.append(Result(cell, match[3], bool(match[4]), 2, *place))
        return results


def find_tables(scan: Scan) -> Iterator[ResultTable]:
    def lines(start: int, end: int) -> list[Line]:
        first, last = map(scan.document.sentence_at, (start, end - 1))
        return scan.lines[first : last + 1]

    remarks = defaultdict(list)
    for line in scan.lines:
        if line.kind == "prose" and "Tab" in line.text:
            for label in set(_LABEL.findall(line.text)):
                remarks[label].append(line)
    for table in scan.document.tables:
        caption = lines(*table.caption) if table.caption else []
        label = _LABEL.match(caption[0].text) if caption else None
        rows = lines(table.cells[0].start, table.cells[-1].end)
        yield ResultTable(table, caption, rows, remarks[label[1]] if label else [])


class Measurement(NamedTuple):
    """A table's number with its statistic. ``value`` is on the statistic's own scale."""

    result: Result
    statistic: Statistic
    value: float


class TableStatistics:
    """Works out which statistic each number in a table is a value of."""

    def __init__(self, context: Context, table: ResultTable) -> None:
        self._context, self._table = context, table
        self._by_label: dict[str, list[Statistic]] = {}
        self.caption = " ".join(line.text for line in table.caption)
        self.in_caption = _distinct(statistics_in(self.caption))

    @cached_property
    def measurements(self) -> list[Measurement]:
        """The cells that have a statistic, and a number in its range."""
        by_series = defaultdict(list)
        for result in self._table.results:
            if (found := self._statistic(result)) and self._may_be_a_value(result):
                statistic, is_by_row = found
                series = result.cell.row if is_by_row else -1 - result.cell.column
                by_series[statistic, series].append(result)
        measurements = (
            Measurement(result, statistic, value)
            for (statistic, _), results in by_series.items()
            for result, value in _on_one_scale(statistic, results)
        )
        return sorted(measurements, key=lambda measurement: measurement.result.cell.start)

    def _may_be_a_value(self, result: Result) -> bool:
        labels = [*result.column_headers, *result.row_labels]
        is_p_value = labels[:1] == ["p"]
        return not (is_p_value or any(map(_is_no_value, labels)) or self._is_metric_row(result))

    def _is_metric_row(self, result: Result) -> bool:
        label = " ".join(result.row_labels)
        named = (m for m in label_mentions(label) if is_ordinary_metric(m))
        return any(m.entry.group != "general" for m in named) and not self._context.judges_in(label)

    def _statistic(self, result: Result) -> tuple[Statistic, bool] | None:
        """The cell's statistic, and whether a row's label names it and not a column's."""
        labels = [*reversed(result.column_headers), *reversed(result.row_labels), result.group]
        for position, label in enumerate(labels):
            if named := self.named(label):
                statistic = _chosen(named, result.part)
                is_by_row = position >= len(result.column_headers)
                return (self._specific(statistic), is_by_row) if statistic else None
        if self.in_headers:
            return None
        statistic = _chosen(self._stated, result.part)
        return (self._specific(statistic), False) if statistic else None

    @cached_property
    def _stated(self) -> list[Statistic]:
        """The statistics named by the caption, else a remark on the table or the text before."""
        table, lines = self._table, self._context.signals.scan.lines
        end = (table.remarks or table.rows)[0].number
        before = lines[max(0, end - _LOOK_BACK) : end]
        reporting = (x for x in reversed(before) if x.kind == "prose" and {"we", "use"} <= x.cues)
        # "Correlation" gives way to a later sentence of the caption that names the statistic.
        caption = sorted(
            table.caption, key=lambda x: all(s.name in VAGUE for s, _ in statistics_in(x.text))
        )
        for line in chain(caption, table.remarks, reporting):
            named = _distinct(statistics_in(line.text))
            if named and (
                line.kind == "caption" or not any(map(is_ordinary_metric, line.mentions))
            ):
                return named
        return []

    def named(self, label: str) -> list[Statistic]:
        if label not in self._by_label:
            self._by_label[label] = self._read_label(label)
        return self._by_label[label]

    def _read_label(self, label: str) -> list[Statistic]:
        if "/" in label and all(parts := [self.named(part) for part in label.split("/")]):
            return [statistic for part in parts for statistic in part]
        named = _distinct(statistics_in(label))
        bare = key(_UNIT.sub("", label))
        symbol = STATISTICS.get(_SYMBOLS.get(bare, "")) or self._context.abbreviations.get(bare)
        described = [
            s for s in self.in_caption if s.family == "correlation" and s.name not in VAGUE
        ]
        if bare in _CRITERIA_TOO and not self._is_about_agreement:
            return []
        is_only_symbol = bare in ("r", "ρ") and not self._has_both_symbols
        if is_only_symbol and len(spelled := _spelled_out(described, self.caption)) == 1:
            return spelled
        if len(label.split()) > 1 and all(map(self.named, label.split())) and len(label) < 6:
            return [s for part in label.split() for s in self.named(part)]
        if label.endswith(" r"):
            return [STATISTICS["Pearson r"]]
        if bare in ("p", "r") and any(s.name == "F1" for s in self.in_headers):
            return [STATISTICS["Precision" if bare == "p" else "Recall"]]
        return [symbol] if symbol else named

    @cached_property
    def _has_both_symbols(self) -> bool:
        """Whether the table has both r and rho.

        Papers write either symbol for either correlation, unless they need both.
        """
        return {"r", "ρ"} <= {key(cell.text) for cell in self._table.table.cells}

    @cached_property
    def in_headers(self) -> list[Statistic]:
        rows = self._table.rows[: self._table.table.header_rows]
        return _distinct(statistics_in(" ".join(row.text for row in rows)))

    @cached_property
    def _is_about_agreement(self) -> bool:
        """Whether the table names no statistic but agreement.

        Otherwise "Consistency" is a criterion.
        """
        return all(statistic.name == "Agreement" for statistic in self.in_caption + self.in_headers)

    def _specific(self, statistic: Statistic) -> Statistic:
        """The specific correlation or kappa, if the caption or a remark on the table names one."""
        if statistic.name in ("Correlation", "Kappa"):
            for line in (*self._table.caption, *self._table.remarks):
                named = _distinct(statistics_in(line.text))
                same = [s for s in named if s.family == statistic.family and s.name not in VAGUE]
                if len(same) == 1:
                    return same[0]
        return statistic


@lru_cache(maxsize=4096)
def _is_no_value(label: str) -> bool:
    return bool(_NOT_A_VALUE.search(label))


def _on_one_scale(statistic: Statistic, results: list[Result]) -> Iterator[tuple[Result, float]]:
    """The values of one row or column, converted to the statistic's own scale.

    The series is in per cent if most of it is. It is dropped if any value is out of range.
    """
    numbers = [abs(as_float(result.number)) for result in results]
    percent = 2 * sum(number > 1 for number in numbers) > len(numbers)
    is_rating = percent and statistic.family == "share" and max(numbers) <= 10
    values = [scaled(statistic, result.number, percent or result.percent) for result in results]
    if None not in values and not is_rating:
        for result, number, value in zip(results, numbers, values, strict=True):
            if value is not None and (percent or result.percent or number <= 1):
                yield result, value


def _distinct(named: Iterable[tuple[Statistic, int]]) -> list[Statistic]:
    """The distinct statistics in order, without a generic "Correlation" beside "Spearman"."""
    found = list(dict.fromkeys(statistic for statistic, _ in named))
    return [statistic for statistic in found if statistic.name not in GENERIC] or found[:1]


def _spelled_out(correlations: list[Statistic], caption: str) -> list[Statistic]:
    return [s for s in correlations if s.name.split()[0].lower() in caption.lower()]


def _chosen(named: list[Statistic], part: int) -> Statistic | None:
    if len(named) == 1:
        return named[0]
    return named[part - 1] if part and len(named) == 2 else None


class JudgedTable:
    """A table that may report a judge's agreement with people, with its candidate values."""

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
