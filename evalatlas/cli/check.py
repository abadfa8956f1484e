"""evalatlas check"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from backend.checks.report import WRITERS
from backend.checks.rules import Draft, read_draft
from backend.pipeline.tasks import load_file
from backend.records.filters import Filters
from backend.records.view import View
from evalatlas import checkup
from evalatlas.cli import options, output
from extraction.errors import UsageError


def check(
    file: Annotated[
        Path, typer.Argument(help="A paper or draft: PDF, LaTeX, Word, TEI, Markdown or text.")
    ],
    store: options.Store = None,
    format_name: Annotated[
        Literal["text", "markdown", "json"] | None,
        typer.Option("--format", help="Default: the output file's suffix, else text."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    path: output.Output = None,
    collection: options.Collections = None,
    venue: options.Venue = None,
    year: options.Year = None,
) -> None:
    """Report what one paper's evaluation seems to leave out. The paper is not stored."""
    view = View(options.named_store(store))
    output.keep_apart(path, file)
    filters = Filters.of(collection=collection, venue=venue, year=year)
    by_suffix = {"md": "markdown", "json": "json"}.get(output.suffix_of(path), "text")
    writer = WRITERS["json" if as_json else format_name or by_suffix]
    output.write_text(writer(checkup.report(draft_of(file), view, filters)), path)


def draft_of(file: Path) -> Draft:
    if not file.is_file():
        raise UsageError(f"{file} is not a file")
    return read_draft(load_file(file))
