"""The tracker's exports into their raw tables, each whole or not at all."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import polars as pl

from pipelines.core.folder import DataFolder
from pipelines.flow.exports import export_files
from pipelines.flow.reading import RefusedExportError, read_export
from pipelines.flow.schemas import RAW_DOCUMENTATION, TRACKER_TABLES, TrackerTable
from pipelines.ingest.discovery import examine
from pipelines.ingest.problems import BadEventError
from pipelines.models.catalog import documented_table, read_entries
from pipelines.warehouse.builds import record_build
from pipelines.warehouse.connection import Connection, identifier, scalar, transaction
from pipelines.warehouse.frames import append

RAW_TRACKER_TABLES = {
    name: documented_table(name, entry, "flow", "python")
    for name, entry in read_entries(RAW_DOCUMENTATION).items()
}
HISTORY = "flow_events"  # The one table that an export adds to, and does not replace.
READER_VERSION = 2  # Raise it when rows would be read differently, so that exports are read again.
_ROW_NAMES = {"row_id": "id", "row_key": "key"}  # What the quarantine notes of a row's cells.


@dataclass(frozen=True)
class _Export:
    table: TrackerTable
    path: Path
    file: str
    signature: str | None


def load_tracker(connection: Connection, folder: DataFolder, clock: datetime) -> None:
    """A refused export is noted in the ledger, and its table keeps the last good rows."""
    for table in RAW_TRACKER_TABLES.values():
        connection.execute(f"create table if not exists {table.definition}")
    # First, so that a load cut short cannot leave old tables looking up to date.
    record_build(connection, RAW_TRACKER_TABLES, clock)
    exports = [_export(folder, path) for path in export_files(folder)]
    files = [export.file for export in exports]
    connection.execute(
        "delete from raw_tracker_files where not list_contains(?::varchar[], file)", [files]
    )
    for export in exports:
        twins = [other.file for other in exports if other.table is export.table and other != export]
        try:
            if twins and export.table.name != HISTORY:
                raise RefusedExportError(f"{twins[0]} is an export of the same table; keep one")
            if not _is_unchanged(connection, export):
                with transaction(connection):
                    _note(connection, export, clock, rows=_load(connection, export, clock))
        except RefusedExportError as refusal:
            _note(connection, export, clock, refusal=str(refusal))


def _export(folder: DataFolder, path: Path) -> _Export:
    found = examine(folder, path)
    signature = found.signature and f"{found.signature}:{READER_VERSION}"
    return _Export(TRACKER_TABLES[path.stem.lower()], path, found.name, signature)


def _is_unchanged(connection: Connection, export: _Export) -> bool:
    query = "select 1 from raw_tracker_files where file = ? and signature = ? and refusal is null"
    return bool(scalar(connection, query, [export.file, export.signature]))


def _note(
    connection: Connection,
    export: _Export,
    clock: datetime,
    rows: int | None = None,
    refusal: str | None = None,
) -> None:
    connection.execute("delete from raw_tracker_files where file = ?", [export.file])
    values = [export.file, export.table.name, export.signature, clock, rows, refusal]
    connection.execute("insert into raw_tracker_files values (?, ?, ?, ?, ?, ?)", values)


def _load(connection: Connection, export: _Export, clock: datetime) -> int:
    table, raw = export.table, f"raw_{export.table.name}"
    connection.execute(f"""
        create or replace temp table good_rows as select *, '' as content from {raw} limit 0;
        create or replace temp table bad_rows as
        select line, row_id, row_key, reason, content from raw_tracker_quarantine limit 0
    """)
    rows_read = 0
    for cells in read_export(export.path, table.wanted):
        rows_read += cells.height
        good, bad = _split(table, cells)
        append(connection, "good_rows", good)
        append(connection, "bad_rows", bad)
    if (
        table.name == "tasks"
        and rows_read
        and not scalar(connection, "select count(*) from good_rows")
    ):
        first = scalar(
            connection, "select format('line {}: {}', line, reason) from bad_rows order by line"
        )
        raise RefusedExportError(f"it has no usable row ({first})")
    _keep_first_of_each_key(connection, table)
    if table.name != HISTORY:
        connection.execute(f"delete from {raw}")
    new = f"anti join {raw} using (id)" if table.name == HISTORY else ""
    connection.execute(f"insert into {raw} by name select * exclude (content) from good_rows {new}")
    _merge_quarantine(connection, export, clock)
    return rows_read


def _split(table: TrackerTable, cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    tidied = table.tidied(cells)
    reasons: list[str | None] = [None] * tidied.height
    for position, rule, value in table.schema.failures(tidied):
        reasons[position] = BadEventError(f"{rule.field} {rule.problem}", value).reason
    judged = tidied.with_columns(
        reason=pl.col("problem").fill_null(pl.Series(reasons, dtype=pl.String))
    )
    bad = judged.filter(pl.col("reason").is_not_null()).select(
        "line", "reason", "content", **_row_names(table)
    )
    return table.stored(judged.filter(pl.col("reason").is_null())), bad


def _row_names(table: TrackerTable) -> dict[str, str]:
    return {name: column for name, column in _ROW_NAMES.items() if column in table.types}


def _keep_first_of_each_key(connection: Connection, table: TrackerTable) -> None:
    """An equal row again is a duplicate. A different one with the same key is quarantined."""
    key, values = ", ".join(table.key), ", ".join(map(identifier, table.types))
    names = "".join(f"{column} as {name}, " for name, column in _row_names(table).items())
    connection.execute(f"""
        create or replace temp table repeats as
        select
            line, {names}content,
            concat_ws(', ', {key}) as repeated,
            min(line) over same_key as first_line,
            row({values}) is distinct from first(row({values})) over same_key as differs
        from good_rows
        where hash({key}) in (select hash({key}) from good_rows group by all having count(*) > 1)
        window same_key as (partition by {key} order by line)
        qualify line > first_line;

        insert into bad_rows by name
        select
            * exclude (repeated, first_line, differs),
            format('the key is on line {{}} with other values: "{{}}"', first_line, repeated)
                as reason
        from repeats where differs;

        delete from good_rows where line in (select line from repeats);
    """)


def _merge_quarantine(connection: Connection, export: _Export, clock: datetime) -> None:
    """What the new export no longer holds is resolved; what it still holds is listed afresh."""
    own = "file = $own" if export.table.name == HISTORY else "tracker_table = $own"
    owner = {"own": export.file if export.table.name == HISTORY else export.table.name}
    open_entries = f"{own} and resolved_at is null"
    connection.execute(
        f"delete from raw_tracker_quarantine where {open_entries}"
        " and content in (select content from bad_rows)",
        owner,
    )
    connection.execute(
        f"update raw_tracker_quarantine set resolved_at = $clock where {open_entries}",
        {**owner, "clock": clock},
    )
    connection.execute(
        "insert into raw_tracker_quarantine by name"
        " select *, ? as tracker_table, ? as file from bad_rows",
        [export.table.name, export.file],
    )
