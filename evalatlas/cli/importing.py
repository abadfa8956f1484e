"""evalatlas import"""

from typing import Annotated

import typer

from backend.exchange.imports import load_results
from backend.exchange.results import store_imported
from backend.exchange.shared_corrections import import_corrections
from backend.records.view import View
from backend.sources.tables import Row
from backend.sources.values import collection_name
from evalatlas.cli import options
from evalatlas.cli.console import count, printable, say
from evalatlas.formatting import change
from extraction.errors import UsageError


def import_results(
    sources: Annotated[
        list[str],
        typer.Argument(
            help="'study' to download the published results; the study's corpus.json, per-paper"
            " JSON files or folders of them; a papers export, with its evidence export if you"
            " like; or a corrections export."
        ),
    ],
    store: options.Store = None,
    collection: Annotated[
        str | None, typer.Option(help="Where they go. Default: study, or the export's name.")
    ] = None,
    keep_terms: Annotated[
        bool,
        typer.Option("--keep-terms", help="Keep terms as they are, exempt from our vocabulary."),
    ] = False,
    take_theirs: Annotated[
        bool, typer.Option("--take-theirs", help="Where corrections conflict, undo this store's.")
    ] = False,
) -> None:
    """Load results that were extracted elsewhere. A bad file stops it before anything is stored."""
    directory = options.named_store(store)
    view = View(directory)
    loaded = load_results(sources, view.questionnaire)
    if not loaded.papers:
        _import_corrections(view, loaded.corrections, take_theirs)
        return
    name = collection_name(collection or loaded.collection)
    changed = store_imported(directory, loaded.papers, name, loaded.description, keep_terms)
    if loaded.passed_over:
        say(
            f"Passed over {count(len(loaded.passed_over), 'other JSON file')}, such as"
            f" {loaded.passed_over[0]}."
        )
    total = len({paper.paper_id for paper in loaded.papers})
    print(
        printable(
            f"{count(total, 'paper')} in {name}: {changed:,} imported, {total - changed:,} already"
            " there."
        )
    )


def _import_corrections(view: View, rows: list[Row], take_theirs: bool) -> None:
    if not rows:
        print("The table has no rows, so nothing was imported.")
        return
    if not view.collections:
        raise UsageError("the store has no papers to correct; extract or import them first")
    result = import_corrections(view, rows, take_theirs)
    for theirs, ours in result.conflicts:
        say(
            f"Conflict: {theirs.paper_id or 'terms'}: {theirs.who} has “{change(theirs)}”; here"
            f" {ours.who} has “{change(ours)}”."
        )
    if absent := result.absent_papers:
        say(
            f"Papers that the store lacks: {len(absent):,}, such as {min(absent)}. Their entries"
            " wait for them."
        )
    print(
        f"Corrections: {result.added:,} added, {result.known:,} already there,"
        f" {result.held_back:,} held back."
    )
    if result.held_back:
        say("This store's side of each conflict stands. --take-theirs undoes it instead.")
        raise typer.Exit(1)
