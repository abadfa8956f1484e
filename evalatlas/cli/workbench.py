"""The commands of the workbench."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

import evalatlas
from evalatlas.cli import console, options
from evalatlas.cli.console import count, printable, progress_bar, say

if TYPE_CHECKING:
    from evalatlas.workbench import ModelOptions, Outcome

_MODELS = "Models"
_SHOWN = 5
TablePath = Annotated[
    Path | None,
    typer.Argument(metavar="TABLE", help="CSV, XLSX or JSON Lines.", show_default=False),
]
Example = Annotated[bool, typer.Option("--example", help="Try a small fictional table.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write the table here.")]
Seed = Annotated[int, typer.Option(min=0, help="The seed of all that is random.")]
Limit = Annotated[
    int | None, typer.Option(min=1, help="Only random whole items, of about this many rows.")
]
Model = Annotated[
    str | None, typer.Option(help="A model on Ollama, or at --api-base.", rich_help_panel=_MODELS)
]
RetryFailed = Annotated[
    bool,
    typer.Option("--retry-failed", help="Ask again what failed before.", rich_help_panel=_MODELS),
]
Resamples = Annotated[
    int, typer.Option(min=0, max=100_000, help="For the intervals; 0 leaves them out.")
]
Group = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Keep rows together by this, such as a document's id."),
]
Where = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Only these rows. Repeatable.")
]
Criteria = Annotated[
    list[str] | None, typer.Option(help="Only this criterion of the rubric. Repeatable.")
]
Answers = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="With a rubric, write each sentence's and pair's answer too."
    ),
]
Plots = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Write each chart there, as PDF and PNG.")
]
WriteUp = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write a paragraph and a table for your paper, as LaTeX."),
]
Encoder = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FOLDER",
        help="An ONNX encoder on the Hugging Face Hub or in a folder, or none.",
    ),
]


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
    source = _source(table, evalatlas.workbench.EXAMPLE_OUTPUTS if example else None)
    _check_targets([path, write_up], source, *scores or ())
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
    _finish(outcome, format_name, path, plots)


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
    source = _source(
        table, _example(rubric, evalatlas.workbench.EXAMPLE_UNRATED) if example else None
    )
    console.table_format(path, format_name)  # A wrong name is refused before the work.
    _check_answers(answers, rubric)
    _check_targets([path, answers], source, rubric)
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
    _finish(outcome, format_name or (None if path else "csv"), path, plots, answers)
    if outcome.round:
        say("When it is rated, run this command again with it under --ratings, and a new -o.")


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
    source = _source(table, evalatlas.workbench.EXAMPLE_JUDGMENTS if example else None)
    console.table_format(path, format_name)  # A wrong name is refused before the work.
    if example and model:
        rubric = rubric or evalatlas.workbench.EXAMPLE_RUBRIC
    _check_targets([path], source, rubric)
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
    _finish(outcome, format_name, path, plots)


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
    source = _source(
        table, _example(rubric, evalatlas.workbench.EXAMPLE_OUTPUTS) if example else None
    )
    console.table_format(path, format_name)  # A wrong name is refused before the work.
    _check_answers(answers, rubric)
    _check_targets([path, answers], source, rubric)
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
    _finish(outcome, format_name, path, plots, answers)


def revise(
    rubric: Annotated[
        str, typer.Option(metavar="PRESET|FILE", help="The rubric with the principles.")
    ],
    model: Annotated[
        str, typer.Option(help="A model on Ollama, or at --api-base.", rich_help_panel=_MODELS)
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
    source = _source(table, evalatlas.rubrics.example(rubric) if example else None)
    console.table_format(path, format_name)  # A wrong name is refused before the work.
    _check_targets([path], source, rubric)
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
    _finish(outcome, format_name or (None if path else "csv"), path, plots)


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
    source = _source(table, evalatlas.workbench.EXAMPLE_OUTPUTS if example else None)
    console.format_for(path, None, {"json": "json"})  # A wrong name is refused before the work.
    console.table_format(out_of_fold, None)
    _check_targets([path, out_of_fold], source)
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
    _finish(outcome, None, out_of_fold, plots)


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
    source = _source(table, evalatlas.workbench.EXAMPLE_UNRATED if example else None)
    console.table_format(path, format_name)  # A wrong name is refused before the work.
    _check_targets([path], source, metric)
    with progress_bar() as progress:
        outcome = evalatlas.workbench.apply(metric, source, encoder=encoder, progress=progress)
    _finish(outcome, format_name or (None if path else "csv"), path)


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


def _example(rubric: str | None, usual: Path) -> Path:
    return (
        evalatlas.rubrics.example(rubric)
        if rubric and evalatlas.rubrics.preset_name(rubric)
        else usual
    )


def _source(table: Path | None, example: Path | None) -> Path:
    """The one table that is named."""
    if (table is None) == (example is None):
        raise evalatlas.UsageError("name a table, or try --example")
    return table or example or Path()


def _check_answers(answers: Path | None, rubric: str | None) -> None:
    if answers and not rubric:
        raise evalatlas.UsageError("--answers goes with --rubric")
    console.table_format(answers, None)


def _check_targets(targets: list[Path | None], *inputs: Path | str | None) -> None:
    """Raises UsageError if a file to write would replace an input, or another of them."""
    named = [target.resolve() for target in targets if target]
    if len(set(named)) < len(named):
        raise evalatlas.UsageError("two results would go to one file; give each its own")
    for target in targets:
        console.keep_apart(target, *(Path(given) for given in inputs if given))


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


def _finish(
    outcome: "Outcome",
    format_name: str | None,
    path: Path | None,
    plots: Path | None = None,
    answers: Path | None = None,
) -> None:
    """Writes the outcome. The summary goes to standard output, unless the table does."""
    for note in outcome.notes:
        say(note)
    text = str(outcome)
    if format_name or path:
        console.write_table(outcome.table, format_name, path)
    if (format_name or path) and console.is_standard(path):
        say(text)
    else:
        print(printable(text))
    if answers and isinstance(outcome, evalatlas.workbench.RubricOutcome):
        console.write_table(outcome.answers, None, answers)
    if plots:
        _write_plots(outcome, plots)
    for failure in outcome.failures[:_SHOWN]:
        say(f"Failed: {failure}")
    if outcome.failures:
        say(
            f"{count(len(outcome.failures), outcome.what_fails)} failed. --retry-failed asks again."
        )
        raise typer.Exit(1)


def _write_plots(outcome: "Outcome", folder: Path) -> None:
    if not (drawings := evalatlas.plots.of_outcome(outcome)):
        say("This result has no chart.")
        return
    folder.mkdir(parents=True, exist_ok=True)
    for drawing in drawings:
        drawing.save(folder / f"{drawing.name}.png")
        drawing.save(folder / f"{drawing.name}.pdf", bare=True)
    say(f"Wrote to {folder}: {', '.join(drawing.name for drawing in drawings)}")
