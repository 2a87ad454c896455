"""Where tables are built: a DuckDB file for each part, attached beside the warehouse.

So publishing is a file copy, and only a load ever writes to the record. The files are a cache,
which is thrown away when its seal is broken.
"""

from pipelines.folder import DataFolder
from pipelines.warehouse.builds import BUILD_LOG
from pipelines.warehouse.connection import Connection, identifier, literal


class BuildFiles:
    """They close with the warehouse's connection."""

    def __init__(self, warehouse: Connection, folder: DataFolder) -> None:
        self._warehouse, self._folder = warehouse, folder
        self._connections: dict[str, Connection] = {}

    def connection(self, part: str) -> Connection:
        """It creates tables in the part's file, and finds the raw ones in the warehouse."""
        if part not in self._connections:
            name, path = identifier(f"{part}_build"), literal(self._folder.build_file(part))
            connection = self._warehouse.cursor()
            # A file that was not closed is never opened again, so it needs no write-ahead log.
            connection.execute(f"""
                attach if not exists {path} as {name} (recovery_mode 'no_wal_writes');
                set search_path = '{name},warehouse';
                set enable_progress_bar = false;
                {BUILD_LOG}
            """)
            self._connections[part] = connection
        return self._connections[part]
