"""`closeout init --reset`: start a data folder's history again."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import duckdb

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.times import utc_now
from pipelines.ingest.saved_unloads import SavedFile, save_unloads, write_unloads
from pipelines.operations.warehouse_format import prepare_warehouse
from pipelines.warehouse.access import connect_to_warehouse
from pipelines.warehouse.connection import records
from pipelines.warehouse.lock import writer_lock
from pipelines.warehouse.snapshots import open_snapshot


def reset(folder: DataFolder, on_wait: Callable[[], None]) -> Path | None:
    """Move the history into ``backups/`` and return its path, or None if there is no history.

    The inbox, the unloads, the settings and the stores stay: a verdict or an alert must not go out
    twice.
    """
    with writer_lock(folder, on_wait):
        if not folder.saved_unloads.exists():
            _save_earlier_unloads(folder)
        history = [
            folder.source_state,  # So that each source is pulled from its start again.
            folder.builds,
            folder.last_refresh,
            folder.restore_marker,
            Path(f"{folder.warehouse}.wal"),
            folder.warehouse,
            folder.snapshots,  # Last: while they are there, the folder does not look new.
        ]
        if not (present := [path for path in history if path.exists()]):
            return None
        aside = folder.backups / f"reset-{utc_now():%Y%m%dT%H%M%S.%f}"[:-3]
        aside.mkdir(parents=True)
        for path in present:
            path.rename(aside / path.name)
        return aside


def _save_earlier_unloads(folder: DataFolder) -> None:
    """Write unloaded.json, which formats before 5 lack, from the warehouse or else the snapshot."""
    query = """
        select file, loaded_at, size_bytes, unloaded_at from file_ledger
        where unloaded_at is not null
    """
    with suppress(CloseoutError, duckdb.Error):
        with open_snapshot(folder) as snapshot:
            files = [SavedFile(**row) for row in records(snapshot, query)]
        if files:
            write_unloads(folder, files)
            prepare_warehouse(folder)
            with connect_to_warehouse(folder) as warehouse:
                save_unloads(warehouse, folder)
