"""Published tables as Parquet, for other tools. Each file is renamed into place whole."""

from collections.abc import Iterable
from pathlib import Path

from pipelines.warehouse.atomic_files import atomic_write
from pipelines.warehouse.connection import Connection, identifier, literal

PARTITIONED_BY_MONTH = ("runs", "reviews")


def write_parquet(connection: Connection, tables: Iterable[str], directory: Path) -> list[Path]:
    """Write the tables as Parquet, and return the paths of the files."""
    written: list[Path] = []
    for table in tables:
        if table in PARTITIONED_BY_MONTH:
            written += _write_months(connection, table, directory / table)
        else:
            written.append(directory / f"{table}.parquet")
            copy_out(connection, _select(connection, table), written[-1])
    return written


def copy_out(connection: Connection, query: str, target: Path) -> None:
    """Write a query's rows to one Parquet file, atomically."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(target) as draft:
        options = "format parquet, compression zstd, use_tmp_file false"
        connection.execute(f"copy ({query}) to {literal(draft)} ({options})")


def _select(connection: Connection, table: str) -> str:
    """Select all of a table, with 128-bit integers as decimals, which Parquet holds exactly."""
    columns = (
        f"{identifier(name)}::decimal(38, 0) as {identifier(name)}"
        if kind == "HUGEINT"
        else identifier(name)
        for name, kind, *_ in connection.execute(f"describe {identifier(table)}").fetchall()
    )
    return f"select {', '.join(columns)} from {identifier(table)}"


def _write_months(connection: Connection, table: str, directory: Path) -> set[Path]:
    """Write a file for each month of the table, and delete the files of months with no rows."""
    query = f"select distinct date_trunc('month', finished_on)::date from {table}"
    written = set()
    for (first,) in connection.execute(query).fetchall():
        target = directory / f"month={first:%Y-%m}" / "data.parquet"
        in_month = f"finished_on between date '{first}' and last_day(date '{first}')"
        copy_out(connection, f"{_select(connection, table)} where {in_month}", target)
        written.add(target)
    for emptied in set(directory.glob("month=*/data.parquet")) - written:
        emptied.unlink()
    return written
