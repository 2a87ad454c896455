"""Record and explain the files that were skipped or held no events."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pipelines.core.folder import DataFolder
from pipelines.ingest.compression import content_ending
from pipelines.ingest.decoding import SIDE_FILE_FORMAT
from pipelines.ingest.discovery import Discovery, is_event_file, is_skipped_folder, stat_input_file
from pipelines.ingest.load import FileRead
from pipelines.ingest.tables import LEDGER_TABLES
from pipelines.warehouse.connection import Connection, transaction
from pipelines.warehouse.frames import append


def skip_side_files(connection: Connection, discovery: Discovery) -> Discovery:
    """Move the files that a load identified as tools' side files to the skipped list."""
    query = "select file from raw_file_reads group by file having arg_max_null(format, load_id) = ?"
    names = {name for (name,) in connection.execute(query, [SIDE_FILE_FORMAT]).fetchall()}
    return Discovery(
        [file for file in discovery.files if file.name not in names],
        [*discovery.skipped, *(file.path for file in discovery.files if file.name in names)],
    )


def empty_file_reasons(reads: Sequence[FileRead]) -> dict[str, str]:
    """Return a reason for each file that produced neither an event nor a quarantine entry."""
    return {
        read.file: f"it has no runs, tokens or pull requests (detected format: {read.format})"
        if read.ignored
        else "it has no records"
        for read in reads
        if read.events_read == read.ignored and read.format != SIDE_FILE_FORMAT
    }


def record_skipped_files(connection: Connection, folder: DataFolder, paths: Sequence[Path]) -> None:
    files = [stat_input_file(folder, path) for path in paths]
    rows = [(file.name, file.size_bytes, file.signature, _skip_reason(file.path)) for file in files]
    if set(rows) == set(connection.execute("from passed_over_files").fetchall()):
        return
    with transaction(connection):
        connection.execute("delete from passed_over_files")
        columns = [column.name for column in LEDGER_TABLES["passed_over_files"].columns]
        frame = pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)
        append(connection, "passed_over_files", frame)


def _skip_reason(path: Path) -> str:
    if is_skipped_folder(path):
        return "it is a folder that Closeout does not search"
    if path.name.startswith("."):
        return "its name starts with a dot"
    if is_event_file(path):
        is_table = content_ending(path) in (".csv", ".parquet")
        return "it is not a table of runs" if is_table else "it holds no runs"
    return "Closeout does not read files with this extension"
