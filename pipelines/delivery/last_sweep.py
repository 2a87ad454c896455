"""The time of the last delivery sweep, from which a report measures how long verdicts waited."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pipelines.core.folder import DataFolder
from pipelines.core.times import from_ms
from pipelines.warehouse.atomic_files import atomic_write
from pipelines.warehouse.snapshots import REVIEWS_PART, last_clock


def last_sweep_file(folder: DataFolder) -> Path:
    return folder.root / ".last_sweep"


def record_sweep(folder: DataFolder, now_ms: int) -> None:
    with atomic_write(last_sweep_file(folder)) as draft:
        draft.write_text(str(now_ms))


def delivery_clock(folder: DataFolder) -> datetime | None:
    """The last refresh's clock, moved forward by a sweep that ran after that refresh."""
    clock, path = last_clock(folder), last_sweep_file(folder)
    with suppress(FileNotFoundError, ValueError):
        if clock and path.stat().st_mtime_ns >= folder.snapshot(REVIEWS_PART).stat().st_mtime_ns:
            return max(clock, from_ms(int(path.read_text())))
    return clock
