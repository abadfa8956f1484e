"""evalatlas status"""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from backend.records.view import STATUSES, View
from evalatlas.cli import options
from evalatlas.cli.console import count, printable


def status(
    store: options.Store = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show what is stored, what is read, and what failed and why."""
    report = View(options.named_store(store)).status()
    print(json.dumps(report, indent=2) if as_json else printable("\n".join(_lines(report))))


def _lines(report: dict[str, Any]) -> Iterator[str]:
    if not report["papers"] and not report["failures"]:
        yield "The store is empty. Add papers with `evalatlas extract`, or try `evalatlas demo`."
        return
    yield f"{count(report['papers'], 'paper')}: " + ", ".join(
        f"{report[s]:,} {s}" for s in STATUSES
    )
    yield f"{count(report['corrections'], 'correction')} logged"
    yield "\nCollections"
    for entry in report["collections"]:
        fictional = " (fictional)" * entry["fictional"]
        yield f"  {entry['name']}: {count(entry['papers'], 'paper')}{fictional}"
    if report["readers"]:
        yield "\nReaders"
    for entry in report["readers"]:
        tokens = entry["prompt_tokens"] + entry["output_tokens"]
        cost = f", {count(tokens, 'token')} in {entry['seconds']:,.0f} s" if tokens else ""
        yield f"  {entry['reader']}: {count(entry['papers'], 'paper')}{cost}"
    if report["failures"]:
        yield "\nFailures"
    for entry in report["failures"]:
        yield f"  {entry['paper_id']} ({entry['source'] or entry['reader']}): {entry['reason']}"
