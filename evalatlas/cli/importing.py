"""evalatlas import"""

from typing import Annotated

import typer

from backend.batch.importing import store_imported
from backend.sources.imports.loading import load
from evalatlas.cli import options
from evalatlas.cli.console import count, printable, say


def import_results(
    sources: Annotated[
        list[str],
        typer.Argument(
            help="'study' to download the published results; the study's corpus.json, per-paper"
            " JSON files or folders of them; or a papers export, with its evidence export if you"
            " like."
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
) -> None:
    """Load results that were extracted elsewhere. A bad file stops it before anything is stored."""
    directory = options.named_store(store)
    loaded = load(sources)
    name = options.collection_name(collection or loaded.collection)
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
