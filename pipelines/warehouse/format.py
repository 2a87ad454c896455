"""The warehouse's format version: creating, refusing and migrating."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import duckdb

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.warehouse.builds import BUILD_LOG
from pipelines.warehouse.connection import (
    Connection,
    connect,
    drop_all_but,
    identifier,
    scalar,
    table_names,
    transaction,
)
from pipelines.warehouse.drafts import drafted
from pipelines.warehouse.kept_prompts import drop_kept_prompts
from pipelines.warehouse.lock import writer_lock


def _drop_built_tables(connection: Connection) -> None:
    """Format 1 built its tables in the warehouse itself."""
    raw = [name for name in table_names(connection) if name.startswith("raw_")]
    drop_all_but(connection, "warehouse", [*raw, "warehouse_format", "build_log"])


def _widen_the_ledger(connection: Connection) -> None:
    """Format 2 read one format, with no options."""
    for column in ("format", "reading"):
        connection.execute(f"alter table if exists raw_file_reads add column {column} varchar")


# MIGRATIONS[0] turns format 1 into format 2, and so on. Only raw tables need one: all others are
# rebuilt. Add a fixture to tests/operations/formats with each.
MIGRATIONS: list[Callable[[Connection], None]] = [_drop_built_tables, _widen_the_ledger]

DAMAGE_ADVICE = "Move it aside, then `closeout restore` a backup into an empty folder."


def format_version() -> int:
    return len(MIGRATIONS) + 1


def create_bookkeeping(connection: Connection, version: int) -> None:
    connection.execute(f"create table warehouse_format as select {version:d} as version")
    connection.execute(BUILD_LOG)


def refuse_newer(version: int, what: object) -> None:
    if version > format_version():
        raise CloseoutError(
            f"{what} has format {version}, and this release reads up to {format_version()}."
            " Upgrade Closeout."
        )


def prepare_warehouse(folder: DataFolder, *, search_for_damage: bool = True) -> None:
    """Make the warehouse ready to open for writing. The caller holds the writer's lock."""
    if not folder.warehouse.exists():
        # Created aside, so that a kill cannot leave a file that looks damaged.
        with drafted(folder.warehouse) as draft, connect(draft) as connection:
            create_bookkeeping(connection, format_version())
        return
    version = _inspect(folder, search_for_damage)
    if version < format_version():
        _migrate(folder, version)


@contextmanager
def open_warehouse(
    folder: DataFolder, on_wait: Callable[[], None] = lambda: None
) -> Iterator[Connection]:
    """For work outside Dagster, on a warehouse that exists."""
    if not folder.warehouse.exists():
        raise CloseoutError(f"{folder.root} has no warehouse yet. Run `closeout refresh` first.")
    with writer_lock(folder, on_wait):
        prepare_warehouse(folder)
        with connect(folder.warehouse) as connection:
            yield connection


def _inspect(folder: DataFolder, search_for_damage: bool) -> int:
    """Gives the format. Asked read-only, so that a file that is refused is also untouched."""
    try:
        with connect(folder.warehouse, read_only=True) as connection:
            if "warehouse_format" not in table_names(connection):
                raise CloseoutError(f"{folder.warehouse} is not a Closeout warehouse.")
            version = int(scalar(connection, "select version from warehouse_format"))
            refuse_newer(version, folder.warehouse)
            if search_for_damage:
                _read_raw_tables(connection)
            return version
    except duckdb.Error as error:
        reason = str(error).splitlines()[0]
        if "lock" in reason.lower() and "block" not in reason.lower():
            raise CloseoutError(
                f"Another program has {folder.warehouse} open. Close it, and read the published"
                " tables with `closeout query` instead."
            ) from error
        if isinstance(error, duckdb.OutOfMemoryException):
            raise
        raise CloseoutError(
            f"The warehouse {folder.warehouse} is damaged or unreadable, and was left as it is."
            f" {DAMAGE_ADVICE} ({reason})"
        ) from error


def _read_raw_tables(connection: Connection) -> None:
    """DuckDB checks a block only as it reads it: after a load has written, or never."""
    for name in table_names(connection):
        if name.startswith("raw_"):
            scalar(connection, f"select max(hash(*columns(*))) from {identifier(name)}")


def _migrate(folder: DataFolder, version: int) -> None:
    if version < 3:  # Before the copy, which must not keep them either.
        drop_kept_prompts(folder)
    with connect(folder.warehouse) as connection:
        connection.execute("checkpoint")  # So that the one file is the whole warehouse.
    folder.backups.mkdir(exist_ok=True)
    with drafted(folder.backups / f"warehouse-format-{version}.duckdb") as draft:
        shutil.copyfile(folder.warehouse, draft)
    with connect(folder.warehouse) as connection, transaction(connection):
        for migration in MIGRATIONS[version - 1 :]:
            migration(connection)
        connection.execute("update warehouse_format set version = ?", [format_version()])
        connection.execute("delete from build_log")
