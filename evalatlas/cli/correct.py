"""evalatlas correct"""

from typing import Annotated

import typer

from backend.records import corrections
from backend.records.filters import Filters
from backend.records.view import View
from backend.sources.values import parse_value
from backend.store.log import Operation
from evalatlas.cli import options
from evalatlas.cli.console import printable
from evalatlas.formatting import shown
from extraction.errors import UsageError


def correct(
    paper: Annotated[str, typer.Argument(help="A paper's id.")],
    field: Annotated[
        str, typer.Argument(help="A column of the papers table, such as uses_llm_judge.")
    ],
    value: Annotated[
        str | None,
        typer.Argument(help="yes, no, unknown, a text or number, or for a list 'BLEU; ROUGE'."),
    ] = None,
    store: options.Store = None,
    add: Annotated[bool, typer.Option("--add", help="Add VALUE to a list.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Remove VALUE from a list.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Undo the field's last correction.")] = False,
    who: options.Who = None,
    why: options.Why = "",
) -> None:
    """Correct one field of one paper. It holds for every reader and survives re-extraction."""
    if add + remove + undo > 1:
        raise UsageError("give only one of --add, --remove and --undo")
    if undo != (value is None):
        raise UsageError("--undo takes no VALUE" if undo else "VALUE is missing")
    view = View(options.named_store(store))
    if undo:
        entry = corrections.undo(
            view, corrections.last_in_force(view, paper, field).id, who=who, why=why
        )
    else:
        op: Operation = "add" if add else "remove" if remove else "set"
        items = (
            parse_value(field, value, view.questionnaire)
            if op != "set" and view.questionnaire.is_list(field)
            else []
        )
        for item in items or [value]:
            entry = corrections.correct(view, paper, field, item, op, who=who, why=why)
    now = View(view.directory, view).paper(entry.paper_id, Filters())[field].iloc[0]
    print(printable(f"{entry.paper_id} {field} is now: {shown(field, now)}"))
