"""A table's scores from its errors, before and after the checks, and their summary."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from backend.workbench import calls
from backend.workbench.judging import asking
from backend.workbench.judging.checks import PROBLEMS, checked
from backend.workbench.judging.errors import ONLY_MARKED, Error, parse_report, score
from backend.workbench.outcome import Outcome, Part, figure
from backend.workbench.table import HUMAN, METRIC, Table, word_counts
from backend.workbench.validating.comparing import LENGTH, machine_rows
from backend.workbench.validating.statistics import tau_b

SCORE, RAW, ERRORS, STATUS = "metric_judge", "metric_judge_raw", "judge_errors", "judge_status"
REPORT = "report"
CAUTION = (
    "This is InstructScore's method on a general model. It is not the authors' fine-tuned model,"
    " and their results do not carry over."
)


def from_model(table: Table, caller: calls.Caller) -> Outcome:
    table.require("output")
    errors, failures = asking.ask(table, caller)
    outcome = _outcome(table, errors, "failed")
    outcome.summary.insert(0, Part("", CAUTION))
    outcome.failures = failures
    return outcome


def from_reports(table: Table, column: str) -> Outcome:
    table.require("output", column)
    return _outcome(table, [parse_report(report) for report in table.cells[column]], "unreadable")


def _outcome(table: Table, found: list[list[Error] | None], lacking: str) -> Outcome:
    texts = zip(*map(table.texts, ("output", "reference", "source")), strict=True)
    verdicts = [errors and checked(errors, *row) for errors, row in zip(found, texts, strict=True)]
    added = pd.DataFrame(
        [
            (None, 0 if lacking == "unreadable" else None, None, lacking)
            if errors is None
            else (
                score(e for e in errors if e.counts),
                score(errors),
                _encoded(errors),
                "judged",
            )
            for errors in verdicts
        ],
        table.cells.index,
        [SCORE, RAW, ERRORS, STATUS],
    ).astype({SCORE: "Int64", RAW: "Int64", ERRORS: "string", STATUS: "string"})
    notes: list[str] = []
    table = table.making_room(added, notes)
    if empty := (table.texts("output") == "").sum():
        notes.append(f"Empty outputs, whose scores you should check: {empty:,}.")
    if lacking == "failed" and (
        alone := (table.texts("source") + table.texts("reference") == "").sum()
    ):
        notes.append(f"Outputs that were judged without a source or a reference: {alone:,}.")
    if unread := (added[STATUS] == "unreadable").sum():
        notes.append(
            f"Reports that are empty or unreadable: {unread:,}. Before the checks they score 0, as"
            " in InstructScore, and after them they have no score."
        )
    errors = [error for verdict in verdicts for error in verdict or []]
    summary = [_scores(added, errors), _problems(errors), *_against_people(table, added, notes)]
    return Outcome(table.typed().assign(**added).reset_index(drop=True), summary, notes)


def _encoded(errors: list[Error]) -> str:
    """``start`` and ``end`` count characters of the output, without any <v> marks."""
    records = []
    for error in errors:
        record = asdict(error)
        start, end = record.pop("span") or (None, None)
        del record["phrases"]
        records.append(record | {"counts": error.counts, "start": start, "end": end})
    return json.dumps(records, ensure_ascii=False)


def _scores(added: pd.DataFrame, errors: list[Error]) -> Part:
    rows = []
    for name, column, counted in (
        ("Before the checks", RAW, errors),
        ("After the checks", SCORE, [error for error in errors if error.counts]),
    ):
        severities = Counter(error.severity for error in counted)
        counts = (added[column].count(), severities["major"], severities["minor"])
        rows.append((name, *(f"{count:,}" for count in counts), figure(added[column].mean(), 2)))
    table = pd.DataFrame(rows, columns=["Errors", "Outputs", "Major", "Minor", "Mean score"])
    return Part("Scores", "A major error costs 5, and a minor one 1.", table)


def _problems(errors: list[Error]) -> Part:
    counts = Counter(error.problem for error in errors)
    rows = [
        (words, f"{counts[name]:,}", "marked, and counted" if name == ONLY_MARKED else "set aside")
        for name, words in PROBLEMS.items()
    ]
    table = pd.DataFrame(rows, columns=["Problem", "Errors", "They are"])
    return Part("What the checks found", table=table)


def _against_people(table: Table, added: pd.DataFrame, notes: list[str]) -> Iterator[Part]:
    if not table.chosen(HUMAN):
        return
    table = machine_rows(table, notes)
    humans, metrics = (table.scores(prefix, notes) for prefix in (HUMAN, METRIC))
    added = added.loc[table.cells.index, [RAW, SCORE]].astype(float)
    scores = pd.DataFrame(
        {
            "judge, before the checks": added[RAW],
            "the same, if readable": added[RAW].where(added[SCORE].notna()),
            "judge, after the checks": added[SCORE],
            **{name.removeprefix(METRIC): values for name, values in metrics.items()},
            f"{LENGTH} (baseline)": -word_counts(table.texts("output")),
        }
    ).where(added[RAW].notna(), axis=0)
    if added[RAW].count() == added[SCORE].count():
        del scores["the same, if readable"]
    figures = {
        name.removeprefix(HUMAN): [figure(tau_b(scores[x], ratings)) for x in scores]
        for name, ratings in humans.items()
    }
    counts = [f"{count:,}" for count in scores.count()]
    words = pd.DataFrame({"Score": scores.columns, **figures, "Outputs scored": counts})
    if humans:
        text = "Kendall τ-b at output level. Validate the written table for intervals."
        yield Part("Against people", text, words)
