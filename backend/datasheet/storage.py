"""The store's datasheets. A change is one transaction, so two tabs keep each other's answers."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from backend.datasheet.files import Loaded
from backend.datasheet.sheet import MAX_NAME, Sheet, checked_name
from backend.store.manifest import damaged, read_manifest
from backend.store.sqlite import Database
from extraction.errors import UsageError

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sheets (
    name TEXT PRIMARY KEY, entries TEXT NOT NULL, notes TEXT NOT NULL
);
"""
_SELECT = "SELECT entries, notes FROM sheets WHERE name = ?"


class SheetStorage:
    """The datasheets in a store's SQLite file, by name."""

    def __init__(self, store: Path) -> None:
        read_manifest(store)
        self._database = Database(store / "datasheets.sqlite", _SCHEMA)

    def names(self) -> list[str]:
        """The names of the stored sheets, newest first."""
        return [n for (n,) in self._database.select("SELECT name FROM sheets ORDER BY rowid DESC")]

    def get(self, name: str) -> Loaded:
        return self._loaded(name, self._database.select(_SELECT, name))

    def add(self, name: str, loaded: Loaded) -> str:
        """Stores a new sheet and returns its name, which gets a number if it was taken."""
        name = checked_name(name, "a sheet")
        with self._database.writing() as connection:
            taken = {row[0] for row in connection.execute("SELECT name FROM sheets")}
            numbered = (f"{name[: MAX_NAME - 10]} ({number})" for number in count(2))
            name = next(n for n in numbered if n not in taken) if name in taken else name
            connection.execute("INSERT INTO sheets VALUES (?, ?, ?)", (name, *_row(loaded)))
        return name

    @contextmanager
    def editing(self, name: str) -> Iterator[Loaded]:
        """Yields a sheet and its notes to edit, and saves them unless the block raises."""
        with self._database.writing() as connection:
            loaded = self._loaded(name, connection.execute(_SELECT, (name,)).fetchall())
            yield loaded
            connection.execute(
                "UPDATE sheets SET entries = ?, notes = ? WHERE name = ?", (*_row(loaded), name)
            )

    def rename(self, old: str, new: str) -> str:
        new = checked_name(new, "a sheet")
        with self._database.writing() as connection:
            try:
                connection.execute("UPDATE sheets SET name = ? WHERE name = ?", (new, old))
            except sqlite3.IntegrityError as error:
                raise UsageError(f"there is already a sheet “{new}”") from error
        return new

    def delete(self, name: str) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM sheets WHERE name = ?", (name,))

    def _loaded(self, name: str, rows: list[tuple[str, str]]) -> Loaded:
        if not rows:
            raise UsageError(f"the store has no sheet “{name}”")
        try:
            return Loaded(Sheet(json.loads(rows[0][0])), json.loads(rows[0][1]))
        except ValueError as error:
            raise damaged(self._database.path, f"the sheet “{name}” is not JSON") from error


def _row(loaded: Loaded) -> tuple[str, str]:
    return json.dumps(loaded.sheet.entries), json.dumps(loaded.notes)
