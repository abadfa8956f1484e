"""The command line. Each command parses its options, makes one call of the library, and prints.

No module here imports the library's slow parts at its top, so that ``--help`` answers at once.
"""

import gc
import io
import os
import sys
from typing import Annotated

import typer

import evalatlas
from evalatlas.cli import (
    check,
    correct,
    dashboard,
    export,
    extract,
    heds,
    labels,
    publish,
    questions,
    readers,
    screening,
    search,
    workbench,
)
from evalatlas.cli.console import say, show_warnings

app = typer.Typer(
    help="How NLP papers evaluate generated text, with the sentence that proves it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(dashboard.demo)
app.command()(extract.extract)
app.command()(dashboard.app)
app.command("import")(extract.import_results)
app.command()(export.export)
app.command()(publish.plot)
app.command()(publish.report)
app.command()(publish.bundle)
app.command()(search.search)
app.command()(screening.show)
app.command()(correct.correct)
app.command()(screening.exclude)
app.command()(screening.include)
app.command()(screening.remove)
app.command()(export.status)
app.command()(labels.score)
app.command()(readers.audition)
app.command()(questions.questions)
app.command()(questions.review)
app.command()(check.check)
app.command()(workbench.validate)
app.command()(workbench.sample)
app.command()(workbench.rescale)
app.command("rubric")(workbench.show_rubric)
app.command()(workbench.judge)
app.command()(workbench.revise)
app.command()(workbench.train)
app.command()(workbench.apply)
app.add_typer(readers.app, name="readers")
app.add_typer(labels.app, name="labels")
app.add_typer(correct.terms, name="terms")
app.add_typer(heds.app, name="heds")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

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
    """Runs the command of ``sys.argv``, and exits.

    0: done. 1: some or all of the work failed. 2: wrong usage. 130: interrupted.
    """
    # The list of commands is plain text, since loading Rich would double the time that it takes.
    names_command = any(not argument.startswith("-") for argument in sys.argv[1:])
    app.rich_markup_mode = "rich" if names_command else None
    try:
        with show_warnings():
            app(prog_name="evalatlas")
    except evalatlas.AtlasError as error:
        say("\n".join([*getattr(error, "__notes__", []), f"Error: {error}"]))
        sys.exit(2 if isinstance(error, evalatlas.UsageError) else 1)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal that lacks κ must not end a command.
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(50_000)  # Imports and a large store make many objects, and few cycles.
    try:
        try:
            run()
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # As in `evalatlas export papers | head`.
        _discard_output()
    except OSError as error:  # Such as a full disk behind standard output.
        _discard_output()
        say(f"Error: {error.strerror or error}: {error.filename or 'standard output'}")
        sys.exit(1)


def _discard_output() -> None:
    """Keeps Python from failing again as it flushes standard output on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
