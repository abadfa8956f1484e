"""A whole validation: its verdicts, its figures and its write-up."""

from dataclasses import dataclass, replace

import pandas as pd

from backend.analysis.statistics import KAPPA, KENDALL
from backend.pipeline.job import Progress
from backend.records.selection import Papers
from backend.workbench.outcome import Outcome, Part
from backend.workbench.table import HUMAN, Table
from backend.workbench.validation import literature, summary, verdicts, write_up
from backend.workbench.validation.comparison import Assessment, Comparison, Request
from backend.workbench.validation.figures import Figure, shown_name

_TEXT_COLUMNS = ("human", "metric", "level", "statistic", "vs_length", "against")
_VERDICT_COLUMNS = ["human", "metric", "verdict", "reasons", "statistic", "more_ratings"]


@dataclass(repr=False, kw_only=True)
class Validation(Outcome):
    """``table`` has every figure, and ``shown`` those of the summary.

    The other tables have each pair of a ``human`` and a ``metric`` column: its verdict, its
    confusion matrix, and each annotator's part in its alt-test.
    """

    shown: pd.DataFrame
    verdicts: pd.DataFrame
    confusion: pd.DataFrame
    annotators: pd.DataFrame
    paragraph: str
    latex: str


def validate(
    table: Table, request: Request, papers: Papers | None, criterion: str | None, progress: Progress
) -> Validation:
    group = request.group or table.parent_column
    request = replace(request, group=group, by_text=table.has_drawn_pairs and not group)
    comparison = Comparison(table, request, progress)
    assessments, notes = comparison.run(), comparison.notes
    judged = [one for one in assessments if one.is_judged]
    results, shown = _figures(assessments), _figures(summary.shown_assessments(assessments))
    if shown["value"].isna().any():
        notes.append("A dash stands where a column does not vary, so that nothing can be computed.")
    if any(one.is_aside for one in assessments):
        notes.append("A metric named after one criterion is set beside others only in the table.")
    decided = pd.DataFrame([_verdict(one, request) for one in judged], columns=_VERDICT_COLUMNS)
    paragraphs = write_up.paragraphs(assessments, request)
    parts = [*map(_verdict_part, decided.to_dict("records")), *summary.parts(assessments, request)]
    if papers is not None:
        results = literature.with_reported_values(results, papers, criterion)
        is_shown = pd.MultiIndex.from_frame(results[["human", "metric"]]).isin(
            [(one.human, one.metric) for one in judged]
        )
        parts.append(literature.summarise(results[is_shown]))
    results["against"] = results.pop("against")
    return Validation(
        results.round(6),
        [*parts, Part("For your paper", paragraphs[0]), *(Part("", p) for p in paragraphs[1:])],
        notes,
        shown=shown.round(6),
        verdicts=decided.astype({"more_ratings": "Int64"}),
        confusion=_stacked({o: summary.confusion_of(o) for o in judged if o.ratings.are_labels}),
        annotators=_stacked({one: one.alt_test.annotators for one in judged if one.alt_test}),
        paragraph="\n\n".join(paragraphs),
        latex=write_up.latex(paragraphs, assessments, request),
    )


def _figures(assessments: list[Assessment]) -> pd.DataFrame:
    rows = [(one.human, one.metric, *figure) for one in assessments for figure in one.figures]
    table = pd.DataFrame(rows, columns=["human", "metric", *Figure._fields])
    return table.astype(dict.fromkeys(_TEXT_COLUMNS, "string"))


def _verdict(assessment: Assessment, request: Request) -> tuple[object, ...]:
    answer, reasons, growth = verdicts.decide(assessment, request.epsilon)
    more = verdicts.more_ratings(assessment, growth) if growth else None
    statistic = KAPPA if assessment.ratings.are_categories else KENDALL
    return assessment.human, assessment.metric, answer, " ".join(reasons), statistic, more


def _verdict_part(row: dict[str, str]) -> Part:
    question = f"May I use {shown_name(row['metric'])} for {row['human'].removeprefix(HUMAN)}?"
    return Part(f"{question} {verdicts.HEADLINES[row['verdict']]}", row["reasons"])


def _stacked(tables: dict[Assessment, pd.DataFrame]) -> pd.DataFrame:
    if not tables:
        return pd.DataFrame(columns=["human", "metric"])
    keyed = {(one.human, one.metric): table for one, table in tables.items()}
    stacked = pd.concat(keyed, names=["human", "metric", None])
    return stacked.reset_index(["human", "metric"]).reset_index(drop=True)
