"""The options and the output that the four commands share."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from backend.exchange.markup import aligned
from backend.workbench.calls import Caller
from backend.workbench.table import Outcome, Part
from evalatlas.cli import options, output
from evalatlas.cli.console import count, printable, progress_bar, say
from extraction.errors import ReaderUnavailableError, UsageError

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
Model = Annotated[str | None, typer.Option(help="An Ollama model.", rich_help_panel=_MODELS)]
Workers = Annotated[
    int | None,
    typer.Option(
        min=1, max=256, help="Calls at a time. Default: one a host.", rich_help_panel=_MODELS
    ),
]
RetryFailed = Annotated[
    bool,
    typer.Option("--retry-failed", help="Ask again what failed before.", rich_help_panel=_MODELS),
]


def source(table: Path | None, example: Path | None, target: Path | None) -> Path:
    """Raises UsageError unless there is one table, which ``target`` would not replace."""
    if (table is None) == (example is None):
        raise UsageError("name a table, or try --example")
    path = table or example or Path()
    output.keep_apart(target, path)
    return path


@contextmanager
def calling(
    store: Path | None, model: str, hosts: list[str] | None, workers: int | None, retry: bool
) -> Iterator[Caller]:
    directory = options.named_store(store)
    try:
        with progress_bar() as progress:
            yield Caller(directory, model, progress, tuple(hosts or ()), workers, retry)
    except (KeyboardInterrupt, ReaderUnavailableError):
        say("Stopped. Any answers so far are stored, and the same command resumes.")
        raise


def finish(outcome: Outcome, format_name: str | None, path: Path | None) -> None:
    """The summary goes to standard output, unless the table does."""
    for note in outcome.notes:
        say(note)
    text = "\n\n".join(filter(None, map(_printed, outcome.summary)))
    if format_name or path:
        output.write_table(outcome.table, format_name, path)
    if (format_name or path) and output.is_standard(path):
        say(text)
    else:
        print(printable(text))
    for failure in outcome.failures[:_SHOWN]:
        say(f"Failed: {failure}")
    if outcome.failures:
        say(f"{count(len(outcome.failures), 'row')} failed. --retry-failed asks again.")
        raise typer.Exit(1)


def _printed(part: Part) -> str:
    heading = [part.heading, "-" * len(part.heading)] * bool(part.heading)
    rows = [] if part.table is None else aligned(part.table)
    return "\n".join([*heading, *textwrap.wrap(part.text, 100), *rows])
