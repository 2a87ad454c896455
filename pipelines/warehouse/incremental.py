"""Tables that keep the rows of unchanged runs from one build to the next.

Such a table has a ``run_id``, and a run's rows depend on no other run. One query or function fills
it either way: it is only told which ids to make rows for.
"""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from pipelines.warehouse.builds import published_input
from pipelines.warehouse.connection import Connection, identifier, literal, scalar
from pipelines.warehouse.tables import Table

CHANGED_RUNS = "changed_runs"
_EVERY_RUN = "true"
_CHANGED_RUN = f"run_id in (select unnest(run_ids) from {CHANGED_RUNS})"

# Takes a SQL condition on `run_id`, and adds the rows of the runs that meet it.
FillRuns = Callable[[Connection, str], None]


def incremental(table: Table, fill: FillRuns) -> Table:
    def build(connection: Connection, _clock: datetime) -> None:
        since = scalar(connection, f"select since_build_id from {CHANGED_RUNS}")
        # What was published had passed its checks, and none of its inputs lagged behind.
        if since and since == published_input(connection, table.name, CHANGED_RUNS):
            connection.execute(f"delete from {identifier(table.name)} where {_CHANGED_RUN}")
            runs = _CHANGED_RUN
        else:
            connection.execute(f"create or replace table {table.definition}")
            runs = _EVERY_RUN
        fill(connection, runs)
        connection.execute(f"set variable {_written(table.name)} = {literal(runs)}")

    return replace(table, build=build, depends_on=tuple(sorted({*table.depends_on, CHANGED_RUNS})))


def unaudited_runs(connection: Connection, table: str) -> str:
    """The condition for a check that judges each run by itself: kept rows have passed it already.

    A check that is run without a build before it looks at every run.
    """
    return scalar(connection, f"select getvariable('{_written(table)}')") or _EVERY_RUN


def _written(table: str) -> str:
    return f"runs_written_to_{table}"
