"""Tables that keep the rows of unchanged runs from one build to the next.

Such a table has a ``run_id``, or a ``trace_id``. One query or function fills it either way: it is
only told which ids to make rows for.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime

from pipelines.warehouse.builds import Build
from pipelines.warehouse.connection import Connection, identifier, literal, scalar
from pipelines.warehouse.tables import Table

CHANGED_RUNS = "changed_runs"
_EVERY_RUN = "true"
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
    def build(connection: Connection, _clock: datetime) -> None:
        # Then the table is as it was published, or was built from these same changes.
        if scalar(connection, f"select since_build_id from {CHANGED_RUNS}"):
            connection.execute(f"delete from {identifier(table.name)} where {_CHANGED[key]}")
            runs = _CHANGED[key]
        else:
            connection.execute(f"create or replace table {table.definition}")
            runs = _EVERY_RUN
        fill(connection, runs)
        connection.execute(f"set variable {_written(table.name)} = {literal(runs)}")

    inputs = {*table.depends_on, CHANGED_RUNS, *(["linked_closes"] if key == "run_id" else [])}
    return replace(table, build=build, depends_on=tuple(sorted(inputs)))


def unaudited_runs(connection: Connection, table: str) -> str:
    """The condition for a check that judges each run by itself: kept rows have passed it already.

    A check that is run without a build before it looks at every run.
    """
    return scalar(connection, f"select getvariable('{_written(table)}')") or _EVERY_RUN


def _written(table: str) -> str:
    return f"runs_written_to_{table}"
