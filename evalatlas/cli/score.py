"""evalatlas score"""

from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
import typer

from backend.annotation import samples, scoring, sheets
from backend.annotation.samples import Labels
from backend.records.view import View
from backend.sources.tables import table_rows
from evalatlas.cli import options, output
from evalatlas.cli.console import printable, say
from evalatlas.formatting import accuracy_in_words, agreement_in_words
from extraction.errors import UsageError


def score(
    labels: Annotated[
        str,
        typer.Argument(help="A table with paper_id and the labelled fields, or a sample's name."),
    ],
    store: options.Store = None,
    table: Annotated[
        Literal["accuracy", "readers", "annotators"] | None,
        typer.Option(help="Only this table. With --format or -o, the default is accuracy."),
    ] = None,
    format_name: output.Format = None,
    path: output.Output = None,
) -> None:
    """Score each reader's own, uncorrected answers against labels."""
    view = View(options.named_store(store))
    found = _labels(view, labels)
    settled = found.settled()
    if disputed := found.disputed():
        say(f"Left out until a third person resolves them: {len(disputed):,} disputed labels.")
    if not settled and table != "annotators":
        raise UsageError(f"{labels} has no settled label for any paper of the store")
    papers = view.everything.with_ids({paper_id for paper_id, _ in settled})
    tables: dict[str, pd.DataFrame] = {
        "accuracy": scoring.accuracy(view, settled),
        "readers": scoring.between_readers(view, papers),
        "annotators": scoring.between_annotators(found),
    }
    if format_name or path:
        output.write_table(tables[table or "accuracy"], format_name, path)
        return
    for name, figures in tables.items():
        if len(figures) and table in (None, name):
            is_accuracy = name == "accuracy"
            print("Accuracy, with 95% intervals" if is_accuracy else f"\nAgreement between {name}")
            words = accuracy_in_words(figures) if is_accuracy else agreement_in_words(figures)
            print(*map(printable, words.to_string(index=False).splitlines()), sep="\n")


def _labels(view: View, reference: str) -> Labels:
    path, known = Path(reference), samples.samples(view.directory)
    if reference in known and not path.is_file():
        return known[reference].labels(view.questionnaire)
    if not path.exists():
        raise UsageError(
            f"{reference} is not a file, nor one of the samples ({', '.join(known) or 'none'})"
        )
    sheet = sheets.read_sheet(view, table_rows(path, sheets.KEYS))
    for remark in sheet.remarks():
        say(remark)
    return Labels(sheet.labels, view.questionnaire)
