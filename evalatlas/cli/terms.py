"""evalatlas terms"""

from pathlib import Path
from typing import Annotated

import typer

from backend.records import corrections
from backend.records.filters import Filters
from backend.records.view import View
from backend.store.log import Operation, in_force
from evalatlas.cli import options, output
from evalatlas.cli.console import printable
from evalatlas.formatting import term_edit
from extraction.errors import UsageError

app = typer.Typer(help="Merge, rename and split terms in every record.", no_args_is_help=True)
Field = Annotated[str, typer.Argument(help="A list column of papers, such as metrics.")]
Into = Annotated[str, typer.Option(help="The term that they become.")]


def _edit(
    store: Path | None,
    op: Operation,
    field: str,
    sources: list[str],
    target: str,
    who: str | None,
    why: str,
) -> None:
    entry = corrections.edit_terms(
        View(options.named_store(store)), op, field, sources, target, who=who, why=why
    )
    print(printable(term_edit(entry)))


@app.command()
def merge(
    field: Field,
    names: list[str],
    into: Into,
    store: options.Store = None,
    who: options.Who = None,
    why: options.Why = "",
) -> None:
    """Make several terms one."""
    _edit(store, "merge", field, names, into, who, why)


@app.command()
def rename(
    field: Field,
    old: str,
    new: str,
    store: options.Store = None,
    who: options.Who = None,
    why: options.Why = "",
) -> None:
    """Give a term another name."""
    _edit(store, "merge", field, [old], new, who, why)


@app.command()
def split(
    field: Field,
    spellings: list[str],
    into: Into,
    store: options.Store = None,
    who: options.Who = None,
    why: options.Why = "",
) -> None:
    """Make some spellings a term of their own."""
    _edit(store, "split", field, spellings, into, who, why)


@app.command()
def undo(
    field: Field, store: options.Store = None, who: options.Who = None, why: options.Why = ""
) -> None:
    """Undo the last edit of this field's terms."""
    view = View(options.named_store(store))
    if not (edits := in_force(corrections.edits_of(view, field))):
        raise UsageError(f"the terms of {field} have no edit to undo")
    corrections.undo(view, edits[-1].id, who=who, why=why)
    print(printable(f"Undone: {term_edit(edits[-1])}"))


@app.command()
def suggest(field: Field, store: options.Store = None) -> None:
    """List terms that may be near-duplicates."""
    view = View(options.named_store(store))
    output.write_table(corrections.near_duplicates(view, view.papers(Filters()), field), None, None)
