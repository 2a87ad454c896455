"""Opening the warehouse's file, which may be missing or held by another program."""

import re
import time

import duckdb

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.warehouse.connection import Connection, connect

SECONDS_TO_WAIT = 4
DAMAGE_ADVICE = (
    "Run `closeout restore BACKUP --dir NEW_FOLDER`, or start afresh with `closeout init --reset`."
)
_IS_HELD = "Could not set lock on file"
_HOLDER = re.compile(r"held in (?:(.+?) \()?PID (\d+)")


def has_warehouse(folder: DataFolder) -> bool:
    return folder.warehouse.exists() and folder.warehouse.stat().st_size > 0


def refuse_if_lost(folder: DataFolder) -> None:
    """Raise if the warehouse has gone missing. A new one would replace the last good report."""
    if has_warehouse(folder):
        return
    if any(folder.snapshots.glob("*.duckdb")):
        raise CloseoutError(
            f"{folder.warehouse} is missing or empty, although this folder has published a report."
            f" That report is still served. {DAMAGE_ADVICE}"
        )
    if folder.restore_marker.exists():
        raise CloseoutError(
            f"The restore into {folder.root} has not ended. If it was cut short, run the same"
            " `closeout restore` again."
        )


def connect_to_warehouse(folder: DataFolder, *, read_only: bool = False) -> Connection:
    """Connect, waiting briefly for any other program that has the file open.

    The caller holds the writer's lock, so that other program is not Closeout.
    """
    deadline = time.monotonic() + SECONDS_TO_WAIT
    while True:
        try:
            return connect(folder.warehouse, read_only=read_only)
        except duckdb.IOException as error:
            if _IS_HELD not in str(error):
                raise
            if time.monotonic() > deadline:
                raise CloseoutError(
                    f"Another program{_holder(error)} has {folder.warehouse} open. Close it, and"
                    " read the published tables with `closeout query` instead."
                ) from error
        time.sleep(0.2)


def _holder(error: Exception) -> str:
    """Name the program that holds the file, from DuckDB's error."""
    found = _HOLDER.search(str(error))
    return f" ({', '.join(filter(None, [found[1], f'process {found[2]}']))})" if found else ""
