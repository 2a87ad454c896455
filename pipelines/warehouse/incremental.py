"""Incremental tables, which keep the rows of unchanged runs from one build to the next.

Such a table has a ``run_id`` or a ``trace_id``. The same query or function fills it in a full and
in an incremental build, and is only told which ids to make rows for. Its checks see only the new
rows, so each check must judge an id's rows without the other rows.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime

import duckdb

from pipelines.warehouse.connection import Connection, identifier, literal, scalar
from pipelines.warehouse.tables import Table, Written

CHANGED_RUNS = "changed_runs"
EVERY_RUN = "true"
_CHANGED = {
    # Which new runs the changed facts make is known only once they are linked.
    "run_id": f"run_id in (select unnest(run_ids) from {CHANGED_RUNS}"
    " union all select run_id from linked_closes)",
    "trace_id": f"trace_id in (select unnest(trace_ids) from {CHANGED_RUNS})",
}

# Takes a SQL condition on the key, and adds the rows of the runs that meet it.
FillRuns = Callable[[Connection, str], None]


def incremental(table: Table, fill: FillRuns, key: str = "run_id") -> Table:
    """Give a table a build that replaces only the rows of changed runs, using ``fill``."""
    name, changed = identifier(table.name), _CHANGED[key]

    def build(connection: Connection, _clock: datetime) -> Written | None:
        if not scalar(connection, f"select since_build_id from {CHANGED_RUNS}"):
            connection.execute(f"create or replace table {table.definition}")
            fill(connection, EVERY_RUN)
            return None
        connection.execute("attach if not exists ':memory:' as new_rows")
        connection.execute(f"create or replace table new_rows.{table.definition}")
        with only_new_rows(connection):
            fill(connection, changed)
        # The table is as it was published, or was built from these same changes.
        connection.execute(f"delete from {name} where {changed}")
        connection.execute(f"insert into {name} from new_rows.{name}")
        return "new rows"

    inputs = {*table.depends_on, CHANGED_RUNS, *(["linked_closes"] if key == "run_id" else [])}
    return replace(table, build=build, depends_on=tuple(sorted(inputs)))


@contextmanager
def only_new_rows(connection: Connection) -> Iterator[None]:
    """Inside the block, an incremental table's name refers to only its new rows."""
    search_path = scalar(connection, "select current_setting('search_path')")
    connection.execute(f"set search_path = {literal(f'new_rows,{search_path}')}")
    try:
        yield
    finally:
        with suppress(duckdb.Error):  # After a fatal error, that error is the one to show.
            connection.execute(f"set search_path = {literal(search_path)}")


def runs_to_check(connection: Connection) -> str:
    """A SQL condition that limits another table to the runs that a check is looking at."""
    is_partial = scalar(connection, "select current_database()") == "new_rows"
    return _CHANGED["run_id"] if is_partial else EVERY_RUN
