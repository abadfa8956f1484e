"""How well a metric or judge agrees with people, beside the values that papers report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from backend.analysis import statistics
from backend.analysis.agreement import reported_values
from backend.analysis.statistics import KENDALL, LEAST, PEARSON, SPEARMAN, Measure
from backend.pipeline.job import Progress
from backend.records.selection import Papers
from backend.workbench.table import HUMAN, METRIC, Outcome, Part, Table, format_number, word_counts
from extraction.errors import UsageError
from extraction.terms import normalise
from extraction.terms.qcet import meaning

LENGTH = "shortness"
OUTPUT = "output"
SYSTEM = "system"
COLUMNS = [
    "human",
    "metric",
    "level",
    "statistic",
    "value",
    "low",
    "high",
    "n",
    "items",
    "vs_length",
]
_MOST_POINTS = 11
_MOST_LABELS = 50
# With fewer, nearly every resample repeats the same few items.
_LEAST_ITEMS = 5

_FIGURES = {"values": "Int64", "papers": "Int64", "lower": "Int64", "median": "Float64"}
SAME = "reported"
WIDER = "wider"


@dataclass(frozen=True)
class Request:
    """The options of a validation: which columns to compare, and how to resample."""

    humans: Sequence[str] = ()
    metrics: Sequence[str] = ()
    resamples: int = 1000
    seed: int = 0
    keep_human: bool = False


@dataclass
class _Estimate:
    """Statistics with their bootstrap draws.

    ``draws`` has a row per resample and a column per statistic.
    """

    values: dict[str, float]
    draws: pd.DataFrame
    n: int
    items: int


def machine_rows(table: Table, notes: list[str]) -> Table:
    """The table without the rows marked ``is_human``.

    A human translation that is also the reference would flatter every metric.
    """
    if "is_human" not in table:
        return table
    is_human = table.numbers("is_human") == 1
    if is_human.any():
        notes.append(f"Left out: {is_human.sum():,} rows marked is_human.")
    return table.where(~is_human)


@dataclass
class Comparison:
    """Compares a table's metric columns with its human ones."""

    table: Table
    request: Request
    progress: Progress
    notes: list[str] = field(default_factory=list)

    def run(self) -> pd.DataFrame:
        if not self.request.keep_human:
            self.table = machine_rows(self.table, self.notes)
        humans = self.table.chosen(HUMAN, self.request.humans)
        metrics = self.table.chosen(METRIC, self.request.metrics)
        for prefix, found in ((HUMAN, humans), (METRIC, metrics)):
            if not found:
                raise UsageError(
                    f"{self.table.name} has no filled column that starts with {prefix}"
                )
        if "system" in self.table:
            self.table.require_filled("system")
        if "output" not in self.table:
            self.notes.append("There is no baseline of length, since there is no output column.")
        self.progress.start("Resampling", len(humans) * len(metrics))
        rows = [row for human in humans for row in self._against(human, metrics)]
        self.notes = list(dict.fromkeys(self.notes))
        if not rows:
            raise UsageError(f"nothing can be compared. {' '.join(self.notes)}")
        kinds = dict.fromkeys([*COLUMNS[:4], "vs_length"], "string")
        return pd.DataFrame(rows, columns=COLUMNS).astype(kinds)

    def _against(self, human: str, metrics: list[str]) -> Iterator[tuple[Any, ...]]:
        baselines: dict[bytes, dict[str, _Estimate]] = {}
        for metric in metrics:
            words = [self.table.has_words(column) for column in (human, metric)]
            read = self.table.labels if any(words) else self.table.numbers
            x, y = read(metric), read(human)
            both = x.notna() & y.notna()
            if words[0] != words[1] and not set(x[both]) & set(y[both]):
                self.notes.append(f"Of {metric} and {human}, one has words and one numbers.")
            elif both.sum() < LEAST:
                self.notes.append(f"Fewer than {LEAST} rows have both {metric} and {human}.")
            else:
                x, y = x[both], y[both]
                if not any(words):
                    rows = both.to_numpy().tobytes()
                    if rows not in baselines and "output" in self.table:
                        baselines[rows] = self._scores(
                            -word_counts(self.table.texts("output")[both]), y
                        )
                    yield from _rows(human, metric, self._scores(x, y), baselines.get(rows, {}))
                yield from _rows(human, metric, self._labels(x, y, not any(words)), {})
            self.progress.advance(1)
        for baseline in baselines.values():
            yield from _rows(human, LENGTH, baseline, {})

    def _scores(self, x: pd.Series, y: pd.Series) -> dict[str, _Estimate]:
        """Correlations at output and system level. Several ratings of an output are averaged."""
        about = {c: self.table.texts(c)[x.index] for c in ("item_id", "system", "output")}
        keys = ["item_id", "system" if "system" in self.table else "output"]
        if "system" not in self.table:
            about["output"] = self._outputs(x, about["output"])
        means = (
            pd.DataFrame({**about, "x": x, "y": y}).groupby(keys)[["x", "y"]].mean().reset_index()
        )
        if len(means) < len(x) and keys[1] in self.table:
            self.notes.append(f"Rows with the same {' and '.join(keys)} are averaged.")
        a, b = means["x"].to_numpy(), means["y"].to_numpy()
        found = {OUTPUT: self._estimate(statistics.correlations(a, b), means["item_id"], len(a))}
        systems, names = pd.factorize(means[keys[1]])
        if "system" in self.table and len(names) >= LEAST:
            measure = statistics.by_system(a, b, systems)
            found[SYSTEM] = self._estimate(measure, means["item_id"], len(names))
        elif "system" in self.table:
            self.notes.append(f"The system level needs at least {LEAST} systems.")
        else:
            self.notes.append("There is no system level, since there is no system column.")
        return found

    def _outputs(self, scores: pd.Series, texts: pd.Series) -> pd.Series:
        """What tells an item's outputs apart in a table that names no systems.

        That is their text. Without one, different annotators' rows with the same score are taken
        for one output, and any other row is an output of its own.
        """
        cells = self.table.cells.loc[scores.index]
        if "annotator" in self.table:
            turn = scores.groupby([cells["item_id"], cells["annotator"], scores]).cumcount()
            guessed = scores.astype(str) + " " + turn.astype(str)
            words = "different annotators' rows of an item with the same score count as one output"
        else:
            guessed = pd.Series(scores.index.astype(str), scores.index)
            words = "each row counts as an output of its own"
        if (texts == "").any() and cells["item_id"].duplicated().any():
            self.notes.append(f"With no system or output to go by, {words}.")
        return texts.where(texts != "", guessed)

    def _labels(self, x: pd.Series, y: pd.Series, is_ordered: bool) -> dict[str, _Estimate]:
        """Agreement between two columns of labels.

        Numbers count as labels where both columns seem to use one short scale.
        """
        values = pd.concat([x, y])
        if not is_ordered:
            codes, names = pd.factorize(values, sort=True)
            if len(names) > _MOST_LABELS or not set(x) & set(y):
                self.notes.append(f"{x.name} and {y.name} do not use one short list of labels.")
                return {}
        elif (values % 1).any() or np.ptp(values) >= _MOST_POINTS or not _share_a_scale(x, y):
            self.notes.append(
                "κ, α and agreement are left out where a score and its rating are not whole numbers"
                " on one short scale."
            )
            return {}
        else:
            codes = (values - values.min()).to_numpy(int)
        measure = statistics.agreement(codes[: len(x)], codes[len(x) :], is_ordered)
        return {OUTPUT: self._estimate(measure, self.table.cells["item_id"][x.index], len(x))}

    def _estimate(self, measure: Measure, items: pd.Series, n: int) -> _Estimate:
        values, count = measure(np.arange(len(items))), items.nunique()
        resamples = self.request.resamples if count >= _LEAST_ITEMS else 0
        if self.request.resamples and not resamples:
            self.notes.append(f"Intervals are left out, since they need {_LEAST_ITEMS} items.")
        draws = map(measure, statistics.resamples(items, resamples, self.request.seed))
        return _Estimate(values, pd.DataFrame(draws, columns=list(values), dtype=float), n, count)


def _share_a_scale(x: pd.Series, y: pd.Series) -> bool:
    """Whether two columns seem to use the same rating scale.

    A yes or no and ratings from 1 to 5 do not, nor do those and ratings from 1 to 10.
    """
    shared = len(set(x) & set(y))
    return bool(abs(x.max() - y.max()) <= 1 and shared >= min(2, x.nunique(), y.nunique()))


def _rows(
    human: str, metric: str, levels: dict[str, _Estimate], baseline: dict[str, _Estimate]
) -> Iterator[tuple[Any, ...]]:
    for level, found in levels.items():
        for name, value in found.values.items():
            low, high = found.draws[name].quantile([0.025, 0.975])
            verdict = _verdict(found, baseline[level], name) if level in baseline else None
            yield human, metric, level, name, value, low, high, found.n, found.items, verdict


def _verdict(metric: _Estimate, length: _Estimate, name: str) -> str | None:
    """Whether the metric is "stronger" or "weaker" than output length, or that is "unclear".

    They are compared on the same resamples, ignoring the sign of each correlation.
    """
    ours, theirs = (e.draws[name] * (-1 if e.values[name] < 0 else 1) for e in (metric, length))
    low, high = (ours - theirs).quantile([0.025, 0.975])
    return None if np.isnan(low) else "stronger" if low > 0 else "weaker" if high < 0 else "unclear"


def _with_reported_values(
    results: pd.DataFrame, papers: Papers, criterion: str | None
) -> pd.DataFrame:
    """Adds what papers report for the same statistic and level, on this criterion and on any.

    Few papers state a level. A value without one counts as about outputs.
    """
    reported = reported_values(papers, "judge_agreement")
    topics = reported["criterion"].fillna("").map(meaning)
    rows = []
    for row in results.itertuples():
        name = normalise("criterion", criterion or row.human.removeprefix(HUMAN).replace("_", " "))
        is_wanted = row.metric != LENGTH and not pd.isna(row.value)
        alike = (reported["statistic"] == row.statistic) & is_wanted
        is_wider = reported["level"].fillna(OUTPUT) == row.level
        is_same = is_wider & (topics == meaning(name))
        sets = (reported[(alike & kept).fillna(False)] for kept in (is_same, is_wider))
        rows.append([name, *(x for values in sets for x in _figures(values, row.value))])
    kinds = {f"{scope}_{name}": kind for scope in (SAME, WIDER) for name, kind in _FIGURES.items()}
    kinds = {"criterion": "string", **kinds}
    return results.join(pd.DataFrame(rows, columns=list(kinds)).astype(kinds))


def _figures(values: pd.DataFrame, own: float) -> tuple[object, ...]:
    numbers = values["value"]
    lower = (numbers < round(own, 3)).sum()
    return (
        len(values),
        values["paper_id"].nunique(),
        lower,
        numbers.median() if len(values) else None,
    )


def validate(
    table: Table, request: Request, papers: Papers | None, criterion: str | None, progress: Progress
) -> Outcome:
    comparison = Comparison(table, request, progress)
    results = comparison.run()
    notes = comparison.notes
    if results["value"].isna().any():
        notes.append("A dash stands where a column does not vary, so that nothing can be computed.")
    summary = [*_results(results), _method(results, request)]
    if papers is not None:
        results = _with_reported_values(results, papers, criterion)
        summary.append(_literature(results))
    return Outcome(results.round(6), summary, notes)


def _name(metric: str) -> str:
    return f"{LENGTH} (baseline)" if metric == LENGTH else metric.removeprefix(METRIC)


def _results(results: pd.DataFrame) -> Iterator[Part]:
    is_score = results["statistic"].isin([PEARSON, SPEARMAN, KENDALL])
    results = results.assign(level=results["level"].where(is_score, "labels"))
    for human, own in results.groupby("human", sort=False):
        for level, part in own.groupby("level", sort=False):
            rows: list[dict[str, Any]] = []
            for row in part.itertuples():
                if row.statistic == part["statistic"].iloc[0]:
                    rows.append({"Metric": _name(row.metric), "n": f"{row.n:,}"})
                interval = (
                    ""
                    if pd.isna(row.low)
                    else f" [{format_number(row.low)}, {format_number(row.high)}]"
                )
                rows[-1][row.statistic + ("-b" if row.statistic == KENDALL else "")] = (
                    format_number(row.value) + interval
                )
                if row.statistic == KENDALL and not pd.isna(row.vs_length):
                    rows[-1]["Against length"] = row.vs_length
            heading = "as labels" if level == "labels" else f"{level} level"
            yield Part(
                f"Against people's ratings of {human.removeprefix(HUMAN)}, {heading}",
                table=pd.DataFrame(rows).fillna("–"),
            )


def _method(results: pd.DataFrame, request: Request) -> Part:
    text = (
        f"Brackets are 95% intervals from {request.resamples:,} resamples of the items."
        if results["low"].notna().any()
        else ""
    )
    if (results["metric"] == LENGTH).any():
        text += (
            " Shortness is minus the output's length. Against length compares the size of each τ"
            " with its τ, on the same resamples."
        )
    return Part("", text.strip())


def _literature(results: pd.DataFrame) -> Part:
    heading = "Among the values that papers report for their judges"
    found = results[results[f"{WIDER}_values"] > 0]
    if not len(found):
        return Part(
            heading,
            "The store has none for these statistics. `evalatlas import study` loads the study's.",
        )

    def place(row: pd.Series, scope: str) -> str:
        lower, count, papers, median = row[
            [f"{scope}_{n}" for n in ("lower", "values", "papers", "median")]
        ]
        if not count:
            return "none reported"
        source = f"{papers} paper{'' if papers == 1 else 's'}, median {format_number(median)}"
        return f"above {lower} of {count} ({source})"

    rows = [
        {
            "Result": f"{row['criterion']}, {_name(row['metric'])}",
            "Statistic": f"{row['statistic']}, {row['level']}",
            "Value": format_number(row["value"]),
            "On this criterion": place(row, SAME),
            "On any criterion": place(row, WIDER),
        }
        for _, row in found.iterrows()
    ]
    text = (
        f"A value with no stated level counts as {OUTPUT} level. Papers use other data, so this is"
        " context and no test."
    )
    return Part(heading, text, pd.DataFrame(rows))
