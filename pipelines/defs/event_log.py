"""Dagster's SQLite event log, without a new connection for every event.

The stock class opens an engine and compiles the statement anew for each, which makes a small
refresh half as long again. This supplies the two connections that any SQL event log of Dagster's
must, and touches no private member. The files are the same, so the UI reads them as ever.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from typing import Any

import sqlalchemy
from dagster._core.storage.event_log import SqliteEventLogStorage  # Where Dagster documents it.

Connecting = AbstractContextManager[sqlalchemy.Connection]
_SECONDS_TO_WAIT = 30


class KeptOpenEventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self.engines: dict[str | None, sqlalchemy.Engine] = {}
        super().__init__(base_dir, inst_data)
        # Dagster asks about its own schema for nearly every event. It stays as it is from here on.
        for question in ("has_table", "has_secondary_index", "has_asset_key_col"):
            setattr(self, question, cache(getattr(self, question)))

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "KeptOpenEventLog":
        return cls(inst_data=inst_data, **config_value)

    def run_connection(self, run_id: str | None = None) -> Connecting:
        return self._kept(run_id, partial(super().run_connection, run_id))

    def index_connection(self) -> Connecting:
        return self._kept(None, super().index_connection)

    @contextmanager
    def _kept(
        self, run_id: str | None, stock: Callable[[], Connecting]
    ) -> Iterator[sqlalchemy.Connection]:
        if run_id not in self.engines:
            with stock() as first:  # It makes the file's tables.
                self.engines[run_id] = _engine(first.engine.url)
        with self.engines[run_id].begin() as connection:
            yield connection

    def dispose(self) -> None:
        for engine in self.engines.values():
            engine.dispose()
        super().dispose()


def _engine(url: sqlalchemy.URL) -> sqlalchemy.Engine:
    engine = sqlalchemy.create_engine(url, connect_args={"timeout": _SECONDS_TO_WAIT})

    # In WAL mode this risks only the log's last lines in a power cut, never the file.
    @sqlalchemy.event.listens_for(engine, "connect")
    def sync_at_checkpoints(connection: Any, _record: object) -> None:
        connection.execute("pragma synchronous = normal")

    return engine
