"""The list of a store's Parquet files. Replacing it is what commits a write."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from extraction.errors import AtlasError

FORMAT = 1
MANIFEST = "manifest.json"
TABLES = "tables"


class StoreError(AtlasError):
    """The store cannot be opened or written."""


class Segment(BaseModel):
    """A Parquet file. One of level n was merged from files of level n - 1."""

    name: str = Field(pattern=r"^[\w-]+\.parquet$")
    size: int
    level: int = 0


class Manifest(BaseModel):
    """A store's current state: its format, its revision and each table's Parquet files."""

    format: int = FORMAT
    revision: str = ""
    next_seq: int = 1
    tables: dict[str, list[Segment]] = {}


def read_manifest(directory: Path) -> Manifest:
    """Reads a store's manifest, which is empty where no store exists yet.

    Raises StoreError for one that is unusable.
    """
    path = directory / MANIFEST
    if directory.exists() and not directory.is_dir():
        raise StoreError(f"{directory} is a file, not a store folder")
    has_tables = any((directory / TABLES).glob("*.parquet"))
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise StoreError(
                f"the store at {directory} has format {content['format']}, and this version reads"
                f" up to {FORMAT}; upgrade Eval Atlas. Nothing was changed"
            )
        return Manifest.model_validate(content)
    except FileNotFoundError:
        if has_tables:
            raise damaged(path, "it is missing") from None
        return Manifest()
    except (ValueError, KeyError, TypeError, ValidationError) as error:
        raise damaged(path, "it is not a valid manifest") from error


def write_manifest(directory: Path, manifest: Manifest) -> None:
    with replacing(directory / MANIFEST) as draft:
        draft.write_text(manifest.model_dump_json(), encoding="utf-8")


def damaged(path: Path, reason: object) -> StoreError:
    return StoreError(f"the store file {path} is damaged ({reason}); restore it from a backup")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes ``path`` only once it is whole and on disk."""
    draft = path.with_name(f".{path.name}.part")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
