"""Every chart of the dashboard, with its title and caption, as an SVG, PNG or PDF file.

>>> from evalatlas import plots
>>> plots.plot(atlas.select(generation_only=True), "adoption").save("adoption.pdf")
"""

import inspect
from collections.abc import Callable
from typing import Any

from evalatlas.plots import associations, counts, guide, judges, overview, trends
from evalatlas.plots.drawing import IMAGE_FORMATS, Drawing, Plot
from evalatlas.plots.results import of_outcome
from evalatlas.selection import Selection
from extraction.errors import UsageError

__all__ = ["IMAGE_FORMATS", "PLOTS", "Drawing", "Plot", "of_outcome", "plot"]

PLOTS: dict[str, Callable[..., Plot]] = {
    "adoption": overview.adoption,
    "adoption-by-collection": overview.adoption_by_collection,
    "finding-tasks": overview.finding_tasks,
    "finding-metrics": overview.finding_metrics,
    "finding-judges": overview.finding_judges,
    "methods-by-task": trends.methods_by_task,
    "tasks-by-year": trends.tasks_by_year,
    "distinct-terms": trends.distinct_terms,
    "top-terms": trends.top_terms,
    "terms-by-year": trends.terms_by_year,
    "rankings": trends.rankings,
    "metrics-and-criteria": associations.metrics_and_criteria,
    "stated-pairs": associations.stated_pairs,
    "judge-or-human": associations.judge_or_human,
    "pairs": associations.pairs,
    "funnel": judges.funnel,
    "judge-agreement": judges.judge_agreement,
    "human-agreement": judges.human_agreement,
    "in-use": guide.in_use,
    "rising-and-fading": guide.rising_and_fading,
    "raters-and-items": guide.raters_and_items,
    "counts": counts.counts,
    "mentions": counts.mentions,
}


def plot(selection: Selection, name: str, **options: Any) -> Plot:
    """The chart of this name in PLOTS. The options are those of its function there."""
    if name not in PLOTS:
        raise UsageError(f"there is no chart {name!r}; the charts are {', '.join(PLOTS)}")
    _, *known = inspect.signature(PLOTS[name]).parameters
    if wrong := [option for option in options if option not in known]:
        raise UsageError(
            f"the chart {name} has no option {wrong[0]}; it has: {', '.join(known) or 'none'}"
        )
    return PLOTS[name](selection, **options)
