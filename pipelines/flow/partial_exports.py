"""Detect an export that is only partly written, which would make blocked tasks look ready."""

import time
from collections.abc import Callable

from pipelines.core.folder import DataFolder
from pipelines.flow.exports import export_files
from pipelines.flow.reading import truncated_row_error
from pipelines.flow.schemas import TrackerTable
from pipelines.ingest.discovery import InputFile, stat_input_file
from pipelines.warehouse.connection import Connection, identifier, records

QUIET_SECONDS = 2.0  # A file that has not changed for this long counts as complete.
MAX_WAITS = 10
STILL_CHANGING = "it is still being written"


def wait_for_exports(
    folder: DataFolder, sleep: Callable[[float], None] = time.sleep
) -> tuple[list[InputFile], set[str]]:
    """Wait until no export changes. Returns them all, and the names of any that kept changing."""
    exports = [stat_input_file(folder, path) for path in export_files(folder)]
    changing: set[str] = set()
    for _ in range(MAX_WAITS):
        age = time.time() - max((export.changed_ns for export in exports), default=0) / 1e9
        sleep(min(max(QUIET_SECONDS - age, 0), QUIET_SECONDS))
        before, exports = exports, [stat_input_file(folder, path) for path in export_files(folder)]
        if not (changing := {export.name for export in exports if export not in before}):
            break
    return exports, changing


def refuse_truncated_cell(
    connection: Connection, table: TrackerTable, line: int, column: str
) -> None:
    """Refuse an export whose last cell, in ``column`` on ``line``, looks truncated.

    The row is in ``good_rows`` if it is valid. Editors also save complete files without a final
    line break, so the cell counts as truncated only if it is a prefix of the previous export's
    value, or of `BLOCKS`.
    """
    cell = identifier(column)
    others = "".join(
        f" and old.{other} is not distinct from new.{other}"
        for other in map(identifier, table.columns)
        if other != cell
    )
    blocks = "union all select 'BLOCKS'" if (table.name, column) == ("links", "type") else ""
    query = f"""
        with
            new as (from good_rows where line = $line),
            earlier as (
                select old.{cell}::varchar as whole from raw_{table.name} as old, new
                where true {others} {blocks}
            )
        select 1 from new, earlier
        having bool_or(starts_with(whole, {cell}::varchar)) and bool_and(whole <> {cell}::varchar)
    """
    if records(connection, query, {"line": line}):
        raise truncated_row_error(line)
