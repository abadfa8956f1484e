"""evalatlas judge"""

from typing import Annotated

import typer

from backend.sources.tables import column_name
from backend.workbench import judging
from backend.workbench.table import read_input
from evalatlas.cli import options, output
from evalatlas.cli.workbench import common
from evalatlas.shipped import EXAMPLE_OUTPUTS
from extraction.errors import UsageError


def judge(
    table: common.TablePath = None,
    example: common.Example = False,
    reports: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="InstructScore's reports. Default: the column report."),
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
    """List and score each output's errors.

    This is InstructScore's method on a general model, not the authors' fine-tuned one.
    """
    rows = read_input(common.source(table, EXAMPLE_OUTPUTS if example else None, path))
    if bool(model and reports) or not (model or reports or judging.REPORT in rows):
        raise UsageError(
            "give either --model, or --reports with a column of InstructScore's reports"
        )
    rows = rows.sample(limit, seed)
    if model:
        with common.calling(store, model, host, workers, retry_failed) as caller:
            outcome = judging.from_model(rows, caller)
    else:
        outcome = judging.from_reports(rows, column_name(reports or judging.REPORT))
    common.finish(outcome, format_name, path)
