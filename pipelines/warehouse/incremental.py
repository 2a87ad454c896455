"""Tables that keep the rows of unchanged runs from one build to the next.

Such a table has a ``run_id``, or a ``trace_id``. One query or function fills it either way: it is
only told which ids to make rows for. Its checks must judge each id's rows by themselves, because
they see only the new rows: the kept rows have passed already.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial

import duckdb

from pipelines.warehouse.builds import Build
from pipelines.warehouse.connection import Connection, identifier, literal, scalar
from pipelines.warehouse.tables import Check, Finding, Table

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


def note_published_build(connection: Connection, builds: Mapping[str, Build]) -> None:
    """A build may keep rows only from one that was published: it had passed its checks."""
    last = builds.get(CHANGED_RUNS)
    build_id = literal(last.id) if last and last.is_published else "null"
    connection.execute(f"set variable published_build = {build_id}")


def incremental(table: Table, fill: FillRuns, key: str = "run_id") -> Table:
    name, new_rows = identifier(table.name), _new_rows(table.name)

    def build(connection: Connection, _clock: datetime) -> None:
        connection.execute(f"drop table if exists temp.{new_rows}")
        if not scalar(connection, f"select since_build_id from {CHANGED_RUNS}"):
            connection.execute(f"create or replace table {table.definition}")
            fill(connection, EVERY_RUN)
            return
        # The table is as it was published, or was built from these same changes.
        connection.execute(f"delete from {name} where {_CHANGED[key]}")
        # A temporary table hides the stored one of its name, so it receives the new rows.
        connection.execute(f"create temp table {table.definition}")
        with _only_new_rows_of(connection, table.depends_on):
            fill(connection, _CHANGED[key])
        connection.execute(f"alter table temp.{name} rename to {new_rows}")
        connection.execute(f"insert into {name} from {new_rows}")

    inputs = {*table.depends_on, CHANGED_RUNS, *(["linked_closes"] if key == "run_id" else [])}
    checks = (replace(one, run=partial(_check_new_rows, table, one)) for one in table.checks)
    return replace(table, build=build, depends_on=tuple(sorted(inputs)), checks=tuple(checks))


def runs_to_check(connection: Connection, table: str) -> str:
    """The condition on ``run_id`` for a check that compares this table with another."""
    return _CHANGED["run_id"] if _with_new_rows(connection, [table]) else EVERY_RUN


def _check_new_rows(table: Table, check: Check, connection: Connection) -> Finding:
    """After a full build, or with no build before it, a check sees every row."""
    is_partial = _with_new_rows(connection, [table.name])
    with _only_new_rows_of(connection, [table.name, *table.depends_on] if is_partial else []):
        return check.run(connection)


@contextmanager
def _only_new_rows_of(connection: Connection, tables: Iterable[str]) -> Iterator[None]:
    """Hide the kept rows of these tables. Only this connection, and no cursor, sees it so."""
    hidden = _with_new_rows(connection, tables)
    for table in hidden:
        connection.execute(f"create temp view {identifier(table)} as from {_new_rows(table)}")
    try:
        yield
    finally:
        for table in hidden:
            with suppress(duckdb.Error):  # A failed transaction takes its views with it.
                connection.execute(f"drop view temp.{identifier(table)}")


def _with_new_rows(connection: Connection, tables: Iterable[str]) -> list[str]:
    """Those that this connection has built incrementally."""
    query = "select list(table_name) from duckdb_tables() where temporary"
    temporary = scalar(connection, query) or ()
    return [table for table in tables if _new_rows(table) in temporary]


def _new_rows(table: str) -> str:
    return f"new_rows_of_{table}"
