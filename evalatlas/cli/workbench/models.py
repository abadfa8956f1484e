"""The commands in which a model judges, revises or rescales, and the list of rubrics."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

import evalatlas
from evalatlas.cli import console, options
from evalatlas.cli.console import printable, progress_bar, say
from evalatlas.cli.workbench.arguments import (
    MODELS,
    Answers,
    Criteria,
    Example,
    Limit,
    Model,
    Output,
    Plots,
    RetryFailed,
    Seed,
    TablePath,
    check_answers,
    check_targets,
    chosen_table,
    example_for,
)
from evalatlas.cli.workbench.results import finish

if TYPE_CHECKING:
    from evalatlas.workbench import ModelOptions


def judge(
    table: TablePath = None,
    example: Example = False,
    rubric: options.Rubric = None,
    criterion: Criteria = None,
    name: Annotated[
        str | None, typer.Option(help="The judge's name in a rubric's columns. Default: judge.")
    ] = None,
    reports: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="InstructScore's reports. Default: the column report."),
    ] = None,
    limit: Limit = None,
    seed: Seed = 0,
    model: Model = None,
    host: options.Hosts = None,
    api_base: options.ApiBase = None,
    think: options.Think = None,
    workers: options.Calls = None,
    retry_failed: RetryFailed = False,
    format_name: options.Format = None,
    path: Output = None,
    answers: Answers = None,
    plots: Plots = None,
    store: options.Store = None,
) -> None:
    """Have a model answer a rubric's questions, or list and score each output's errors.

    Without a rubric, this is InstructScore's method on a general model, not the authors' own.
    """
    source = chosen_table(
        table, example_for(rubric, evalatlas.workbench.EXAMPLE_OUTPUTS) if example else None
    )
    console.table_format(path, format_name)  # A wrong name is refused before the work.
    check_answers(answers, rubric)
    check_targets([path, answers], source, rubric)
    with _calling(
        model,
        store,
        hosts=host,
        api_base=api_base,
        think=think,
        workers=workers,
        retry_failed=retry_failed,
    ) as calling:
        outcome = evalatlas.workbench.judge(
            source,
            model=model,
            reports=reports,
            rubric=rubric,
            criteria=criterion,
            name=name,
            limit=limit,
            seed=seed,
            **calling,
        )
    finish(outcome, format_name, path, plots, answers)


def revise(
    rubric: Annotated[
        str, typer.Option(metavar="PRESET|FILE", help="The rubric with the principles.")
    ],
    model: Annotated[
        str, typer.Option(help="A model on Ollama, or at --api-base.", rich_help_panel=MODELS)
    ],
    table: TablePath = None,
    example: Example = False,
    pipeline: Annotated[
        Literal["iterative", "individual"],
        typer.Option(help="Take the principles one after another, or each alone."),
    ] = "iterative",
    appraise: Annotated[
        bool, typer.Option("--appraise", help="Have the model rate the case before each step.")
    ] = False,
    criterion: Criteria = None,
    limit: Limit = None,
    seed: Seed = 0,
    host: options.Hosts = None,
    api_base: options.ApiBase = None,
    think: options.Think = None,
    workers: options.Calls = None,
    retry_failed: RetryFailed = False,
    format_name: options.Format = None,
    path: options.Output = None,
    plots: Plots = None,
    store: options.Store = None,
) -> None:
    """Revise outputs by a rubric's principles, and keep every step.

    This is a tool for studying guided generation. It is not counselling.
    """
    source = chosen_table(table, evalatlas.rubrics.example(rubric) if example else None)
    console.table_format(path, format_name)  # A wrong name is refused before the work.
    check_targets([path], source, rubric)
    with _calling(
        model,
        store,
        hosts=host,
        api_base=api_base,
        think=think,
        workers=workers,
        retry_failed=retry_failed,
    ) as calling:
        outcome = evalatlas.workbench.revise(
            source,
            rubric=rubric,
            model=model,
            pipeline=pipeline,
            appraise=appraise,
            criteria=criterion,
            limit=limit,
            seed=seed,
            **calling,
        )
    finish(outcome, format_name or (None if path else "csv"), path, plots)


def rescale(
    table: TablePath = None,
    example: Example = False,
    rubric: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your rubric for 0 to 100, as text.")
    ] = None,
    static: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=SCORE", help="A label's static score. Repeat it for each."),
    ] = None,
    recorded: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Scores or replies to use in place of a model."),
    ] = None,
    limit: Limit = None,
    seed: Seed = 0,
    model: Model = None,
    host: options.Hosts = None,
    api_base: options.ApiBase = None,
    think: options.Think = None,
    workers: options.Calls = None,
    retry_failed: RetryFailed = False,
    format_name: options.Format = None,
    path: Output = None,
    plots: Plots = None,
    store: options.Store = None,
) -> None:
    """Turn labels and their explanations into scores from 0 to 100."""
    source = chosen_table(table, evalatlas.workbench.EXAMPLE_JUDGMENTS if example else None)
    console.table_format(path, format_name)  # A wrong name is refused before the work.
    if example and model:
        rubric = rubric or evalatlas.workbench.EXAMPLE_RUBRIC
    check_targets([path], source, rubric)
    with _calling(
        model,
        store,
        hosts=host,
        api_base=api_base,
        think=think,
        workers=workers,
        retry_failed=retry_failed,
    ) as calling:
        outcome = evalatlas.workbench.rescale(
            source,
            model=model,
            rubric=rubric,
            recorded=recorded,
            static=static,
            limit=limit,
            seed=seed,
            **calling,
        )
    finish(outcome, format_name, path, plots)


def show_rubric(
    rubric: Annotated[
        str | None,
        typer.Argument(help="A preset to print, or a file to check. Default: list presets."),
    ] = None,
    path: Annotated[
        Path | None, typer.Option("--output", "-o", help="Copy the preset to this new file.")
    ] = None,
    store: options.Store = None,
) -> None:
    """List the preset rubrics, copy one to edit, or check your own."""
    rubrics = evalatlas.rubrics
    if preset := rubric and rubrics.preset_name(rubric):
        if path and path.is_file() and path.stat().st_size:
            raise evalatlas.UsageError(f"{path} exists, and a copy would replace it")
        console.write_text(rubrics.text(preset), path)
    elif path:
        raise evalatlas.UsageError(f"-o copies a preset: {', '.join(rubrics.PRESETS)}")
    elif rubric:
        for name, unit, answer, _ in rubrics.criteria(rubric).to_numpy():
            print(printable(f"{name}, for each {unit}. {answer}"))
    else:
        for preset, name, credit in rubrics.presets().to_numpy():
            print(f"{preset}: {name}\n    {credit}")


@contextmanager
def _calling(model: str | None, directory: Path | None, **given: Any) -> Iterator["ModelOptions"]:
    """The options for a model, with a progress bar. There are none without a model."""
    if not model:
        yield {}
        return
    store = options.open_store(directory, missing_ok=True).directory
    try:
        with progress_bar() as progress:
            yield cast("ModelOptions", {"store": store, "progress": progress, **given})
    except (KeyboardInterrupt, evalatlas.ReaderUnavailableError):
        say("Stopped. Any answers so far are stored, and the same command resumes.")
        raise
