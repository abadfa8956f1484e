"""The Judge versus human page. The task guide shows its reported values too."""

from functools import partial
from typing import Any

import pandas as pd

from evalatlas import Selection, figures
from evalatlas.ui.charts import shares as charts
from evalatlas.ui.charts.strips import strips
from evalatlas.ui.charts.style import colour_of
from evalatlas.ui.components import captions, controls, text, url_widgets
from evalatlas.ui.components.figure import show_figure
from evalatlas.ui.components.frame import Page

_STEPS = {
    "uses_llm_judge": "use an LLM judge",
    "uses_human_eval": "of them also have a human evaluation",
    "validates_judge": "of those compare the two",
}
_FAMILIES = {
    "correlation": "Correlations",
    "coefficient": "Agreement coefficients",
    "share": "Rates",
    "error": "Errors",
    "other": "Other",
}
_GROUPS: dict[str, Any] = {"Criterion": "criterion", "Judge model": "judge_model", "Year": "year"}
# Their statistics have no common scale.
_UNBOUNDED = ("error", "other")
_NOT_FOUND = "Extraction misses some values, so papers report more than these."


def show(page: Page) -> None:
    figure = figures.funnel(page.papers)
    title = "How many judges are checked against people"
    show_figure(figure, name="funnel", title=title, **funnel_drawing(figure))
    judge_values(page.papers)


def funnel_drawing(figure: figures.Figure) -> dict[str, Any]:
    """The arguments with which ``show_figure`` draws a funnel."""
    table = figure.table
    names = [f"{row.n_yes:,} {_STEPS[row.step]}" for row in table.itertuples()]
    shares = map(captions.share_of, table.itertuples())
    return {
        "drawn": {
            "name": names,
            "length": table["n_yes"] / table["n_yes"].max(),
            "colour": table["step"].map(colour_of),
            "label": [f"{name}: {share}" for name, share in zip(names, shares, strict=True)],
        },
        "chart": charts.captioned_bars,
        "which": "that were read for LLM judges",
    }


def judge_values(papers: Selection, subject: str = "") -> None:
    """``subject`` ends each title, as " in Machine Translation" does."""
    with controls.row():
        criteria = url_widgets.several(
            "Only values for these criteria",
            "of",
            figures.valued_criteria(papers),
            placeholder=", ".join(papers.filters.criterion) or "All",
            accept_new_options=True,
            width=300,
        )
        if present := figures.statistic_families(papers, criteria):
            family = controls.segments("Statistics", "family", {_FAMILIES[f]: f for f in present})
            help_text = "Otherwise a paper with many values outweighs the others."
            per_paper = url_widgets.switch("Count each paper once", "per_paper", True, help_text)
    named = [*(criteria or papers.filters.criterion), *papers.filters.judge_model]
    subject += f": {', '.join(named)}" if named else ""
    title = f"How well judges agree with people{subject}"
    wanted = f"value for {', '.join(named)}" if named else "value"
    which = f"in which a {wanted} was found"
    if not present:
        text.heading(title)
        missing = f"No {wanted} was found in these papers."
        text.notice(
            f"{missing} They may still report some, since extraction misses values.", "neutral"
        )
        return
    values = partial(
        figures.judge_agreement, papers, family, criteria=criteria, per_paper=per_paper
    )
    _show(values(), "judge-agreement", title, which, per_paper)
    by = controls.segments("Break down by", "by", _GROUPS)
    heading = next(name for name, group in _GROUPS.items() if group == by).lower()
    groups = values(by)
    if groups.table.groupby("statistic")["group"].nunique().max() > 1:
        _show(
            groups, "judge-agreement-groups", f"Agreement by {heading}{subject}", which, per_paper
        )
    else:
        text.note(f"These values are too few or too alike to break down by {heading}.")


def rater_values(papers: Selection, subject: str) -> None:
    title, which = f"How well raters agree with each other{subject}", "in which a value was found"
    _show(figures.rater_agreement(papers), "human-agreement", title, which, per_paper=True)


def _show(figure: figures.Values, name: str, title: str, which: str, per_paper: bool) -> None:
    """Draws a row for each statistic or group. Statistics on one scale share an axis."""
    table = figure.table
    groups, values = (table[table["kind"] == kind] for kind in ("summary", "value"))
    is_pooled = table["group"] == figures.ALL_VALUES
    panels = (
        table["family"].map(_FAMILIES).mask(table["family"].isin(_UNBOUNDED), table["statistic"])
    )
    votes = "the papers' own means" if per_paper else "all values"
    show_figure(
        figure,
        name=name,
        title=title,
        drawn={
            "panel": panels if panels.nunique() > 1 else "",
            "row": table["statistic"].where(is_pooled, table["statistic"] + ": " + table["group"]),
            "label": [*map(_summary_label, groups.itertuples()), *_value_labels(values)],
        },
        chart=partial(strips, colour=colour_of(figure.fields[0])),
        which=which,
        reading=f"Each dot is one value. With {figures.LEAST_PAPERS} papers or more, a diamond"
        f" marks the mean and a band the middle half. {_NOT_FOUND}",
        method=f"The diamond is the mean, and the band the middle half, of {votes}. A row needs"
        f" {figures.LEAST_PAPERS} papers for them, and smaller groups are pooled as “All others”."
        " Papers differ in data, level and raters, so this is no ranking.",
    )


def _summary_label(row: Any) -> str:
    counts = f"{captions.count(row.n_values, 'value')} from {captions.count(row.n_papers, 'paper')}"
    spread = f"mean {row.mean:.3f}, median {row.median:.3f}, middle half {row.q1:.3f}–{row.q3:.3f}"
    label = f"{row.statistic}, {row.group}: {counts}"
    return label if pd.isna(row.mean) else f"{label}, {spread}"


def _value_labels(values: pd.DataFrame) -> list[str]:
    labels = values["statistic"] + " = " + values["value"].round(4).astype("string")
    for part in ("criterion", "judge_model", "dataset", "level", "paper_id"):
        labels += (", " + values[part]).fillna("")
    return list(labels.tolist())
