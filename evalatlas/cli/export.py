"""evalatlas export"""

from typing import Annotated, Any, Literal

import typer

from backend.analysis.associations import DEFAULT_PAIR
from backend.exchange.exports import TABLES, export_table
from backend.exchange.formats import bibtex
from backend.records.filters import METHOD_NAMES, PAPER_TYPES, Filters
from backend.records.view import View
from evalatlas.cli import options, output
from evalatlas.cli.console import say
from extraction.errors import UsageError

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
    path: output.Output = None,
    collection: options.Collections = None,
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
    where: Annotated[Terms, _filter("FIELD=VALUE for any field, your own too. Repeatable.")] = None,
    generation_only: options.GenerationOnly = False,
    study_scope: options.StudyScope = False,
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
        where=where,
        generation_only=generation_only,
        study_scope=study_scope,
        single_task=single_task,
    )
    given = {"pair": pair, "among": among, "min_papers": min_papers}
    frame = export_table(view, table, filters, **{k: v for k, v in given.items() if v is not None})
    if (format_name or output.suffix_of(path)) != "bib":
        output.write_table(frame, format_name, path)
    elif table == "papers":
        output.write(bibtex(view.papers(filters)), len(frame), path)
    else:
        raise UsageError(f"BibTeX is a format of the papers table, not of {table}")
    if not view.papers(filters):
        say(
            f"No paper passes the filters ({filters.describe() or 'none'})."
            if view.collections
            else "The store is empty."
        )
    if filters == Filters() and (
        fictional := [c.name for c in view.collections.values() if c.fictional]
    ):
        say(f"Fictional papers are left out; get them with --collection {fictional[0]}")
