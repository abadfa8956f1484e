"""evalatlas sample"""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from backend.workbench import sampling, table
from backend.workbench import table as tables
from backend.workbench.casf import Pool
from backend.workbench.table import read_input
from evalatlas.cli import options, output
from evalatlas.cli.console import say
from evalatlas.cli.workbench import common
from evalatlas.shipped import EXAMPLE_UNRATED
from extraction.errors import UsageError


def sample(
    table: common.TablePath = None,
    example: common.Example = False,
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
    seed: Annotated[int, typer.Option(help="The seed of the sheet's order.")] = 0,
    format_name: output.Format = None,
    path: output.Output = None,
    store: options.Store = None,
) -> None:
    """Write the next blinded sheet for people to rate, or the result once all are rated."""
    source = common.source(table, EXAMPLE_UNRATED if example else None, path)
    _spare_ratings(path)
    files = [file for given in ratings or [] for file in _sheets_in(given, source)]
    notes: list[str] = []
    pool = Pool.of(read_input(source), notes)
    design = sampling.Design(size, phases, start, criterion or (), seed)
    number, outcome = sampling.advance(pool, design, [*map(sampling.read_sheet, files)], notes)
    common.finish(outcome, format_name or (None if path else "csv"), path)
    if number:
        say("When it is rated, run this command again with it under --ratings, and a new -o.")


def _sheets_in(given: Path, table: Path) -> list[Path]:
    if not given.is_dir():
        return [given]
    files = (p for p in given.iterdir() if output.suffix_of(p) in ("csv", "tsv", "xlsx", "jsonl"))
    return sorted(p for p in files if not p.name.startswith((".", "~")) and not p.samefile(table))


def _spare_ratings(path: Path | None) -> None:
    """Running a round's command again must not replace the sheet that people have filled in."""
    if not (path and path.is_file() and path.stat().st_size):
        return
    with suppress(UsageError):
        found = table.read_input(path)
        if "system" in found or (sampling.KEY in found and not found.chosen(tables.HUMAN)):
            return
    raise UsageError(f"{path} may hold ratings; give it to --ratings, and name a new file with -o")
