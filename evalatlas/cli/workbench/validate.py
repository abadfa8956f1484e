"""evalatlas validate"""

from typing import Annotated

import typer

from backend.records.filters import Filters
from backend.records.view import View
from backend.workbench import validation
from backend.workbench.table import read_input
from backend.workbench.validation import Request
from evalatlas.cli import options, output
from evalatlas.cli.console import progress_bar
from evalatlas.cli.workbench import common
from evalatlas.shipped import EXAMPLE_OUTPUTS


def validate(
    table: common.TablePath = None,
    example: common.Example = False,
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
    resamples: Annotated[
        int, typer.Option(min=0, max=100_000, help="For the intervals; 0 leaves them out.")
    ] = 1000,
    seed: common.Seed = 0,
    keep_human: Annotated[
        bool, typer.Option("--keep-human", help="Count the rows that are marked is_human too.")
    ] = False,
    format_name: output.Format = None,
    path: common.Output = None,
    store: options.Store = None,
    collection: options.Collections = None,
    task: options.Task = None,
) -> None:
    """How well a judge or metric agrees with people."""
    rows = read_input(common.source(table, EXAMPLE_OUTPUTS if example else None, path))
    papers = View(options.named_store(store)).papers(Filters.of(collection=collection, task=task))
    request = Request(human or (), metric or (), resamples, seed, keep_human)
    with progress_bar() as progress:
        outcome = validation.validate(rows, request, papers, criterion, progress)
    common.finish(outcome, format_name, path)
