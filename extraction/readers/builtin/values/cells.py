"""The tables, and the cells in them, that may hold a judge's agreement with people."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from extraction.agreement import STATISTICS, Statistic
from extraction.evidence.numbers import scaled, statistics_in
from extraction.evidence.parties import AMONG_PEOPLE
from extraction.evidence.scan import Line
from extraction.evidence.tables import Result, ResultTable, find_tables
from extraction.readers.builtin.signals import COMPARISON
from extraction.readers.builtin.values.context import (
    A_JUDGE,
    PLAIN,
    Context,
    Value,
    is_ordinary_metric,
    label_mentions,
    stems,
)
from extraction.readers.builtin.weights import Features, logit
from extraction.terms.spelling import key

_PEOPLE = re.compile(r"(?i)human|annotator|expert|crowd|worker|\bIAA\b|manual|\braters?\b")
_NOT_A_VALUE = re.compile(
    r"(?i)\bp[- ]?val|\bp\b ?[<=]|\bstd|\bcost|\btime|#|size|^n$|Δ|∆|\bwin|\bparam|\bcount|length"
    r"|\(\d ?[-–] ?\d+\)|\btokens|\bnumber|\bsamples\b|\brank$|\bECE\b|\bvar\b"
)
_UNIT = re.compile(r"\(.*\)")
_TRIVIAL = re.compile(r"(?i)random|majority|constant|chance")
_OURS = re.compile(r"(?i)\bours?\b")
_AGREES = re.compile(
    r"(?i)correlat|agree|consisten|align|concord|kappa|kendall|spearman|pearson|compar|against"
)
_EVALUATORS = re.compile(
    r"(?i)\b(?:judg(?:es?|ing|e?ment methods)|evaluators?|verifi(?:ers?|cation)|critics?|meta-?eval"
    r"\w*|detect(?:ion|ors?)|auto-?raters?|reward models?|evaluation (?:models?|methods))\b"
)
_SCORED_BY = re.compile(
    r"(?i)\b(?:judged|evaluated|scored|graded|assessed|rated|measured) (?:by|using|with|under)\b"
    r"|\bas (?:the|a|an) (?:judge|evaluator)"
)
_LOOK_BACK = 40
_VAGUE = ("Correlation", "Agreement", "Kappa")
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


class JudgedTable:
    def __init__(self, context: Context, table: ResultTable) -> None:
        self._context, self._table = context, table
        self.table = table.table
        self._by_label: dict[str, list[Statistic]] = {}
        self._label_features: dict[tuple[str, str], Features] = {}
        self._caption = " ".join(line.text for line in table.caption)
        self._described = _distinct(statistics_in(self._caption))

    @cached_property
    def features(self) -> Features:
        context, table, signals = self._context, self._table, self._context.signals
        opening = table.caption[0].text if table.caption else ""
        labels = list(dict.fromkeys(" ".join((r.group, *r.row_labels)) for r in table.results))
        headers = " | ".join(row.text for row in table.rows[: self.table.header_rows])
        heading = signals.scan.document.sections[table.rows[0].section].title
        everything = " | ".join([opening, headers, *labels])
        families = {s.family for s, _ in statistics_in(everything)} | {
            s.family for value in self.values[:5] if (s := STATISTICS.get(value.reported.statistic))
        }
        correlates = bool(families & {"correlation", "coefficient"})
        has_judge = bool(context.judges_in(everything) or A_JUDGE.search(everything))
        studies = max(context.features["paper:meta"], context.features["paper:title"])
        source = "header" if self._in_headers else "caption" if self._described else "elsewhere"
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
            "people in the table": _PEOPLE.search(" | ".join([headers, *labels])),
            "no sign of people": not any(map(_PEOPLE.search, [self._caption, everything, *said])),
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
            "size": math.log1p(len(self.values)) / 3,
            "near": max(signals.near(COMPARISON, x) for x in (*table.remarks, table.rows[0])),
            "caption": max((logit(topics[x.number]) / 3 + 1.5 for x in table.caption), default=0.5),
            "remarks": max((logit(topics[x.number]) / 3 + 1.5 for x in table.remarks), default=0.5),
        }

    @cached_property
    def values(self) -> list[Value]:
        """The cells that have a statistic, and a number in its range."""
        by_series = defaultdict(list)
        for result in self._table.results:
            labels = " | ".join([*result.column_headers, *result.row_labels])
            is_p_value = labels.startswith("p |")
            if not (is_p_value or _NOT_A_VALUE.search(labels) or self._is_metric_row(result)) and (
                found := self._statistic(result)
            ):
                statistic, is_by_row = found
                series = result.cell.row if is_by_row else -1 - result.cell.column
                by_series[statistic, series].append(result)
        values = [
            self._value(result, statistic, value)
            for (statistic, _), results in by_series.items()
            for result, value in _on_one_scale(statistic, results)
        ]
        return sorted(values, key=lambda value: value.cell.start if value.cell else 0)

    def _is_metric_row(self, result: Result) -> bool:
        label = " ".join(result.row_labels)
        named = (m for m in label_mentions(label) if is_ordinary_metric(m))
        return any(m.entry.group != "general" for m in named) and not self._context.judges_in(label)

    def _statistic(self, result: Result) -> tuple[Statistic, bool] | None:
        """With whether it heads the cell's row."""
        labels = [*reversed(result.column_headers), *reversed(result.row_labels), result.group]
        for position, label in enumerate(labels):
            if named := self._named(label):
                statistic = _chosen(named, result.part)
                is_by_row = position >= len(result.column_headers)
                return (self._specific(statistic), is_by_row) if statistic else None
        if self._in_headers:
            return None
        named, _ = self._stated
        statistic = _chosen(named, result.part)
        return (self._specific(statistic), False) if statistic else None

    @cached_property
    def _stated(self) -> tuple[list[Statistic], list[Line]]:
        """What the caption names, else a remark or the text before, and the sentence that does."""
        table, lines = self._table, self._context.signals.scan.lines
        end = (table.remarks or table.rows)[0].number
        before = lines[max(0, end - _LOOK_BACK) : end]
        reporting = (x for x in reversed(before) if x.kind == "prose" and {"we", "use"} <= x.cues)
        # "Correlation" gives way to a later sentence of the caption that names the statistic.
        caption = sorted(
            table.caption, key=lambda x: all(s.name in _VAGUE for s, _ in statistics_in(x.text))
        )
        for line in chain(caption, table.remarks, reporting):
            named = _distinct(statistics_in(line.text))
            if named and (
                line.kind == "caption" or not any(map(is_ordinary_metric, line.mentions))
            ):
                return named, [line]
        return [], []

    def _named(self, label: str) -> list[Statistic]:
        if label not in self._by_label:
            self._by_label[label] = self._read_label(label)
        return self._by_label[label]

    def _read_label(self, label: str) -> list[Statistic]:
        if "/" in label and all(parts := [self._named(part) for part in label.split("/")]):
            return [statistic for part in parts for statistic in part]
        named = _distinct(statistics_in(label))
        bare = key(_UNIT.sub("", label))
        symbol = STATISTICS.get(_SYMBOLS.get(bare, "")) or self._context.abbreviations.get(bare)
        described = [
            s for s in self._described if s.family == "correlation" and s.name not in _VAGUE
        ]
        if bare in _CRITERIA_TOO and not self._is_about_agreement:
            return []
        if bare in ("r", "ρ") and len(spelled := _spelled_out(described, self._caption)) == 1:
            return spelled
        if len(label.split()) > 1 and all(map(self._named, label.split())) and len(label) < 6:
            return [s for part in label.split() for s in self._named(part)]
        if label.endswith(" r"):
            return [STATISTICS["Pearson r"]]
        if bare in ("p", "r") and any(s.name == "F1" for s in self._in_headers):
            return [STATISTICS["Precision" if bare == "p" else "Recall"]]
        return [symbol] if symbol else named

    @cached_property
    def _in_headers(self) -> list[Statistic]:
        rows = self._table.rows[: self.table.header_rows]
        return _distinct(statistics_in(" ".join(row.text for row in rows)))

    @cached_property
    def _is_about_agreement(self) -> bool:
        """Otherwise "Consistency" is a criterion."""
        return all(
            statistic.name == "Agreement" for statistic in self._described + self._in_headers
        )

    def _specific(self, statistic: Statistic) -> Statistic:
        """The caption, or a sentence about the table, may say which correlation or kappa it is."""
        if statistic.name in ("Correlation", "Kappa"):
            for line in (*self._table.caption, *self._table.remarks):
                named = _distinct(statistics_in(line.text))
                same = [s for s in named if s.family == statistic.family and s.name not in _VAGUE]
                if len(same) == 1:
                    return same[0]
        return statistic

    def _value(self, result: Result, statistic: Statistic, value: float) -> Value:
        context = self._context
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
            "statistic in caption": float(statistic in self._described),
            f"family:{statistic.family}": 0.5,
        }
        reported = context.describe(statistic, value, labels, [line.text for line in opening])
        is_labelled = any(map(self._named, labels))
        naming = [] if is_labelled else [x for x in self._stated[1] if x not in opening]
        return Value(reported, (*opening, *naming), result.cell, features)

    @cached_property
    def _has_metric_rows(self) -> bool:
        labels = {" ".join(result.row_labels) for result in self._table.results}
        return any(is_ordinary_metric(m) for label in labels for m in label_mentions(label))

    @cached_property
    def _names_judges(self) -> bool:
        return any(self._context.judges_in(row.text) for row in self._table.rows)

    def _of_label(self, place: str, label: str) -> Features:
        if (place, label) not in self._label_features:
            self._label_features[place, label] = self._signs(place, label)
        return self._label_features[place, label]

    def _signs(self, place: str, label: str) -> Features:
        context, mentions = self._context, label_mentions(label)
        is_judge = bool(context.judges_in(label) or A_JUDGE.search(label))
        signs = {
            "judge": is_judge,
            "own judge": context.is_own_judge(label),
            "metric": not is_judge and any(map(is_ordinary_metric, mentions)),
            "people": not is_judge and _PEOPLE.search(label),
            "among people": AMONG_PEOPLE.search(label),
            "cited": not is_judge and re.search(r"(?:19|20)\d\d", label),
            "trivial": _TRIVIAL.search(label),
            "ours": self._is_ours(label),
            "criterion": any(m.kind == "criterion" for m in mentions),
            "statistic": self._named(label),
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
    return (JudgedTable(context, t) for t in find_tables(context.signals.scan) if t.results)


def _on_one_scale(statistic: Statistic, results: list[Result]) -> Iterator[tuple[Result, float]]:
    """A row or column is in per cent if most of it is. It is dropped if any of it cannot be."""
    numbers = [abs(float(result.number.replace("−", "-"))) for result in results]
    percent = 2 * sum(number > 1 for number in numbers) > len(numbers)
    is_rating = percent and statistic.family == "share" and max(numbers) <= 10
    values = [scaled(statistic, result.number, percent or result.percent) for result in results]
    if None not in values and not is_rating:
        for result, number, value in zip(results, numbers, values, strict=True):
            if value is not None and (percent or result.percent or number <= 1):
                yield result, value


def _distinct(named: Iterable[tuple[Statistic, int]]) -> list[Statistic]:
    """In order. "Correlation" is dropped beside "Spearman"."""
    found = list(dict.fromkeys(statistic for statistic, _ in named))
    return [statistic for statistic in found if statistic.name not in _VAGUE[:2]] or found[:1]


def _spelled_out(correlations: list[Statistic], caption: str) -> list[Statistic]:
    return [s for s in correlations if s.name.split()[0].lower() in caption.lower()]


def _chosen(named: list[Statistic], part: int) -> Statistic | None:
    if len(named) == 1:
        return named[0]
    return named[part - 1] if part and len(named) == 2 else None


def _compares(text: str) -> bool:
    return bool(_PEOPLE.search(text) and _AGREES.search(text))
