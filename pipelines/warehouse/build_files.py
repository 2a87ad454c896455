"""Where tables are built: a DuckDB file for each part, attached beside the warehouse.

So publishing is a file copy, and only a load ever writes to the record. The files are a cache.
They are sealed after each run, and thrown away unless the next run finds the seal whole: after a
kill, damage to a file, an upgrade, a change of prices, or a change to the raw tables that happened
without them.
"""

import hashlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import duckdb

from pipelines.folder import DataFolder
from pipelines.settings import Settings
from pipelines.warehouse.builds import BUILD_LOG
from pipelines.warehouse.connection import Connection, identifier, literal
from pipelines.warehouse.sql_files import SQL_DIR

_CHUNK_BYTES = 1024 * 1024


class BuildFiles:
    def __init__(self, warehouse: Connection, folder: DataFolder) -> None:
        self._warehouse, self._folder = warehouse, folder
        self._connections: dict[str, Connection] = {}

    def connection(self, part: str) -> Connection:
        """It creates tables in the part's file, and finds the raw ones in the warehouse."""
        if part not in self._connections:
            name, path = _catalog(part), self._folder.build_file(part)
            path.parent.mkdir(exist_ok=True)
            # A file that was not closed is never opened again, so it needs no write-ahead log.
            self._warehouse.execute(
                f"attach {literal(path)} as {name} (recovery_mode 'no_wal_writes')"
            )
            connection = self._connections[part] = self._warehouse.cursor()
            connection.execute(f"set search_path = '{name},warehouse'")
            connection.execute(f"set enable_progress_bar = false; {BUILD_LOG}")
        return self._connections[part]

    def close(self) -> None:
        for part, connection in self._connections.items():
            connection.close()
            self._warehouse.execute(f"checkpoint {_catalog(part)}; detach {_catalog(part)}")


def _catalog(part: str) -> str:
    return identifier(f"{part}_build")


@contextmanager
def open_build_files(warehouse: Connection, settings: Settings) -> Iterator[BuildFiles]:
    folder, seal = settings.folder, settings.folder.build_seal
    recipe = [_code_checksum(), settings.prices]

    def fingerprint() -> bytes:
        loads = warehouse.execute("select table_name, build_id from build_log order by all")
        contents = {path.name: _checksum(path) for path in _files(folder)}
        return repr([recipe, loads.fetchall(), contents]).encode()

    if not seal.exists() or seal.read_bytes() != fingerprint():
        for path in _files(folder):
            path.unlink()
    seal.unlink(missing_ok=True)
    files = BuildFiles(warehouse, folder)
    try:
        yield files
    finally:
        # Going without a seal costs one full build, and must not hide the run's own error.
        with suppress(OSError, duckdb.Error):
            files.close()
            seal.write_bytes(fingerprint())


def _files(folder: DataFolder) -> list[Path]:
    return sorted(path for path in folder.builds.glob("*.duckdb*") if path.is_file())


@cache
def _code_checksum() -> str:
    """Of everything that has a say in a built row."""
    code = [*Path(__file__).parents[1].rglob("*"), *SQL_DIR.rglob("*")]
    digest = hashlib.sha256(f"{version('duckdb')} {version('polars')}".encode())
    for path in sorted(p for p in code if p.suffix in (".py", ".sql", ".yml") and p.is_file()):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
