"""The command that checks one paper."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import evalatlas
from evalatlas.cli import console, options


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
    path: options.Output = None,
    collection: options.Collections = None,
    venue: options.Venue = None,
    year: options.Year = None,
) -> None:
    """Report what one paper's evaluation seems to leave out. The paper is not stored."""
    evalatlas.warm_up()
    atlas = options.open_store(store, missing_ok=store is None)
    console.keep_apart(path, file)
    by_suffix = {"txt": "text", "md": "markdown", "markdown": "markdown", "json": "json"}
    chosen = console.format_for(path, "json" if as_json else format_name, by_suffix)
    report = evalatlas.check(file, atlas.select(collection=collection, venue=venue, year=year))
    console.write_text(report.render(chosen), path)
