"""A SQLite file of the store. Reading never creates or changes it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backend.store.manifest import StoreError


@dataclass(frozen=True)
class Database:
    path: Path
    schema: str

    def select(self, sql: str, *parameters: Any) -> list[Any]:
        if not self.path.exists():
            return []
        with self._connect() as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                return []
            return connection.execute(sql, parameters).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, during which nobody else writes. An error rolls it back."""
        with self._connect() as connection:
            connection.executescript(f"BEGIN IMMEDIATE; {self.schema} COMMIT; BEGIN IMMEDIATE;")
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as database:
                yield database
        except sqlite3.Error as error:
            raise StoreError(f"cannot use {self.path}: {error}") from error
