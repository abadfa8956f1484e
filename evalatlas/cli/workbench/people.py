"""The commands about people's ratings: validate and sample."""

from pathlib import Path
from typing import Annotated

import typer

import evalatlas
from evalatlas.cli import console, options
from evalatlas.cli.console import progress_bar, say
from evalatlas.cli.workbench.arguments import (
    Answers,
    Example,
    Group,
    Output,
    Plots,
    Resamples,
    Seed,
    TablePath,
    Where,
    WriteUp,
    check_answers,
    check_targets,
    chosen_table,
    example_for,
)
from evalatlas.cli.workbench.results import finish


def validate(
    table: TablePath = None,
    example: Example = False,
    human: Annotated[
        list[str] | None, typer.Option(help="A column of ratings. Default: every human_ one.")
    ] = None,
    metric: Annotated[
        list[str] | None, typer.Option(help="A column of scores. Default: every metric_ one.")
    ] = None,
    criterion: Annotated[
        str | None,
        typer.Option(help="What to look up in papers. Default: the human column's name."),
    ] = None,
    epsilon: Annotated[
        float,
        typer.Option(
            help="The alt-test's allowance: 0.2 for experts, 0.15 for trained raters, 0.1 for"
            " crowds."
        ),
    ] = 0.1,
    group: Group = None,
    where: Where = None,
    scores: Annotated[
        list[Path] | None,
        typer.Option(metavar="TABLE", help="Take metric_ columns from this table too."),
    ] = None,
    resamples: Resamples = 1000,
    seed: Seed = 0,
    keep_human: Annotated[
        bool, typer.Option("--keep-human", help="Count the rows that are marked is_human too.")
    ] = False,
    format_name: options.Format = None,
    path: Output = None,
    write_up: WriteUp = None,
    plots: Plots = None,
    store: options.Store = None,
    collection: options.Collections = None,
    task: options.Task = None,
) -> None:
    """May I use this judge or metric? A verdict from its agreement with people."""
    source = chosen_table(table, evalatlas.workbench.EXAMPLE_OUTPUTS if example else None)
    check_targets([path, write_up], source, *scores or ())
    console.table_format(path, format_name)  # A wrong name is refused before the work.
    atlas = options.open_store(store, missing_ok=store is None)
    with progress_bar() as progress:
        outcome = evalatlas.workbench.validate(
            source,
            human=human,
            metric=metric,
            resamples=resamples,
            seed=seed,
            keep_human=keep_human,
            group=group,
            epsilon=epsilon,
            where=where,
            scores=scores,
            papers=atlas.select(collection=collection, task=task),
            criterion=criterion,
            progress=progress,
        )
    if write_up:
        console.write_text(outcome.latex, write_up)
    finish(outcome, format_name, path, plots)


def sample(
    table: TablePath = None,
    example: Example = False,
    rubric: options.Rubric = None,
    ratings: Annotated[
        list[Path] | None,
        typer.Option(metavar="SHEET", help="A rated sheet, or a folder of them. Give all so far."),
    ] = None,
    size: Annotated[
        int | None, typer.Option(min=1, help="Items to rate in all. Default: about half.")
    ] = None,
    phases: Annotated[int, typer.Option("--rounds", min=1, max=100, help="How many rounds.")] = 5,
    start: Annotated[
        str | None,
        typer.Option(help="The first round's metric. Default: MoverScore, ROUGE-1 or the first."),
    ] = None,
    criterion: Annotated[
        list[str] | None, typer.Option(help="What people rate. Default: the human_ columns.")
    ] = None,
    scale: Annotated[
        str | None, typer.Option(metavar="LOW-HIGH", help="The ratings' scale, such as 1-5.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of the sheet's order.")] = 0,
    format_name: options.Format = None,
    path: options.Output = None,
    answers: Answers = None,
    plots: Plots = None,
    store: options.Store = None,
) -> None:
    """Write the next blinded sheet for people to rate, or the result once all are rated."""
    source = chosen_table(
        table, example_for(rubric, evalatlas.workbench.EXAMPLE_UNRATED) if example else None
    )
    console.table_format(path, format_name)  # A wrong name is refused before the work.
    check_answers(answers, rubric)
    check_targets([path, answers], source, rubric)
    for target in filter(None, [path, answers]):
        if evalatlas.workbench.may_hold_ratings(target):
            raise evalatlas.UsageError(
                f"{target} may hold ratings; give it to --ratings, and name a new file with -o"
            )
    outcome = evalatlas.workbench.sample(
        source,
        ratings,
        size=size,
        rounds=phases,
        start=start,
        criteria=criterion,
        scale=scale,
        seed=seed,
        rubric=rubric,
    )
    finish(outcome, format_name or (None if path else "csv"), path, plots, answers)
    if outcome.round:
        say("When it is rated, run this command again with it under --ratings, and a new -o.")
