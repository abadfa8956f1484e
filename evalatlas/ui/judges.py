"""The Judge versus human page."""

from evalatlas import figures
from evalatlas.ui.charts import shares as charts
from evalatlas.ui.charts.style import colour_of
from evalatlas.ui.components import captions
from evalatlas.ui.components.figure import show_figure
from evalatlas.ui.components.frame import Page
from evalatlas.ui.components.reported_values import judge_values

_STEPS = {
    "uses_llm_judge": "Uses a judge",
    "uses_human_eval": "and human evaluation",
    "validates_judge": "and compares the two",
    "judge_agreement": "and has values on record",
}


def show(page: Page) -> None:
    _funnel(page)
    judge_values(page.papers)


def _funnel(page: Page) -> None:
    figure = figures.funnel(page.papers)
    shares = [captions.share_of(row) for row in figure.table.itertuples()]
    names = figure.table["step"].map(_STEPS)
    show_figure(
        figure,
        name="funnel",
        title="How many judges are checked against people",
        drawn={
            "name": names,
            "colour": figure.table["step"].map(colour_of),
            "caption": shares,
            "label": [f"{name}: {caption}" for name, caption in zip(names, shares, strict=True)],
        },
        chart=charts.funnel,
        which="that have an answer on LLM judges",
        reading=captions.sentences(
            "Each share is of the step before. The last counts only values that a reader found:"
            " one shown in a figure is missed, and the builtin reader misses many more.",
            figure.outside > 0
            and f"Values of {captions.count(figure.outside, 'paper')} that miss an earlier step are"
            " drawn below too.",
        ),
    )
