"""The append-only log of corrections, in SQLite so that it can be written during a batch."""

import getpass
import json
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from backend.store.manifest import StoreError

Operation = Literal["set", "add", "remove", "confirm", "undo"]
LOG = "corrections.sqlite"
# Pass as ``follows`` to append whatever the field's last entry is.
LATEST = "latest"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS corrections (
    position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, follows TEXT, paper_id TEXT NOT NULL,
    field TEXT NOT NULL, op TEXT NOT NULL, value TEXT NOT NULL, who TEXT NOT NULL,
    "when" TEXT NOT NULL, why TEXT NOT NULL
);
CREATE TRIGGER IF NOT EXISTS no_update BEFORE UPDATE ON corrections
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER IF NOT EXISTS no_delete BEFORE DELETE ON corrections
    BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
"""
_COLUMNS = 'id, follows, paper_id, field, op, value, who, "when", why'


class ConflictError(StoreError):
    """Someone else corrected the field since it was shown."""


class Correction(NamedTuple):
    """``follows`` is the field's previous entry. An undo's ``value`` is the entry it undoes."""

    id: str
    follows: str | None
    paper_id: str
    field: str
    op: Operation
    value: Any
    who: str
    when: str
    why: str


class Log:
    def __init__(self, directory: Path) -> None:
        self._path = directory / LOG

    def entries(self) -> list[Correction]:
        rows = self._select(f"SELECT {_COLUMNS} FROM corrections ORDER BY position")
        return [
            entry._replace(value=json.loads(entry.value)) for entry in map(Correction._make, rows)
        ]

    def revision(self) -> str:
        rows = self._select("SELECT id FROM corrections ORDER BY position DESC LIMIT 1")
        return rows[0][0] if rows else ""

    def append(
        self,
        paper_id: str,
        field: str,
        op: Operation,
        value: Any,
        *,
        who: str | None,
        why: str,
        follows: str | None,
    ) -> Correction:
        """Raises ConflictError unless ``follows`` is LATEST or the field's last entry."""
        with self._connect() as connection:
            connection.executescript(_SCHEMA)
            connection.execute("BEGIN IMMEDIATE")
            last, author = connection.execute(
                "SELECT id, who FROM corrections WHERE paper_id = ? AND field = ?"
                " ORDER BY position DESC LIMIT 1",
                (paper_id, field),
            ).fetchone() or (None, None)
            if follows not in (LATEST, last):
                raise ConflictError(
                    f"{author} corrected {field} in the meantime; check the new value and try again"
                )
            when = datetime.now(UTC).isoformat(timespec="seconds")
            entry = Correction(
                uuid.uuid4().hex[:16], last, paper_id, field, op, value, who or _login(), when, why
            )
            connection.execute(
                f"INSERT INTO corrections ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                entry._replace(value=json.dumps(value)),
            )
            connection.execute("COMMIT")
        return entry

    def _select(self, sql: str) -> list[Any]:
        if not self._path.exists():
            return []
        with self._connect() as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                return []
            return connection.execute(sql).fetchall()

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=30, isolation_level=None)) as database:
                yield database
        except sqlite3.Error as error:
            raise StoreError(f"cannot use the corrections log {self._path}: {error}") from error


def in_force(entries: list[Correction]) -> list[Correction]:
    """The entries that were not undone, oldest first, without the undos themselves."""
    undone, kept = set(), []
    for entry in reversed(entries):
        if entry.id in undone:
            continue
        if entry.op == "undo":
            undone.add(entry.value)
        else:
            kept.append(entry)
    return kept[::-1]


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "unknown"
