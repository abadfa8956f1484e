"""evalatlas export"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from backend.analysis.associations import DEFAULT_PAIR
from backend.exports.formats import FORMATS
from backend.exports.tables import TABLES, build
from backend.store.filters import Filters
from backend.store.manifest import replacing
from backend.store.view import View
from evalatlas.cli import options
from evalatlas.cli.console import count, say
from extraction.errors import AtlasError, UsageError

_FILTERS, _PAIRS = "Filters", "Associations"


def export(
    table: Annotated[str, typer.Argument(help=f"One of {', '.join(TABLES)}.")],
    store: options.Store = None,
    format_name: Annotated[
        Literal["csv", "jsonl", "parquet", "xlsx"] | None,
        typer.Option("--format", help="Default: the output file's suffix, else csv."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: standard output.")
    ] = None,
    collection: Annotated[
        list[str] | None,
        typer.Option(
            help="Repeatable. Default: all but the fictional examples.", rich_help_panel=_FILTERS
        ),
    ] = None,
    venue: options.Venue = None,
    year: options.Year = None,
    task: options.Task = None,
    reader: Annotated[
        str | None,
        typer.Option(
            help="Whose answers to use: best, builtin, a model's name, vote or verified.",
            rich_help_panel=_FILTERS,
        ),
    ] = None,
    search: Annotated[
        str | None, typer.Option(help="Words in the id, title or terms.", rich_help_panel=_FILTERS)
    ] = None,
    generation_only: Annotated[
        bool,
        typer.Option(
            "--generation-only", help="Only papers that generate text.", rich_help_panel=_FILTERS
        ),
    ] = False,
    pair: Annotated[
        str | None,
        typer.Option(
            help=f"Two columns of papers. Default: {DEFAULT_PAIR}.", rich_help_panel=_PAIRS
        ),
    ] = None,
    among: Annotated[
        Literal["default", "all"] | None,
        typer.Option(
            help="'all' also counts papers that name no criterion.", rich_help_panel=_PAIRS
        ),
    ] = None,
    min_papers: Annotated[
        int | None,
        typer.Option(min=1, help="Leave out terms in fewer papers.", rich_help_panel=_PAIRS),
    ] = None,
) -> None:
    """Write a table, filtered as in the dashboard."""
    view = View(options.named_store(store))
    filters = Filters.of(
        collection=collection,
        venue=venue,
        year=year,
        task=task,
        reader=reader,
        search=search,
        generation_only=generation_only,
    )
    given = {"pair": pair, "among": among, "min_papers": min_papers}
    frame = build(view, table, filters, **{k: v for k, v in given.items() if v is not None})
    suffix = output.suffix.lower().lstrip(".") if output else ""
    name = format_name or (suffix if suffix in FORMATS else "csv")
    if output is None or str(output) == "-":
        if name in ("parquet", "xlsx") and sys.stdout.isatty():
            raise UsageError(f"{name} is not text; name a file with -o")
        sys.stdout.buffer.write(FORMATS[name].write(frame))
        sys.stdout.flush()
    else:
        _save(output, FORMATS[name].write(frame))
        say(f"Wrote {count(len(frame), 'row')} to {output}")
    if view.papers(filters).empty:
        say("No paper passes the filters." if view.collections else "The store is empty.")
    if not collection and (fictional := [c.name for c in view.collections.values() if c.fictional]):
        say(f"Fictional papers are left out; get them with --collection {fictional[0]}")


def _save(path: Path, content: bytes) -> None:
    try:
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            path.write_bytes(content)
        else:
            with replacing(path.resolve()) as draft:
                draft.write_bytes(content)
    except OSError as error:
        raise AtlasError(f"cannot write {path}: {error.strerror}") from error
