"""Writing a table to a file or to standard output."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
import typer

from backend.exchange.formats import FORMATS
from backend.store.manifest import replacing
from evalatlas.cli.console import count, printable, say
from extraction.errors import AtlasError, UsageError

Format = Annotated[
    Literal["csv", "jsonl", "parquet", "xlsx"] | None,
    typer.Option("--format", help="Default: the output file's suffix, else csv."),
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Default: standard output.")]


def suffix_of(path: Path | None) -> str:
    return path.suffix.lower().lstrip(".") if path else ""


def write_table(table: pd.DataFrame, format_name: str | None, path: Path | None) -> None:
    name = format_name or (suffix_of(path) if suffix_of(path) in FORMATS else "csv")
    if name in ("parquet", "xlsx") and is_standard(path) and sys.stdout.isatty():
        raise UsageError(f"{name} is not text; name a file with -o")
    write(FORMATS[name].write(table), len(table), path)


def write_text(text: str, path: Path | None) -> None:
    write(
        (printable(text) if is_standard(path) and sys.stdout.isatty() else text).encode(),
        None,
        path,
    )


def keep_apart(path: Path | None, *inputs: Path) -> None:
    """Raises UsageError if writing ``path`` would replace one of the inputs."""
    if path and path.is_file() and any(p.exists() and path.samefile(p) for p in inputs):
        raise UsageError(f"{path} is the input; name another file to write")


def write(content: bytes, rows: int | None, path: Path | None) -> None:
    if path is None or is_standard(path):
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
        return
    try:
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            path.write_bytes(content)
        else:
            with replacing(path.resolve()) as draft:
                draft.write_bytes(content)
    except OSError as error:
        raise AtlasError(f"cannot write {path}: {error.strerror}") from error
    say(f"Wrote {path}" if rows is None else f"Wrote {count(rows, 'row')} to {path}")


def is_standard(path: Path | None) -> bool:
    return path is None or str(path) == "-"
