"""The store's datasheets. A change is one transaction, so two tabs keep each other's answers."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from backend.datasheet import suggestions
from backend.datasheet.files import Loaded
from backend.datasheet.sheet import MAX_NAME, Sheet, checked_name
from backend.store.manifest import damaged, read_manifest
from backend.store.sqlite import Database
from extraction.errors import UsageError

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sheets (
    name TEXT PRIMARY KEY, entries TEXT NOT NULL, notes TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS trash (
    position INTEGER PRIMARY KEY, name TEXT NOT NULL, criterion TEXT, entries TEXT NOT NULL,
    notes TEXT NOT NULL,
    deleted_with INTEGER -- For a criterion: the position of its sheet, while that is here too.
);
"""
_KEPT_DELETED = 20
_CRITERIA_OF = "name = ? AND criterion IS NOT NULL AND deleted_with IS NULL"
_SELECT = "SELECT entries, notes FROM sheets WHERE name = ?"


class Deleted(NamedTuple):
    """A deleted sheet, or a criterion that was deleted from one."""

    id: int
    sheet: str
    criterion: str | None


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
            return _insert(connection, name, loaded)

    @contextmanager
    def editing(self, name: str) -> Iterator[Loaded]:
        """Yields a sheet and its notes to edit, and saves them unless the block raises."""
        with self._database.writing() as connection:
            loaded = self._loaded(name, connection.execute(_SELECT, (name,)).fetchall())
            yield loaded
            _update(connection, name, loaded)

    def rename(self, old: str, new: str) -> str:
        new = checked_name(new, "a sheet")
        with self._database.writing() as connection:
            try:
                connection.execute("UPDATE sheets SET name = ? WHERE name = ?", (new, old))
                connection.execute(f"UPDATE trash SET name = ? WHERE {_CRITERIA_OF}", (new, old))
            except sqlite3.IntegrityError as error:
                raise UsageError(f"there is already a sheet “{new}”") from error
        return new

    def delete(self, name: str, criterion: str | None = None) -> None:
        """Moves a sheet, or one of its criteria, to the trash, which keeps the last few."""
        with self._database.writing() as connection:
            loaded = self._loaded(name, connection.execute(_SELECT, (name,)).fetchall())
            connection.execute(
                "INSERT INTO trash VALUES (NULL, ?, ?, ?, ?, NULL)",
                (name, criterion, *_row(loaded)),
            )
            connection.execute(
                "DELETE FROM trash WHERE position <= last_insert_rowid() - ?", (_KEPT_DELETED,)
            )
            if criterion is None:
                connection.execute("DELETE FROM sheets WHERE name = ?", (name,))
                connection.execute(
                    f"UPDATE trash SET deleted_with = last_insert_rowid() WHERE {_CRITERIA_OF}",
                    (name,),
                )
            else:
                suggestions.follow(loaded.sheet, criterion, None)
                loaded.sheet.delete_criterion(criterion)
                _update(connection, name, loaded)

    def deleted(self) -> list[Deleted]:
        """What the trash holds, newest first."""
        if not self._database.select("SELECT 1 FROM sqlite_master WHERE name = 'trash'"):
            return []
        query = (
            "SELECT position, name, criterion FROM trash WHERE deleted_with IS NULL ORDER BY 1 DESC"
        )
        return list(map(Deleted._make, self._database.select(query)))

    def restore(self, deleted: Deleted) -> str:
        """Takes something out of the trash, and returns the name of its sheet."""
        with self._database.writing() as connection:
            query = "DELETE FROM trash WHERE position = ? RETURNING name, entries, notes"
            if not (rows := connection.execute(query, (deleted.id,)).fetchall()):
                raise UsageError("it is no longer in the trash")
            name, earlier = rows[0][0], self._loaded(deleted.sheet, [rows[0][1:]])
            if deleted.criterion is None:
                name = _insert(connection, name, earlier)
                query = "UPDATE trash SET name = ?, deleted_with = NULL WHERE deleted_with = ?"
                connection.execute(query, (name, deleted.id))
                return str(name)
            loaded = self._loaded(name, connection.execute(_SELECT, (name,)).fetchall())
            loaded.sheet.restore_criterion(deleted.criterion, earlier.sheet)
            _update(connection, name, loaded)
            return str(name)

    def _loaded(self, name: str, rows: list[tuple[str, str]]) -> Loaded:
        if not rows:
            raise UsageError(f"the store has no sheet “{name}”")
        try:
            return Loaded(Sheet(json.loads(rows[0][0])), json.loads(rows[0][1]))
        except ValueError as error:
            raise damaged(self._database.path, f"the sheet “{name}” is not JSON") from error


def _insert(connection: sqlite3.Connection, name: str, loaded: Loaded) -> str:
    taken = {row[0] for row in connection.execute("SELECT name FROM sheets")}
    numbered = (f"{name[: MAX_NAME - 10]} ({number})" for number in count(2))
    name = next(n for n in numbered if n not in taken) if name in taken else name
    connection.execute("INSERT INTO sheets VALUES (?, ?, ?)", (name, *_row(loaded)))
    return name


def _update(connection: sqlite3.Connection, name: str, loaded: Loaded) -> None:
    query = "UPDATE sheets SET entries = ?, notes = ? WHERE name = ?"
    connection.execute(query, (*_row(loaded), name))


def _row(loaded: Loaded) -> tuple[str, str]:
    return json.dumps(loaded.sheet.entries), json.dumps(loaded.notes)
