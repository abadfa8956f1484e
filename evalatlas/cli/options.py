"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import evalatlas
from evalatlas.cli.console import say
from evalatlas.paths import STORE_VARIABLE, store_directory

_FILTERS = "Filters"

Store = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help=(
            f"The store. Default: ${STORE_VARIABLE}, else data/store in a checkout, else your data"
            " directory."
        ),
    ),
]
Venue = Annotated[
    list[str] | None,
    typer.Option(help="A venue, or 'unknown'. Repeatable.", rich_help_panel=_FILTERS),
]
Year = Annotated[
    list[str] | None,
    typer.Option(
        help="A year, a range such as 2020-2023, or 'unknown'. Repeatable.",
        rich_help_panel=_FILTERS,
    ),
]
Task = Annotated[
    list[str] | None, typer.Option(help="A generation task. Repeatable.", rich_help_panel=_FILTERS)
]
Collections = Annotated[
    list[str] | None,
    typer.Option(
        help="Repeatable. Default: all but the fictional examples.", rich_help_panel=_FILTERS
    ),
]
GenerationOnly = Annotated[
    bool,
    typer.Option(
        "--generation-only", help="Only papers that generate text.", rich_help_panel=_FILTERS
    ),
]
StudyScope = Annotated[
    bool,
    typer.Option(
        "--study-scope", help="Only the tasks that the study would keep.", rich_help_panel=_FILTERS
    ),
]
Rubric = Annotated[
    str | None,
    typer.Option(metavar="PRESET|FILE", help="A rubric. `evalatlas rubric` lists the presets."),
]
Hosts = Annotated[
    list[str] | None,
    typer.Option(
        help="An Ollama server; several share the calls. Default: $OLLAMA_HOST, else this machine.",
        rich_help_panel="Models",
    ),
]
ApiBase = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help=(
            "Send the text to this OpenAI-compatible server instead of Ollama. The key is"
            " $EVALATLAS_API_KEY, else $OPENAI_API_KEY."
        ),
        rich_help_panel="Models",
    ),
]
Think = Annotated[
    Literal["off", "on", "low", "medium", "high"] | None,
    typer.Option(
        help="Whether the model reasons first. Default: only if it must, to keep to a schema.",
        rich_help_panel="Models",
    ),
]
Context = Annotated[
    Literal["evidence", "full"],
    typer.Option(help="Send the best sentences, or the whole paper.", rich_help_panel="Models"),
]
Calls = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=256,
        help="Calls at a time. Default: as many as the server takes.",
        rich_help_panel="Models",
    ),
]
RetryFailed = Annotated[
    bool, typer.Option("--retry-failed", help="Try again what failed in earlier runs.")
]
Who = Annotated[str | None, typer.Option(help="Default: your login name.")]
Why = Annotated[str, typer.Option(help="A reason for the log.")]


Format = Annotated[
    Literal["csv", "jsonl", "parquet", "xlsx", "latex", "tex"] | None,
    typer.Option("--format", help="Default: the output file's suffix, else csv."),
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Default: standard output.")]
Columns = Annotated[
    list[str] | None, typer.Option(help="Only these columns, in this order: a,b,c. Repeatable.")
]


def _of_counts(help_text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel="Counts and associations", **more)


Field = Annotated[str | None, _of_counts("What to count, such as metrics or your own question.")]
By = Annotated[str | None, _of_counts("The groups: year, venue, task, collection or any field.")]
Among = Annotated[
    str | None,
    _of_counts(
        "The base: all, named, or a yes/no question. A detail's default is the papers with a yes to"
        " its question. In associations, all also counts papers that name no criterion."
    ),
]
Compare = Annotated[
    tuple[str, str] | None,
    _of_counts("Test two groups of --by against each other. Years may be ranges.", metavar="A B"),
]
ExactModels = Annotated[
    bool, _of_counts("Do not roll models up to their family.", "--exact-models")
]
Top = Annotated[int | None, _of_counts("Only so many of the commonest terms.", min=1)]
MinPapers = Annotated[int | None, _of_counts("Leave out terms in fewer papers.", min=1)]
Pair = Annotated[
    str | None, _of_counts("Two columns of papers, such as metrics:human_criteria, the default.")
]


def given(**values: Any) -> dict[str, Any]:
    """The options that the user gave."""
    return {name: value for name, value in values.items() if value}


def families(exact_models: bool) -> dict[str, Any]:
    return {"families": False} if exact_models else {}


def open_store(given: Path | None, missing_ok: bool = False) -> "evalatlas.Atlas":
    """The store of --store, which is named on standard error."""
    say(f"Store: {store_directory(given)}")
    return evalatlas.open_store(given, missing_ok=missing_ok)
