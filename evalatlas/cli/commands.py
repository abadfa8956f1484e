"""Every command, and how errors end one."""

import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from evalatlas.cli.console import say, show_warnings
from extraction.errors import AtlasError, UsageError

# Each command's module, and its function or group. Importing them all would double the start-up.
_COMMANDS = {
    "demo": "dashboard.demo",
    "extract": "extract.extract",
    "app": "dashboard.app",
    "import": "importing.import_results",
    "export": "export.export",
    "correct": "correct.correct",
    "status": "status.status",
    "score": "score.score",
    "questions": "questions.questions",
    "labels": "labels.app",
    "terms": "terms.app",
    "check": "check.check",
    "heds": "heds.app",
    **{name: f"workbench.{name}.{name}" for name in ("validate", "sample", "rescale", "judge")},
}


def build(only: str = "") -> typer.Typer:
    """With every command, unless ``only`` names one."""
    app = typer.Typer(
        help="How NLP papers evaluate generated text, with the sentence that proves it.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in [only] if only in _COMMANDS else _COMMANDS:
        module, _, attribute = _COMMANDS[name].rpartition(".")
        command = getattr(import_module(f"evalatlas.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(f"evalatlas {version('evalatlas')}")
        raise typer.Exit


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
        build("".join(sys.argv[1:2]))(prog_name="evalatlas")
    except AtlasError as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
