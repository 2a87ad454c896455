"""DuckDB connections, set up one way."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import duckdb

Connection = duckdb.DuckDBPyConnection


class Result(Protocol):
    @property
    def description(self) -> Sequence[Sequence[Any]]: ...

    def fetchall(self) -> list[tuple[Any, ...]]: ...

    def fetchmany(self, size: int, /) -> list[tuple[Any, ...]]: ...


class Readable(Protocol):
    """Anything that answers a query in DuckDB's SQL: a connection, or the sites in ClickHouse."""

    def execute(self, query: str, parameters: object = None, /) -> Result: ...


# Everything that Closeout uses is built into DuckDB, so it never needs to download.
CONNECTION_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    "write_buffer_row_group_count": 1,  # Compress each row group as it fills, not at the commit.
}


def connect(database: Path | str = ":memory:", *, read_only: bool = False) -> Connection:
    connection = duckdb.connect(database, read_only=read_only, config=CONNECTION_CONFIG)
    # DuckDB's dates follow the host's zone unless it is told otherwise.
    return connection.execute("set global TimeZone = 'UTC'; set enable_progress_bar = false")


def cursor_like(connection: Connection) -> Connection:
    """Open a cursor that finds the same tables as the connection, once they are committed."""
    search_path = literal(scalar(connection, "select current_setting('search_path')"))
    setup = f"set search_path = {search_path}; set enable_progress_bar = false"
    return connection.cursor().execute(setup)


def is_from_a_newer_duckdb(error: Exception) -> bool:
    phrases = ("newer version of DuckDB", "we can only read storage", "Unsupported Storage Version")
    return any(phrase in str(error) for phrase in phrases)


@contextmanager
def transaction(connection: Connection, *, commit: bool = True) -> Iterator[None]:
    connection.begin()
    try:
        yield
    except BaseException:
        # A fatal error has ended the transaction already, and is the one to report.
        with suppress(duckdb.Error):
            connection.rollback()
        raise
    if commit:
        connection.commit()
    else:
        connection.rollback()


def identifier(name: str) -> str:
    """Quote a name for SQL."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str | Path) -> str:
    """Quote text for SQL, where DuckDB takes no bound parameter, such as in ATTACH."""
    return "'" + str(text).replace("'", "''") + "'"


def scalar(connection: Readable, query: str, parameters: object = None) -> Any:
    """Return the first value of a query's first row, or None if there is no row."""
    # Fetch all: an unfinished result keeps the connection busy.
    rows = connection.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def records(connection: Readable, query: str, parameters: object = None) -> list[dict[str, Any]]:
    """Return a query's rows as dictionaries."""
    result = connection.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def has_rows(connection: Connection, table: str) -> bool:
    """Whether a table has any row. Asking is quicker than planning a long query on it."""
    return bool(scalar(connection, f"select true from {identifier(table)} limit 1"))


def table_names(connection: Connection) -> set[str]:
    query = "select table_name from duckdb_tables() where database_name = current_database()"
    return {name for (name,) in connection.execute(query).fetchall()}


def relation_kinds(connection: Connection, database: str) -> dict[str, str]:
    """For each name in the database, `table` or `view`."""
    query = """
        select table_name, 'table' from duckdb_tables() where database_name = $1
        union all
        select view_name, 'view' from duckdb_views() where database_name = $1
    """
    return dict(connection.execute(query, [database]).fetchall())


def drop_all_but(connection: Connection, database: str, kept: Collection[str]) -> None:
    """Drop the database's tables and views, other than these."""
    for name, kind in relation_kinds(connection, database).items():
        if name not in kept:
            connection.execute(f"drop {kind} {identifier(database)}.{identifier(name)}")
