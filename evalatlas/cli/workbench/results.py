"""Printing and writing a workbench tool's result."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

import evalatlas
from evalatlas.cli import console
from evalatlas.cli.console import count, printable, say

if TYPE_CHECKING:
    from evalatlas.workbench import Outcome


_SHOWN = 5


def finish(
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
