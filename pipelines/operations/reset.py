"""Starting a data folder's history afresh, on purpose."""

from collections.abc import Callable
from pathlib import Path

from pipelines.core.folder import DataFolder
from pipelines.core.times import utc_now
from pipelines.warehouse.lock import writer_lock


def reset(folder: DataFolder, on_wait: Callable[[], None]) -> Path | None:
    """Move the history aside, and say where to. Nothing is deleted.

    The inbox, the settings and the stores stay: a verdict or an alert must not go out twice.
    """
    with writer_lock(folder, on_wait):
        history = [
            folder.source_state,  # So that each source is pulled from its start again.
            folder.builds,
            folder.last_refresh,
            folder.restore_marker,
            Path(f"{folder.warehouse}.wal"),
            folder.warehouse,
            folder.snapshots,  # Last: while they are there, the folder is not taken for new.
        ]
        if not (present := [path for path in history if path.exists()]):
            return None
        aside = folder.backups / f"reset-{utc_now():%Y%m%dT%H%M%S.%f}"[:-3]
        aside.mkdir(parents=True)
        for path in present:
            path.rename(aside / path.name)
        return aside
