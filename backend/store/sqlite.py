"""A SQLite file of the store. Reading never creates or changes it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from backend.store.manifest import StoreError, damaged, replacing


@dataclass(frozen=True)
class Database:
    """A SQLite file and its schema. The first write creates it."""

    path: Path
    schema: str

    def select(self, sql: str, *parameters: Any) -> list[Any]:
        if not self.path.exists():
            return []
        with self._connect() as connection:
            return connection.execute(sql, parameters).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, during which nobody else writes. An error rolls it back."""
        if not self.path.exists():
            self._create()
        with self._connect() as connection:
            connection.executescript(f"BEGIN IMMEDIATE; {self.schema} COMMIT; BEGIN IMMEDIATE;")
            yield connection
            connection.execute("COMMIT")

    def _create(self) -> None:
        """Creates the file and its tables atomically, so a file without tables is a damaged one."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_name("creating.lock")):
                if not self.path.exists():
                    with replacing(self.path) as draft, closing(sqlite3.connect(draft)) as database:
                        database.executescript(f"BEGIN; {self.schema} COMMIT;")
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"cannot create {self.path}: {error}") from error

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as database:
                if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                    raise damaged(self.path, "it is empty; delete it if it never had entries")
                yield database
        except sqlite3.Error as error:
            raise StoreError(f"cannot use {self.path}: {error}") from error
