"""Hashes each month's rows, so that a send can skip the months that have not changed.

Per-run hashes are kept between builds, so that a daily send need not read the whole history.
"""

from dataclasses import replace
from datetime import datetime

from pipelines.sites.tables import TABLES, SentTable
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.incremental import incremental
from pipelines.warehouse.tables import Column, Table

MONTH_DIGESTS = "month_digests"
_RUN_TABLES = [table for table in TABLES.values() if table.has_run_id]
_OTHER_TABLES = [table for table in TABLES.values() if not table.has_run_id]
_TABLE = Column("sent_table", "varchar", "The table in ClickHouse.")
_MONTH = Column("month", "date", "The first day of the rows' month.")


def digest_tables() -> list[Table]:
    by_run = _table(
        "run_digests",
        "A hash of each row that is sent to ClickHouse.",
        (
            Column("run_id", "varchar", "The run's id."),
            _TABLE,
            _MONTH,
            Column("digest", "ubigint", "The row's hash."),
        ),
        tuple(table.name for table in _RUN_TABLES),
    )
    by_month = _table(
        MONTH_DIGESTS,
        "A digest of each table and month sent to ClickHouse. A send skips unchanged months.",
        (_TABLE, _MONTH, Column("digest", "varchar", "The sum of the rows' hashes.")),
        ("run_digests", *(table.name for table in _OTHER_TABLES)),
    )
    return [
        incremental(by_run, _fill_runs),
        replace(by_month, build=_build_months, grain=("sent_table", "month"), is_published=True),
    ]


def _table(name: str, about: str, columns: tuple[Column, ...], inputs: tuple[str, ...]) -> Table:
    kinds = frozenset({"duckdb"})
    return Table(name, about, "sites", kinds, (), columns, False, depends_on=inputs, added_in=4)


def _digest_sql(table: SentTable) -> str:
    """Return the tail of a select that gives each row's table, month and hash."""
    # As text, since DuckDB's hash of several values can stay the same when two of them swap.
    return (
        f"'{table.name}' as sent_table, date_trunc('month', {table.dated_by})::date as month,"
        f" hash(sent::varchar) as digest from ({table.select_sql}) as sent"
    )


def _fill_runs(connection: Connection, runs: str) -> None:
    for table in _RUN_TABLES:
        connection.execute(
            f"insert into run_digests select run_id, {_digest_sql(table)} where {runs}"
        )


def _build_months(connection: Connection, _clock: datetime) -> None:
    connection.execute(f"""
        create or replace table {MONTH_DIGESTS} as
        select sent_table, month, sum(digest)::varchar as digest
        from (
            select sent_table, month, digest from run_digests
            {" ".join(f"union all select {_digest_sql(table)}" for table in _OTHER_TABLES)}
        )
        group by sent_table, month
    """)
