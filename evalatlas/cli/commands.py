"""Every command, and how errors end one."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from evalatlas.cli import (
    correct,
    dashboard,
    export,
    extract,
    importing,
    labels,
    questions,
    score,
    status,
    terms,
)
from evalatlas.cli.console import say, show_warnings
from extraction.errors import AtlasError, UsageError

app = typer.Typer(
    help="How NLP papers evaluate generated text, with the sentence that proves it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("demo")(dashboard.demo)
app.command("extract")(extract.extract)
app.command("app")(dashboard.app)
app.command("import")(importing.import_results)
app.command("export")(export.export)
app.command("correct")(correct.correct)
app.command("status")(status.status)
app.command("score")(score.score)
app.command("questions")(questions.questions)
app.add_typer(labels.app, name="labels")
app.add_typer(terms.app, name="terms")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"evalatlas {version('evalatlas')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    pass


def run() -> None:
    show_warnings()
    try:
        app(prog_name="evalatlas")
    except AtlasError as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
