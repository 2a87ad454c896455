"""The build files: one DuckDB file for each part, attached beside the warehouse.

Publishing is then a file copy, and a build never writes to the raw tables. The files are a cache,
which is deleted unless it is exactly as the last run left it.
"""

from pipelines.core.folder import DataFolder
from pipelines.warehouse.connection import Connection, identifier, literal


class BuildFiles:
    """The attached build files. They close with the warehouse's connection."""

    def __init__(self, warehouse: Connection, folder: DataFolder) -> None:
        self._warehouse, self._folder = warehouse, folder
        self._connections: dict[str, Connection] = {}
        self._parts: set[str] = set()

    def connection(self, part: str) -> Connection:
        """A connection that creates tables in the part's file and can read the raw tables."""
        if part not in self._connections:
            self._parts.add(part)
            self._connections[part] = self._attach(part)
        return self._connections[part]

    def checkpoint(self) -> None:
        """Save every attached file, and raise if that fails. Closing them would hide a failure."""
        for part in self._parts:
            self._warehouse.execute(f"checkpoint {identifier(f'{part}_build')}")

    def _attach(self, part: str) -> Connection:
        name, path = identifier(f"{part}_build"), literal(self._folder.build_file(part))
        connection = self._warehouse.cursor()
        # A file that was not closed is never opened again, so it needs no write-ahead log.
        connection.execute(f"attach if not exists {path} as {name} (recovery_mode 'no_wal_writes')")
        connection.execute(f"set search_path = '{name},warehouse'; set enable_progress_bar = false")
        return connection
