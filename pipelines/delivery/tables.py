"""Copy the delivery store into the warehouse, for the report."""

from datetime import datetime
from functools import partial
from pathlib import Path

import pyarrow as pa

from pipelines.core.folder import DataFolder
from pipelines.delivery.store import open_delivery_store
from pipelines.models.python_tables import PythonTables
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.tables import Table

_TABLES = PythonTables(Path(__file__).with_name("tables.yml"), "delivery")
_QUERIES = {
    "executions": """
        select
            id as execution_id, run as check_name, lower(repo) as repository, sha, status,
            installation_id, check_run_id, started_at, completed_at, delivered_at,
            delivery_refused_at as refused_at, coalesce(last_error, refusal) as last_error,
            coalesce(opened_at, started_at) as opened_at
        from executions
    """,
    "installations": """
        select
            id as installation_id, quota_remaining, quota_limit, quota_resets_at,
            paused_until as paused_until_at
        from installations
    """,
    "withheld_reviews": """
        select run_id, lower(repo) as repository, reason, withheld_at from withheld_reviews
    """,
}
_WITH_TIMESTAMPS = r"""
    select columns(lambda c: not ends_with(c, '_at')), epoch_ms(columns('^.*_at$')::bigint) as "\0"
    from stored
"""


def delivery_tables(folder: DataFolder) -> list[Table]:
    copies = (_TABLES.table(n, partial(_copy_tables, folder, [n]), kind="sqlite") for n in _QUERIES)
    return [_TABLES.clock("delivery_clock"), *copies]


def copy_store(folder: DataFolder, connection: Connection, clock: datetime) -> None:
    """Create and fill the delivery tables on any connection, from one consistent read."""
    for name in ("delivery_clock", *_QUERIES):
        connection.execute(f"create table {_TABLES.described(name).definition}")
    connection.execute("insert into delivery_clock values (?)", [clock])
    _copy_tables(folder, list(_QUERIES), connection, clock)


def _copy_tables(
    folder: DataFolder, names: list[str], connection: Connection, _clock: datetime
) -> None:
    with open_delivery_store(folder) as store:
        store.query("begin")
        for name in names:
            if rows := store.query(_QUERIES[name]):
                connection.register("stored", pa.Table.from_pylist(list(map(dict, rows))))
                connection.execute(f"insert into {name} by name {_WITH_TIMESTAMPS}")
                connection.unregister("stored")
