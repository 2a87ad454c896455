"""Rewrite a DuckDB file as a new file, since an update leaves the old values in freed blocks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from pipelines.warehouse.atomic_files import atomic_write
from pipelines.warehouse.connection import Connection, connect, identifier, literal, scalar
from pipelines.warehouse.frames import append, batches

Change = Callable[[pl.DataFrame], pl.DataFrame]


@contextmanager
def rewriting(path: Path) -> Iterator[Connection]:
    """Attach the file as `old` and an empty copy as `new`. `new` replaces the file on exit."""
    if Path(f"{path}.wal").exists():  # The old file's log must not outlive it.
        with connect(path) as connection:
            connection.execute("checkpoint")
    with atomic_write(path) as draft, connect() as connection:
        connection.execute(f"attach {literal(path)} as old (read_only); use old")
        connection.execute(f"attach {literal(draft)} as new")
        connection.execute("copy from database old to new (schema)")
        yield connection
        connection.execute("use memory; detach new; detach old")


def copy_rows(connection: Connection, table: str, change: Change | None) -> None:
    name = identifier(table)
    if change is None:
        connection.execute(f"insert into new.{name} from old.{name}")
        return
    connection.execute("use new")
    for rows in batches(connection, f"from old.{name}"):
        append(connection, table, change(rows))
    connection.execute("use old")


def read_every_block(connection: Connection, tables: Iterable[str]) -> None:
    """Read the tables in full, to raise on damage. DuckDB checks a block only when reading it."""
    for name in tables:
        scalar(connection, f"select max(hash(*columns(*))) from {identifier(name)}")
