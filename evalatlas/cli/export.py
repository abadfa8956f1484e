"""evalatlas export"""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from backend.analysis.associations import DEFAULT_PAIR
from backend.exports.bibtex import bibtex
from backend.exports.formats import FORMATS
from backend.exports.tables import TABLES, build
from backend.store.filters import METHOD_NAMES, PAPER_TYPES, Filters
from backend.store.manifest import replacing
from backend.store.view import View
from evalatlas.cli import options
from evalatlas.cli.console import count, say
from extraction.errors import AtlasError, UsageError

_PAIRS = "Associations"
Terms = list[str] | None


def _filter(help_text: str, *names: str) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel="Filters")


def export(
    table: Annotated[str, typer.Argument(help=f"One of {', '.join(TABLES)}.")],
    store: options.Store = None,
    format_name: Annotated[
        Literal["csv", "jsonl", "parquet", "xlsx", "bib"] | None,
        typer.Option("--format", help="Default: the output's suffix, else csv. bib is for papers."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: standard output.")
    ] = None,
    collection: Annotated[
        Terms, _filter("Repeatable. Default: all but the fictional examples.")
    ] = None,
    venue: options.Venue = None,
    year: options.Year = None,
    task: options.Task = None,
    reader: Annotated[
        str | None,
        _filter("Whose answers to use: best, builtin, a model's name, vote or verified."),
    ] = None,
    search: Annotated[str | None, _filter("Words in the id, title or terms.")] = None,
    metric: Annotated[Terms, _filter("A metric. Repeatable.")] = None,
    criterion: Annotated[Terms, _filter("A human or judge criterion. Repeatable.")] = None,
    judge_model: Annotated[Terms, _filter("A judge's model. Repeatable.")] = None,
    language: Annotated[Terms, _filter("A language. Repeatable.")] = None,
    method: Annotated[
        Terms, _filter(f"{', '.join(METHOD_NAMES)}. Repeat to require several.")
    ] = None,
    paper_type: Annotated[Terms, _filter(f"{', '.join(PAPER_TYPES)}. Repeatable.")] = None,
    generation_only: Annotated[
        bool, _filter("Only papers that generate text.", "--generation-only")
    ] = False,
    study_scope: Annotated[
        bool, _filter("Only the generation tasks that the study would keep.", "--study-scope")
    ] = False,
    single_task: Annotated[bool, _filter("Only papers with one task.", "--single-task")] = False,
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
        metric=metric,
        criterion=criterion,
        judge_model=judge_model,
        language=language,
        method=method,
        paper_type=paper_type,
        generation_only=generation_only,
        study_scope=study_scope,
        single_task=single_task,
    )
    given = {"pair": pair, "among": among, "min_papers": min_papers}
    frame = build(view, table, filters, **{k: v for k, v in given.items() if v is not None})
    suffix = output.suffix.lower().lstrip(".") if output else ""
    name = format_name or (suffix if suffix in (*FORMATS, "bib") else "csv")
    if name == "bib" and table != "papers":
        raise UsageError(f"BibTeX is a format of the papers table, not of {table}")
    content = bibtex(view.papers(filters)) if name == "bib" else FORMATS[name].write(frame)
    if output is None or str(output) == "-":
        if name in ("parquet", "xlsx") and sys.stdout.isatty():
            raise UsageError(f"{name} is not text; name a file with -o")
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
    else:
        _save(output, content)
        say(f"Wrote {count(len(frame), 'row')} to {output}")
    if not view.papers(filters):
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
