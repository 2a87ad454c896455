"""Load the tracker's exports into their raw tables, each in one transaction."""

from collections.abc import Mapping
from datetime import datetime
from functools import partial
from itertools import chain

import polars as pl

from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.flow.exports import table_named_by
from pipelines.flow.partial_exports import STILL_CHANGING, refuse_truncated_cell, wait_for_exports
from pipelines.flow.project_ids import unify_project_ids
from pipelines.flow.reading import RefusedExportError, read_export, truncated_row_error
from pipelines.flow.schemas import RAW_TRACKER_TABLES, TRACKER_TABLES, TrackerTable
from pipelines.flow.trackers.issue import NO_LINE, Issue
from pipelines.flow.trackers.recognition import latest_copies, read_issues, reader_of
from pipelines.flow.trackers.storing import store_issues
from pipelines.forgetting.people import read_forgotten
from pipelines.forgetting.rows import without_people
from pipelines.ingest.discovery import InputFile, stat_input_file
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.quarantine import CREATE_BAD_LINES, QUARANTINE, merge_export
from pipelines.ingest.tables import LEDGER_TABLES
from pipelines.warehouse.connection import (
    Connection,
    has_rows,
    identifier,
    records,
    scalar,
    transaction,
)
from pipelines.warehouse.frames import append

HISTORY = "flow_events"  # The one table that an export adds to, and does not replace.
READER_VERSION = 4  # Raise it when rows would be read differently, so that exports are read again.
_IDENTITY_COLUMNS = {"row_id": "id", "row_key": "key"}  # Quarantine column: the export's column.
# Flow reads the ledger and the quarantine through these, which are assets of its own.
_VIEWS = {
    "raw_tracker_files": "file, tracker_table, signature, loaded_at, events_read as rows_read,"
    " refusal from raw_file_reads",
    "raw_tracker_quarantine": "tracker_table, file, line, row_id, reason, decode(content) as"
    " content, resolved_at, row_key, is_dismissed from raw_quarantine",
}
_IS_TRACKER_ROW = "tracker_table is not null"
_EXPORTS = f"raw_file_reads where {_IS_TRACKER_ROW}"
# What a table's own file replaces, besides its last export, of the rows from tools' exports.
_FROM_TOOLS = f"line = {NO_LINE}"
_REPLACED_FROM_TOOLS = {
    "tasks": f"""
        delete from raw_links where {_FROM_TOOLS};
        delete from raw_users where {_FROM_TOOLS};
        delete from raw_projects where {_FROM_TOOLS};
        delete from raw_export_statuses
    """,
    "projects": "delete from raw_projects where lower(id) in (select lower(id) from good_rows)",
    "users": "delete from raw_users where id in (select id from good_rows)",
    HISTORY: f"delete from raw_{HISTORY} where {_FROM_TOOLS}"
    " and task_id in (select task_id from good_rows where type = 'STATUS_TRANSITION')",
}
_FIRST_PROBLEM = "select format('line {}: {}', line, reason) from bad_lines order by line"


def prepare_tracker_tables(connection: Connection) -> None:
    for name, table in (LEDGER_TABLES | RAW_TRACKER_TABLES).items():
        connection.execute(
            f"create or replace view {name} as select {_VIEWS[name]} where {_IS_TRACKER_ROW}"
            if name in _VIEWS
            else f"create table if not exists {table.definition}"
        )


def replace_export_records(
    connection: Connection, source: str, rows: Mapping[str, int], clock: datetime
) -> None:
    """Record ``source`` in the ledger in place of the exports, and resolve their quarantine."""
    connection.execute(f"delete from {_EXPORTS}")
    for table, count in rows.items():
        _record_read(connection, f"{source}: {table}", table, clock, events_read=count)
    connection.execute(
        "update raw_quarantine set resolved_at = coalesce(resolved_at, ?), is_dismissed = false"
        f" where {_IS_TRACKER_ROW}",
        [clock],
    )


def load_tracker(connection: Connection, folder: DataFolder, clock: datetime) -> list[Issue]:
    """Load each changed export. A refused export is logged, and its table keeps its old rows.

    Returns any issues that were loaded from tools' exports, whose descriptions are not stored.
    """
    prepare_tracker_tables(connection)
    exports, changing = wait_for_exports(folder)
    ledger = {row["file"]: row for row in records(connection, f"from {_EXPORTS}")}
    tables, from_tools = _sort_exports(exports, ledger)
    connection.execute(
        f"delete from {_EXPORTS} and not list_contains(?::varchar[], file)",
        [[*tables, *(export.name for export in from_tools)]],
    )
    tables |= {export.name: "tasks" for export in from_tools if "tasks" in tables.values()}
    for export in (export for export in exports if export.name in tables):
        table = tables[export.name]
        same = [e for e in exports if tables.get(e.name) == table and e != export]
        duplicates = [e.name for e in same if e not in from_tools]
        record = partial(_record_read, connection, export.name, table, clock, **_version(export))
        try:
            if duplicates and table != HISTORY:
                raise RefusedExportError(
                    f"{duplicates[0]} is an export of the same table; keep one"
                )
            if export.name in changing:
                raise RefusedExportError(STILL_CHANGING)
            if _is_loaded(export, ledger):
                continue
            with transaction(connection):
                record(events_read=_load_export(connection, folder, export, clock))
                _refuse_if_changed(folder, export)
        except RefusedExportError as refusal:
            record(refusal=str(refusal))
    before = {file for file, row in ledger.items() if row["tracker_table"] == "tasks"}
    is_same = before == {e.name for e in from_tools} and all(
        _is_loaded(e, ledger) for e in from_tools
    )
    issues = []
    if from_tools and not is_same and "tasks" not in tables.values():
        with_files = set(tables.values())
        issues = _load_tools_exports(connection, folder, from_tools, changing, with_files, clock)
    unify_project_ids(connection)
    return issues


def _sort_exports(
    exports: list[InputFile], ledger: Mapping[str, Json]
) -> tuple[dict[str, str], list[InputFile]]:
    """Return the table of each file that is named for one, and the exports of tools."""
    from_tools = [export for export in exports if reader_of(export.path)]
    others = [export for export in exports if export not in from_tools]
    tables = {export.name: table for export in others if (table := table_named_by(export.path))}
    if "tasks" not in tables.values():
        # Any other file is skipped, unless it was an export before or no file is one now.
        loaded = {file for file, row in ledger.items() if row["events_read"] is not None}
        from_tools += [
            e for e in others if e.name not in tables and (e.name in loaded or not from_tools)
        ]
    return tables, from_tools


def _version(export: InputFile) -> Json:
    return {"signature": export.signature, "reading": str(READER_VERSION)}


def _is_loaded(export: InputFile, ledger: Mapping[str, Json]) -> bool:
    return ledger.get(export.name, {}).items() >= (_version(export) | {"refusal": None}).items()


def _refuse_if_changed(folder: DataFolder, export: InputFile) -> None:
    if stat_input_file(folder, export.path) != export:
        raise RefusedExportError(STILL_CHANGING)


def _load_tools_exports(
    connection: Connection,
    folder: DataFolder,
    exports: list[InputFile],
    changing: set[str],
    tables_with_files: set[str],
    clock: datetime,
) -> list[Issue]:
    """Load the exports of Jira, Linear and GitHub as one, or none if any of them is refused."""
    issues: dict[str, list[Issue]] = {}
    for export in sorted(exports, key=lambda export: export.modified_ns):
        try:
            if export.name in changing:
                raise RefusedExportError(STILL_CHANGING)
            read = read_issues(export.path, export.name)
            _refuse_if_changed(folder, export)
            issues[export.name] = read
        except RefusedExportError as refusal:
            query = f"select max(events_read) from {_EXPORTS} and file = ?"
            last_good = {"events_read": scalar(connection, query, [export.name])}
            _record_read(
                connection, export.name, "tasks", clock, refusal=refusal.reason, **last_good
            )
    if len(issues) < len(exports):
        return []
    latest = latest_copies(chain.from_iterable(issues.values()))
    with transaction(connection):
        store_issues(connection, latest, read_forgotten(folder), clock, tables_with_files)
        for export in exports:
            read_now = _version(export) | {"events_read": len(issues[export.name])}
            _record_read(connection, export.name, "tasks", clock, **read_now)
    return latest


def _record_read(db: Connection, file: str, table: str, clock: datetime, **more: object) -> None:
    db.execute(f"delete from {_EXPORTS} and file = ?", [file])
    row = {"file": file, "tracker_table": table, "loaded_at": clock, **more}
    db.execute("insert into raw_file_reads by name select unnest(?)", [row])


def _load_export(
    connection: Connection, folder: DataFolder, export: InputFile, clock: datetime
) -> int:
    """Load one export into its raw table and the quarantine. Returns the number of rows read."""
    table, forgotten = TRACKER_TABLES[export.path.stem.lower()], read_forgotten(folder)
    raw, replaces = f"raw_{table.name}", table.name != HISTORY
    connection.execute(f"""
        create or replace temp table good_rows as select *, ''::blob as content from {raw} limit 0;
        {CREATE_BAD_LINES}
    """)
    rows_read = 0
    for cells in read_export(export.path, table):
        rows_read += cells.height
        good, bad = _split_good_and_bad(table, cells.cast({"content": pl.Binary}))
        # A good row may still be quarantined as a duplicate, so apply the quarantine's rules too.
        good = without_people(good, QUARANTINE, forgotten)
        append(connection, "good_rows", without_people(good, RAW_TRACKER_TABLES[raw], forgotten))
        append(connection, "bad_lines", without_people(bad, QUARANTINE, forgotten))
        if replaces and cells["ends_in"][-1]:
            refuse_truncated_cell(connection, table, cells["line"][-1], cells["ends_in"][-1])
    if table.name == "tasks" and rows_read and not has_rows(connection, "good_rows"):
        raise RefusedExportError(f"it has no usable row ({scalar(connection, _FIRST_PROBLEM)})")
    _keep_first_of_each_key(connection, table)
    if replaces:
        connection.execute(f"delete from {raw} where line is distinct from {NO_LINE}")
    if table.name in _REPLACED_FROM_TOOLS:
        connection.execute(_REPLACED_FROM_TOOLS[table.name])
    new = "" if replaces else f"anti join {raw} using (id)"
    connection.execute(f"insert into {raw} by name select * exclude (content) from good_rows {new}")
    merge_export(connection, table.name, export.name, clock, replaces_table=replaces)
    return rows_read


def _split_good_and_bad(
    table: TrackerTable, cells: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Validate a batch, and return the rows to store and the rows to quarantine."""
    rows = table.parse_cells(cells)
    reasons: list[str | None] = [None] * rows.height
    for position, rule, value in table.schema.failures(rows):
        if rows["ends_in"][position] == rule.field:
            raise truncated_row_error(rows["line"][position])
        reasons[position] = BadEventError(f"{rule.field} {rule.problem}", value).reason
    checked = rows.with_columns(
        reason=pl.col("problem").fill_null(pl.Series(reasons, dtype=pl.String))
    )
    bad = checked.filter(pl.col("reason").is_not_null()).select(
        "line", "reason", "content", **_identity_columns(table)
    )
    is_stored = pl.col("reason").is_null()
    if table.name == "links":  # A bad row that names two tasks blocks until it is fixed.
        checked = checked.with_columns(pl.col("type").fill_null("BLOCKS"))
        is_stored = pl.all_horizontal(pl.col("from_task_id", "to_task_id").is_not_null())
    return table.select_raw_columns(checked.filter(is_stored)), bad


def _identity_columns(table: TrackerTable) -> dict[str, str]:
    """Return the quarantine's `row_id` and `row_key` columns that this table can fill."""
    return {name: column for name, column in _IDENTITY_COLUMNS.items() if column in table.columns}


def _keep_first_of_each_key(connection: Connection, table: TrackerTable) -> None:
    """Drop later rows with the same key, and quarantine those whose values differ."""
    key, values = ", ".join(table.key), ", ".join(map(identifier, table.columns))
    names = "".join(f"{column} as {name}, " for name, column in _identity_columns(table).items())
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

        insert into bad_lines by name
        select
            * exclude (repeated, first_line, differs),
            format('the key is on line {{}} with other values: "{{}}"', first_line, repeated)
                as reason
        from repeats where differs;

        delete from good_rows where line in (select line from repeats);
    """)
