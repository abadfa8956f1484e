"""evalatlas labels"""

from pathlib import Path
from typing import Annotated

import typer

from backend.annotation import samples, sheets
from backend.records.filters import Filters
from backend.records.view import View
from backend.sources.tables import table_rows
from evalatlas.cli import options, output
from evalatlas.cli.console import count, printable, say
from extraction.errors import UsageError

app = typer.Typer(
    help="Draw random samples, and send their labels out and back.", no_args_is_help=True
)
Name = Annotated[str, typer.Argument(help="The sample's name.")]


@app.command()
def draw(
    name: Name,
    store: options.Store = None,
    size: Annotated[int, typer.Option(min=1, help="Papers to draw.")] = 100,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    field: Annotated[list[str] | None, typer.Option(help="A field to label. Repeatable.")] = None,
    annotators: Annotated[int, typer.Option(min=1, max=10, help="How many label each paper.")] = 2,
    collection: options.Collections = None,
    venue: options.Venue = None,
    year: options.Year = None,
    task: options.Task = None,
    generation_only: options.GenerationOnly = False,
    study_scope: options.StudyScope = False,
) -> None:
    """Draw a seeded random sample of the filtered papers."""
    filters = Filters.of(
        collection=collection,
        venue=venue,
        year=year,
        task=task,
        generation_only=generation_only,
        study_scope=study_scope,
    )
    sample = samples.draw(
        View(options.named_store(store)), filters, name, size, seed, field or (), annotators
    )
    print(
        f"Drew {size:,} of {count(len(samples.population_of(sample)), 'paper')} as {sample.name}."
    )


@app.command("export")
def export_labels(
    name: Name,
    store: options.Store = None,
    annotator: Annotated[
        str | None,
        typer.Option(help="A sheet for this person to fill in. Default: everyone's labels."),
    ] = None,
    format_name: output.Format = None,
    path: output.Output = None,
) -> None:
    """Write a sample's labels, or one annotator's sheet."""
    view = View(options.named_store(store))
    sample = samples.sample_named(view.directory, name)
    table = (
        sheets.blank_sheet(view, sample, annotator)
        if annotator
        else sheets.full_sheet(view, sample)
    )
    output.write_table(table, format_name, path)


@app.command("import")
def import_labels(
    name: Name,
    files: Annotated[list[Path], typer.Argument(help="Filled sheets, as CSV or XLSX.")],
    store: options.Store = None,
    annotator: Annotated[str | None, typer.Option(help="For rows that name none.")] = None,
) -> None:
    """Take in filled sheets. A bad cell stops it before anything is stored."""
    view = View(options.named_store(store))
    sample = samples.sample_named(view.directory, name)
    sheet = sheets.read_sheet(
        view, [row for file in files for row in table_rows(file, sheets.KEYS)], sample, annotator
    )
    if not sheet.labels:
        raise UsageError("the sheets have no label that was filled in")
    changed = samples.save(sample, sheet.labels, view.questionnaire)
    for remark in sheet.remarks():
        say(remark)
    print(f"{count(len(sheet.labels), 'label')}: {changed:,} new or changed.")


@app.command("status")
def label_status(store: options.Store = None) -> None:
    """How far each sample has come."""
    view = View(options.named_store(store))
    found = samples.samples(view.directory)
    for sample in found.values():
        print(printable(f"{sample.name}: {sample.progress(sample.labels(view.questionnaire))}"))
    if not found:
        say("The store has no samples. Draw one with: evalatlas labels draw NAME")
