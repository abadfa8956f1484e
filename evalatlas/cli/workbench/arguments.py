"""The arguments that the workbench's commands share, and their checks."""

from pathlib import Path
from typing import Annotated

import typer

import evalatlas
from evalatlas.cli import console

MODELS = "Models"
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
    str | None, typer.Option(help="A model on Ollama, or at --api-base.", rich_help_panel=MODELS)
]
RetryFailed = Annotated[
    bool,
    typer.Option("--retry-failed", help="Ask again what failed before.", rich_help_panel=MODELS),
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


def chosen_table(table: Path | None, example: Path | None) -> Path:
    """The one table that is named."""
    if (table is None) == (example is None):
        raise evalatlas.UsageError("name a table, or try --example")
    return table or example or Path()


def example_for(rubric: str | None, usual: Path) -> Path:
    return (
        evalatlas.rubrics.example(rubric)
        if rubric and evalatlas.rubrics.preset_name(rubric)
        else usual
    )


def check_answers(answers: Path | None, rubric: str | None) -> None:
    if answers and not rubric:
        raise evalatlas.UsageError("--answers goes with --rubric")
    console.table_format(answers, None)


def check_targets(targets: list[Path | None], *inputs: Path | str | None) -> None:
    """Raises UsageError if a file to write would replace an input, or another of them."""
    named = [target.resolve() for target in targets if target]
    if len(set(named)) < len(named):
        raise evalatlas.UsageError("two results would go to one file; give each its own")
    for target in targets:
        console.keep_apart(target, *(Path(given) for given in inputs if given))
