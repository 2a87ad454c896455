"""Settings that make the engines quicker on a few rows. They apply only to the test process.

Subprocesses keep the defaults, and so does every test when CLOSEOUT_SEED is set.
"""

from contextlib import contextmanager
from queue import Empty, SimpleQueue
from unittest import mock

from pipelines.sites import client
from pipelines.warehouse import snapshots
from pipelines.warehouse.connection import CONNECTION_CONFIG, connect, scalar

DUCKDB_SETTINGS = {"threads": 1, "async_threads": 0, "fsync_mode": "none"}
CLICKHOUSE_SETTINGS = {
    "max_threads": 1,
    "compile_expressions": 0,
    "compile_aggregate_expressions": 0,
    "compile_sort_description": 0,
}
_idle_databases = SimpleQueue()


@contextmanager
def tuned_engines():
    with (
        mock.patch.dict(CONNECTION_CONFIG, DUCKDB_SETTINGS),
        mock.patch.dict(client._READ_SETTINGS, CLICKHOUSE_SETTINGS),
        mock.patch.object(snapshots, "connect", _reused_database),
    ):
        yield


@contextmanager
def _reused_database():
    """An empty database in memory. Starting a new one costs more than most queries.

    It has one user at a time. It is closed after an error, or if it holds an old format's views.
    """
    try:
        database = _idle_databases.get_nowait()
    except Empty:
        database = connect()
    is_empty = False
    try:
        with database.cursor() as connection:
            yield connection.execute("set enable_progress_bar = false")
            has_views = scalar(connection, "select current_database()") == "memory"
        for (name,) in database.execute("show databases").fetchall():
            if name != "memory":
                database.execute(f"detach {name}")
        is_empty = not has_views
    finally:
        if is_empty:
            _idle_databases.put(database)
        else:
            database.close()
