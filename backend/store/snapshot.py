"""One revision of the Parquet tables, which stays readable while a batch writes."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from backend.store.manifest import TABLES, damaged, read_manifest
from backend.store.tables import SCHEMAS

# DuckDB keeps freed memory unless a thread hands it back.
_SETTINGS = {
    "allocator_background_threads": True,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


class Snapshot:
    """A read-only view of one revision of the tables.

    It memory-maps every file at once, so that a writer may merge and delete them afterwards.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._tables: dict[str, pa.Table] = {}
        self._keys: dict[tuple[Path, str], tuple[Any, Any]] = {}
        while True:
            self.manifest = read_manifest(directory)
            try:
                self._files = {name: self._map(name) for name in SCHEMAS}
                return
            except _MissingFileError as missing:
                if read_manifest(directory).revision == self.manifest.revision:
                    raise damaged(missing.args[0], "it is missing") from None

    def _map(self, table: str) -> dict[Path, pa.Buffer]:
        files = {}
        for segment in self.manifest.tables.get(table, []):
            path = self.directory / TABLES / segment.name
            try:
                with pa.memory_map(str(path)) as file:
                    files[path] = file.read_buffer()
            except FileNotFoundError:
                raise _MissingFileError(path) from None
            if files[path].size != segment.size:
                raise damaged(path, f"it has {files[path].size} bytes, not {segment.size}")
        return files

    def table(self, name: str) -> pa.Table:
        if name not in self._tables:
            parts = []
            for path, content in self._files[name].items():
                with open_parquet(path, content) as file:
                    parts.append(file.read())
            self._tables[name] = pa.concat_tables(parts or [SCHEMAS[name].empty_table()])
        return self._tables[name]

    def columns(self, name: str, *columns: str) -> pa.Table:
        """Reads just these columns of a table, without caching them."""
        parts = [SCHEMAS[name].empty_table().select(columns)]
        for path, content in self._files[name].items():
            with open_parquet(path, content) as file:
                parts.append(file.read(list(columns)))
        return pa.concat_tables(parts)

    def lookup(self, name: str, column: str, values: Collection[Any]) -> pa.Table:
        """The rows whose ``column`` is in ``values``, reading only the row groups that have any."""
        wanted = pa.array(list(values), SCHEMAS[name].field(column).type)
        if name in self._tables:
            table = self._tables[name]
            return table.filter(pc.is_in(table[column], wanted))
        parts = [SCHEMAS[name].empty_table()]
        for path, content in self._files[name].items() if len(wanted) else ():
            keys, starts = self._key_column(path, content, column)
            rows = np.flatnonzero(pc.is_in(keys, wanted))
            if not len(rows):
                continue
            groups = np.searchsorted(starts, rows, side="right") - 1
            with open_parquet(path, content) as file:
                for group in np.unique(groups):
                    parts.append(
                        file.read_row_group(group).take(rows[groups == group] - starts[group])
                    )
        return pa.concat_tables(parts)

    def _key_column(self, path: Path, content: pa.Buffer, column: str) -> tuple[Any, Any]:
        """A file's column, and the row at which each row group starts. Both are cached."""
        if (path, column) not in self._keys:
            with open_parquet(path, content) as file:
                sizes = (file.metadata.row_group(n).num_rows for n in range(file.num_row_groups))
                keys = file.read([column])[column].combine_chunks()
                self._keys[path, column] = keys, np.cumsum([0, *sizes])
        return self._keys[path, column]

    def query(self, sql: str, parameters: Sequence[Any] = (), **extra: pa.Table) -> pa.Table:
        """Run SQL over the store's tables and ``extra``. Values go in ``parameters`` only."""
        pa.default_memory_pool().release_unused()  # So that the two engines' peaks do not add up.
        named = set(re.findall(r"\w+", sql))
        with _database().cursor() as connection:
            for name in (SCHEMAS.keys() & named) - extra.keys():
                connection.register(name, self.table(name))
            for name, table in extra.items():
                connection.register(name, table)
            return connection.sql(sql, params=list(parameters) or None).to_arrow_table()


@cache
def _database() -> duckdb.DuckDBPyConnection:
    """The shared, empty in-memory DuckDB database. Starting one takes longer than most queries."""
    return duckdb.connect(config=dict(_SETTINGS))


class _MissingFileError(Exception):
    pass


@contextmanager
def open_parquet(path: Path, content: pa.Buffer | None = None) -> Iterator[pq.ParquetFile]:
    """Opens a Parquet file. Any failure to read it becomes a StoreError that names it."""
    source = path if content is None else pa.BufferReader(content)
    try:
        with pq.ParquetFile(source, page_checksum_verification=True) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise damaged(path, str(error).strip()) from error
