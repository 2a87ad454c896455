"""Dagster's SQLite event log, without a new connection for every event.

The stock class opens an engine, compiles the statement and checkpoints the file several times for
each event, which is half of a small refresh. The files are the same, so the UI reads them as ever.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import sqlalchemy
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS


class KeptOpenEventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        super().__init__(base_dir, inst_data)
        # Dagster asks about its own schema for nearly every event. It stays as it is from here on.
        for question in ("has_table", "has_secondary_index", "has_asset_key_col"):
            setattr(self, question, cache(getattr(self, question)))

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "KeptOpenEventLog":
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock:
            if shard not in self._engines:
                self._engines[shard] = self._open(shard)
            with self._engines[shard].begin() as connection:
                yield connection

    def _open(self, shard: str) -> sqlalchemy.Engine:
        engine = sqlalchemy.create_engine(
            self.conn_string_for_shard(shard), connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS}
        )

        # In WAL mode this risks only the log's last lines in a power cut, never the file.
        @sqlalchemy.event.listens_for(engine, "connect")
        def sync_at_checkpoints(connection: Any, _record: object) -> None:
            connection.execute("pragma synchronous = normal")

        self._initdb(engine)
        return engine

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()
