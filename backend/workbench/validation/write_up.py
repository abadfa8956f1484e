"""A validation as a paragraph and a LaTeX table, for the user's own paper."""

from collections.abc import Iterator

import pandas as pd

from backend.analysis.statistics import BALANCED, KAPPA, KENDALL
from backend.exchange.latex import latex_table
from backend.exchange.markup import latex_text
from backend.workbench.outcome import format_estimate, format_p
from backend.workbench.table import HUMAN
from backend.workbench.validation import alt_test, bias, pairwise, permutation
from backend.workbench.validation.comparison import PEOPLE_ALPHA, Assessment, Request
from backend.workbench.validation.figures import ITEM, MAJORITY, OUTPUT, SYSTEM, Figure, shown_name
from backend.workbench.validation.summary import has_intervals, resampled, shown_assessments

# The table's columns: a statistic and its levels, for scores and for categories.
_OF_SCORES = {
    "Pooled τ-b": (KENDALL, OUTPUT),
    "Within-item τ-b": (KENDALL, ITEM),
    "SPA": (pairwise.SOFT_ACCURACY, SYSTEM),
}
_OF_CATEGORIES = {
    "Cohen's κ": (KAPPA, MAJORITY, OUTPUT),
    "Balanced accuracy": (BALANCED, MAJORITY, OUTPUT),
    "Same in both orders": (bias.CONSISTENT, OUTPUT),
}
_OF_BOTH = {
    "Winning rate": (alt_test.WINNING_RATE, OUTPUT),
    "Advantage": (alt_test.ADVANTAGE, OUTPUT),
}


def paragraphs(assessments: list[Assessment], request: Request) -> list[str]:
    """For each criterion, what was compared and what came of it. The last ends with the methods."""
    shown, found = shown_assessments(assessments), []
    for human in dict.fromkeys(one.human for one in shown):
        own = [one for one in shown if one.human == human]
        found.append([*_setting(own), *(sentence for one in own for sentence in _result(one))])
    sentences = found[-1]
    if any(one.alt_test for one in shown):
        sentences.append(
            "The alt-test is the alternative annotator test (Calderon et al., 2025), here with"
            f" ε = {request.epsilon:g}."
        )
    if has_intervals(shown):
        sentences.append(f"Brackets give {resampled(request)}.")
    return [" ".join(own) for own in found]


def _name(column: str) -> str:
    return shown_name(column.removeprefix(HUMAN)).replace("_", " ")


def _in_print(figure: Figure) -> str:
    return format_estimate(figure.value, figure.low, figure.high, 2).replace("-", "−")


def _setting(own: list[Assessment]) -> Iterator[str]:
    widest = max(own, key=lambda one: len(one.ratings.rows))
    rows = widest.ratings.rows
    people = rows.loc[rows["annotator"] != "", "annotator"].nunique()
    yield (
        f"We compared automatic judgments with {len(rows):,} human ratings of {_name(widest.human)}"
        f" on {len(widest.ratings.outputs):,} outputs"
        + (f", by {people:,} annotators." if people > 1 else ".")
    )
    if alpha := widest.figure(PEOPLE_ALPHA):
        yield f"Krippendorff's α among the annotators was {_in_print(alpha)}."


def _result(assessment: Assessment) -> Iterator[str]:
    def stated(statistic: str, *levels: str) -> str:
        figure = assessment.figure(statistic, *levels)
        return _in_print(figure) if figure else ""

    ratings = assessment.ratings
    subject = f"For {_name(assessment.metric)}, on {ratings.compared:,} outputs"
    if ratings.rows["metric"].nunique() == 1:
        if assessment.is_judged:
            yield f"{subject}, every answer was the same."
    elif ratings.are_categories and (kappa := stated(KAPPA, MAJORITY, OUTPUT)):
        basis = "the ratings" if ratings.majority is None else "the majority label (no tied votes)"
        balanced = stated(BALANCED, MAJORITY, OUTPUT)
        yield f"{subject}, Cohen's κ with {basis} was {kappa} and balanced accuracy {balanced}."
    elif pooled := stated(KENDALL):
        within = f" and {tau} within items" if (tau := stated(KENDALL, ITEM)) else ""
        yield f"{subject}, Kendall's τ-b was {pooled} over all outputs{within}."
    if same := assessment.figure(bias.CONSISTENT):
        yield f"It gave the same answer in both orders for {same.value:.0%} of the pairs."
    if (p := assessment.figure(permutation.P_VALUE)) and p.against:
        test_result = f"one-sided permutation test, {format_p(p.value)}"
        yield f"It ranked below {_name(p.against)} ({test_result})."
    if test := assessment.alt_test:
        yield (
            f"It {'passed' if test.passes else 'failed'} the alt-test, with a winning rate of"
            f" {test.winning_rate:.2f} and an advantage probability of {test.advantage:.2f}."
        )


def latex(prose: list[str], assessments: list[Assessment], request: Request) -> str:
    """The paragraphs of ``prose``, and a table float of the main figures."""
    shown = shown_assessments(assessments)
    table = pd.DataFrame([_row(one) for one in shown]).dropna(axis=1, how="all")
    criteria = table["Criterion"].unique()
    caption = [f"Agreement with human ratings of {', '.join(criteria)}. n counts outputs."]
    if len(criteria) == 1:
        del table["Criterion"]
    if "SPA" in table:
        caption.append("SPA is the soft pairwise accuracy on systems.")
    if "Advantage" in table:
        caption.append(
            f"Winning rate and advantage are the alt-test's, at ε = {request.epsilon:g}."
        )
    if has_intervals(shown):
        caption.append(f"Brackets give {resampled(request)}.")
    body, words = latex_table(table).decode().rstrip(), latex_text(" ".join(caption))
    if "\\begin{longtable}" in body:  # A table of several pages cannot float.
        lines = [body, f"\\noindent {words}"]
    else:
        label = f"\\caption{{{words}}}\\label{{tab:validation}}"
        lines = ["\\begin{table*}[t]\\centering", body, label, "\\end{table*}"]
    text = "\n\n".join(map(latex_text, prose))
    return "\n".join([text, "", *lines, ""])


def _row(assessment: Assessment) -> dict[str, object]:
    row: dict[str, object] = {
        "Criterion": _name(assessment.human),
        "Metric": _name(assessment.metric),
        "n": assessment.ratings.compared,
    }
    own = _OF_CATEGORIES if assessment.ratings.are_categories else _OF_SCORES
    for heading, place in (_OF_SCORES | _OF_CATEGORIES | _OF_BOTH).items():
        row[heading] = None
        if heading in own | _OF_BOTH and (figure := assessment.figure(*place)):
            row[heading] = _in_print(figure)
    return row
