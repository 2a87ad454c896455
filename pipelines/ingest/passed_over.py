"""Noting the files that a refresh found and did not read, so that none goes unseen."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pipelines.core.folder import DataFolder
from pipelines.ingest.discovery import examine, is_event_file
from pipelines.warehouse.connection import Connection, transaction
from pipelines.warehouse.frames import append

_OTHER_ENDING = "its name has no ending that Closeout reads"
_NO_RUNS = "it is no table of runs"


def record_passed_over(connection: Connection, folder: DataFolder, paths: Sequence[Path]) -> None:
    files = [examine(folder, path) for path in paths]
    rows = [
        (f.name, f.size_bytes, f.signature, _NO_RUNS if is_event_file(f.path) else _OTHER_ENDING)
        for f in files
    ]
    if set(rows) == set(connection.execute("from passed_over_files").fetchall()):
        return
    columns = {
        "file": pl.String,
        "size_bytes": pl.Int64,
        "signature": pl.String,
        "reason": pl.String,
    }
    with transaction(connection):
        connection.execute("delete from passed_over_files")
        append(connection, "passed_over_files", pl.DataFrame(rows, columns, orient="row"))
