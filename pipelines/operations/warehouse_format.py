"""Create the warehouse, check its format version and migrate it."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import duckdb

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.forgetting.erasing.rewriting import read_every_block
from pipelines.ingest.tables import LEDGER_TABLES
from pipelines.ingest.unloaded_facts import migrate_format_4_unloads
from pipelines.operations.private_text import remove_private_text
from pipelines.producers.fact_tables import FACT_TABLES
from pipelines.producers.formats import RAW_TABLES
from pipelines.warehouse.access import (
    DAMAGE_ADVICE,
    connect_to_warehouse,
    has_warehouse,
    refuse_if_lost,
)
from pipelines.warehouse.atomic_files import atomic_write
from pipelines.warehouse.connection import (
    Connection,
    connect,
    drop_all_but,
    identifier,
    is_from_a_newer_duckdb,
    scalar,
    table_names,
    transaction,
)
from pipelines.warehouse.lock import writer_lock


def _raw_tables(connection: Connection) -> list[str]:
    return [name for name in table_names(connection) if name.startswith("raw_")]


def _to_format_2(connection: Connection) -> None:
    """Drop the built tables, which format 1 kept in the warehouse itself."""
    drop_all_but(connection, "warehouse", [*_raw_tables(connection), "warehouse_format"])


def _to_format_3(connection: Connection) -> None:
    """Add each file's format and read options. Format 2 read only one format."""
    for column in ("format", "reading"):
        connection.execute(f"alter table if exists raw_file_reads add column {column} varchar")


def _to_format_4(connection: Connection) -> None:
    """Add file checksums, `reviewPost` and `updated_at`, and merge in the tracker's ledger."""
    connection.execute("""
        alter table if exists raw_closes add column is_review_posted boolean;
        alter table if exists raw_closes add column posted_head varchar;
        alter table if exists raw_tasks add column updated_at timestamp;
        alter table if exists raw_file_reads add column checksum bigint;
        alter table if exists raw_file_reads add column tracker_table varchar;
        alter table if exists raw_file_reads add column refusal varchar;
    """)
    if "raw_quarantine" in table_names(connection):
        connection.execute("""
            create or replace table raw_quarantine as
            select
                *, content is not null as is_trimmed, false as is_dismissed,
                null::varchar as tracker_table, null::varchar as row_id, null::varchar as row_key
            from raw_quarantine;

            create or replace table raw_unloaded_files as
            select
                *, 0::bigint as from_event_id,
                (select max(load_id) from raw_file_reads where file = u.file) as content_load_id,
                null::varchar as copy_of
            from raw_unloaded_files as u
        """)
    if "raw_tracker_files" in table_names(connection):
        _merge_tracker_ledger(connection)


def _merge_tracker_ledger(connection: Connection) -> None:
    """Move format 3's separate tracker ledger and quarantine into the shared tables."""
    for table in LEDGER_TABLES.values():  # The tracker may have been loaded alone.
        connection.execute(f"create table if not exists {table.definition}")
    connection.execute("""
        insert into raw_file_reads by name
        select
            file, tracker_table, loaded_at, rows_read as events_read, refusal,
            regexp_replace(signature, ':[0-9]+$', '') as signature  -- Less the reader's version.
        from raw_tracker_files;

        insert into raw_quarantine by name
        select
            * replace (encode(content) as content),
            sha256(tracker_table || ':' || content) as digest, false as is_dismissed
        from raw_tracker_quarantine;

        drop table raw_tracker_files;
        drop table raw_tracker_quarantine;
    """)


def _add_declared_columns(connection: Connection) -> None:
    """Add, as nulls, the columns and the struct fields that the raw tables have gained."""
    for name in set(table_names(connection)) & RAW_TABLES.keys():
        for column in RAW_TABLES[name].columns:
            alter, quoted = f"alter table {name}", identifier(column.name)
            connection.execute(f"{alter} add column if not exists {quoted} {column.type}")
            if column.type.startswith("struct"):
                connection.execute(f"{alter} alter {quoted} type {column.type}")


def _to_format_5(connection: Connection) -> None:
    """Update the raw columns, and mark files for rereading: format 4 missed rates and branches."""
    connection.execute("""
        drop table if exists build_log;
        alter table if exists raw_run_facts rename may_end_unsaid to has_optional_outcome;
        alter table if exists raw_run_facts rename least_tokens to min_tokens;
        alter table if exists raw_run_facts rename covers to included_call_ids;
        alter table if exists raw_run_facts rename retells to duplicate_scope;
    """)
    _add_declared_columns(connection)
    defaults = {
        "raw_calls": "may_share_id = false",
        "raw_spans": "unread = [], extra_usage = [], revision = 1",
    }
    for table in defaults.keys() & table_names(connection):
        connection.execute(f"update {table} set {defaults[table]}")
    for table in {facts.table.name for facts in FACT_TABLES.values()} & {*table_names(connection)}:
        connection.execute(f"update {table} set is_sender_shared = false")
    if "raw_file_reads" in table_names(connection):
        for raw in RAW_TABLES.values():
            connection.execute(f"create table if not exists {raw.definition}")
        connection.execute(
            "update raw_file_reads set signature = 'outdated' where"
            " regexp_matches(format, '^(Claude Code|Codex|OpenTelemetry|GitHub|Closeout runs)')"
        )
    migrate_format_4_unloads(connection)


# MIGRATIONS[0] turns format 1 into format 2, and so on. Only raw tables need one: all others are
# rebuilt. Add a fixture to tests/operations/formats with each.
MIGRATIONS: list[Callable[[Connection], None]] = [
    _to_format_2,
    _to_format_3,
    _to_format_4,
    _to_format_5,
]


def format_version() -> int:
    return len(MIGRATIONS) + 1


def create_format_table(connection: Connection, version: int) -> None:
    """Create the table that records the warehouse's format version."""
    connection.execute(f"create table warehouse_format as select {version:d} as version")


def refuse_newer(version: int, what: object) -> None:
    if version > format_version():
        raise CloseoutError(
            f"{what} has format {version}, and this release reads up to {format_version()}."
            " Upgrade Closeout."
        )


def prepare_warehouse(folder: DataFolder) -> None:
    """Create or migrate the warehouse as needed. The caller holds the writer's lock."""
    refuse_if_lost(folder)
    if not has_warehouse(folder):
        remove_private_text(folder)  # A reset may have set an old warehouse aside, unmigrated.
        # Created aside, so that a kill cannot leave a file that looks damaged.
        with atomic_write(folder.warehouse) as draft, connect(draft) as connection:
            create_format_table(connection, format_version())
        return
    version = _read_verified_version(folder)
    if version < format_version():
        _migrate(folder, version)


@contextmanager
def open_warehouse(
    folder: DataFolder, on_wait: Callable[[], None] = lambda: None, *, may_create: bool = False
) -> Iterator[Connection]:
    """Take the writer's lock, prepare the warehouse and connect, for work outside a refresh."""
    refuse_if_lost(folder)
    if not (may_create or has_warehouse(folder)):
        raise CloseoutError(f"{folder.root} has no warehouse yet. Run `closeout refresh` first.")
    with writer_lock(folder, on_wait):
        prepare_warehouse(folder)
        with connect_to_warehouse(folder) as connection:
            yield connection


def _read_verified_version(folder: DataFolder) -> int:
    """Check the warehouse for damage and return its format. A refused file is never written."""
    try:
        with connect_to_warehouse(folder, read_only=True) as connection:
            if "warehouse_format" not in table_names(connection):
                raise CloseoutError(
                    f"{folder.warehouse} is not a Closeout warehouse. {DAMAGE_ADVICE}"
                )
            version = int(scalar(connection, "select version from warehouse_format"))
            refuse_newer(version, folder.warehouse)
            read_every_block(connection, _raw_tables(connection))
            return version
    except duckdb.Error as error:
        reason = str(error).splitlines()[0]
        if is_from_a_newer_duckdb(error):
            raise CloseoutError(
                f"{folder.warehouse} was written by a newer DuckDB than {duckdb.__version__}, and"
                " was left as it is. Upgrade Closeout."
            ) from error
        if isinstance(error, duckdb.OutOfMemoryException):
            raise
        raise CloseoutError(
            f"The warehouse {folder.warehouse} is damaged or unreadable, and was left as it is."
            f" {DAMAGE_ADVICE} ({reason})"
        ) from error


def _migrate(folder: DataFolder, version: int) -> None:
    """Copy the warehouse to ``backups/``, then run the pending migrations in one transaction."""
    with connect_to_warehouse(folder) as connection:
        connection.execute("checkpoint")  # So that the one file is the whole warehouse.
    remove_private_text(folder)  # Before the copy, which must not keep that text either.
    folder.backups.mkdir(exist_ok=True)
    with atomic_write(folder.backups / f"warehouse-format-{version}.duckdb") as draft:
        shutil.copyfile(folder.warehouse, draft)
    with connect_to_warehouse(folder) as connection, transaction(connection):
        for migration in MIGRATIONS[version - 1 :]:
            migration(connection)
        connection.execute("update warehouse_format set version = ?", [format_version()])
