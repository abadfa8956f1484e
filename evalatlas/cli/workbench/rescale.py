"""evalatlas rescale"""

from pathlib import Path
from typing import Annotated

import typer

from backend.sources.tables import column_name, read_text
from backend.workbench import rescaling
from evalatlas.cli import options, output
from evalatlas.cli.workbench import common
from evalatlas.shipped import EXAMPLE_JUDGMENTS, EXAMPLE_RUBRIC
from extraction.errors import UsageError


def rescale(
    table: common.TablePath = None,
    example: common.Example = False,
    rubric: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your rubric for 0 to 100, as text.")
    ] = None,
    static: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=SCORE", help="A label's static score. Repeat it for each."),
    ] = None,
    recorded: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Scores or replies to use in place of a model."),
    ] = None,
    limit: common.Limit = None,
    seed: common.Seed = 0,
    model: common.Model = None,
    host: options.Hosts = None,
    workers: common.Workers = None,
    retry_failed: common.RetryFailed = False,
    format_name: output.Format = None,
    path: common.Output = None,
    store: options.Store = None,
) -> None:
    """Turn labels and their explanations into scores from 0 to 100."""
    rows = rescaling.read_judgments(
        common.source(table, EXAMPLE_JUDGMENTS if example else None, path)
    )
    notes: list[str] = []
    mapping, rows = rescaling.static_mapping(rows, static or (), notes), rows.sample(limit, seed)
    if (
        bool(model and recorded)
        or not (model or recorded or rescaling.SCORE in rows)
        or (rubric and not model)
    ):
        raise UsageError("give either --model with --rubric, or --recorded")
    if not model:
        scored = rescaling.from_record(rows, mapping, column_name(recorded or rescaling.SCORE))
        common.finish(rescaling.analyse(scored, (), notes), format_name, path)
        return
    if not rubric and not example:
        raise UsageError("--model needs --rubric FILE, which says what the scores mean")
    output.keep_apart(path, rubric := rubric or EXAMPLE_RUBRIC)
    with common.calling(store, model, host, workers, retry_failed) as caller:
        scored, failures = rescaling.from_model(rows, mapping, read_text(rubric), caller)
    common.finish(rescaling.analyse(scored, failures, notes), format_name, path)
