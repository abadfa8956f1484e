"""The commands of trained metrics: train and apply."""

from pathlib import Path
from typing import Annotated

import typer

import evalatlas
from evalatlas.cli import console, options
from evalatlas.cli.console import progress_bar
from evalatlas.cli.workbench.arguments import (
    Encoder,
    Example,
    Group,
    Plots,
    Resamples,
    Seed,
    TablePath,
    Where,
    check_targets,
    chosen_table,
)
from evalatlas.cli.workbench.results import finish


def train(
    path: Annotated[Path, typer.Option("--output", "-o", help="Write the metric here, as JSON.")],
    table: TablePath = None,
    example: Example = False,
    ratings: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Learn these ratings. Default: learn from references."),
    ] = None,
    feature: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="With --ratings, learn from these numbers too."),
    ] = None,
    name: Annotated[str, typer.Option(help="The metric's name, as in metric_NAME.")] = "trained",
    encoder: Encoder = None,
    group: Group = None,
    where: Where = None,
    folds: Annotated[int, typer.Option(min=2, max=20, help="Folds for its validation.")] = 5,
    resamples: Resamples = 1000,
    seed: Seed = 0,
    out_of_fold: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the table with its held-out scores.")
    ] = None,
    plots: Plots = None,
    store: options.Store = None,
) -> None:
    """Train a small metric from references alone, or from ratings, and validate it.

    These are small versions of SEScore and QSalience, not their authors' models.
    """
    source = chosen_table(table, evalatlas.workbench.EXAMPLE_OUTPUTS if example else None)
    console.format_for(path, None, {"json": "json"})  # A wrong name is refused before the work.
    console.table_format(out_of_fold, None)
    check_targets([path, out_of_fold], source)
    with progress_bar() as progress:
        outcome = evalatlas.workbench.train(
            source,
            ratings=ratings,
            features=feature,
            name=name,
            encoder=encoder,
            group=group,
            where=where,
            folds=folds,
            resamples=resamples,
            seed=seed,
            progress=progress,
        )
    console.write_text(outcome.metric.to_json(), path)
    finish(outcome, None, out_of_fold, plots)


def apply(
    metric: Annotated[Path, typer.Argument(help="A file that `evalatlas train` wrote.")],
    table: TablePath = None,
    example: Example = False,
    encoder: Encoder = None,
    format_name: options.Format = None,
    path: options.Output = None,
    store: options.Store = None,
) -> None:
    """Score a table with a trained metric."""
    source = chosen_table(table, evalatlas.workbench.EXAMPLE_UNRATED if example else None)
    console.table_format(path, format_name)  # A wrong name is refused before the work.
    check_targets([path], source, metric)
    with progress_bar() as progress:
        outcome = evalatlas.workbench.apply(metric, source, encoder=encoder, progress=progress)
    finish(outcome, format_name or (None if path else "csv"), path)
