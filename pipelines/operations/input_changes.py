"""Whether a refresh has anything to do, without reading the files."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.flow.exports import export_files
from pipelines.ingest.discovery import discover, is_event_file
from pipelines.warehouse.connection import scalar
from pipelines.warehouse.snapshots import open_snapshot


@dataclass(frozen=True)
class Inputs:
    fingerprint: str
    last_change: float | None  # In epoch seconds; None without files.
    last_received: float | None  # The same, of what the receiver wrote.


def look_at_inputs(folder: DataFolder, others: Iterable[Path] = ()) -> Inputs:
    """``others`` are the paths of the settings' inputs."""
    present = [path for path in others if path.is_dir() or (path.is_file() and is_event_file(path))]
    digest, changes, received = hashlib.sha256(), [], []
    for path in [*(file.path for file in discover(folder, present).files), *export_files(folder)]:
        try:
            status = path.stat()
        except OSError:  # Gone since it was listed, or a broken link.
            continue
        digest.update(repr((str(path), status.st_size, status.st_ctime_ns)).encode())
        changes.append(status.st_ctime)
        if str(path).startswith(str(folder.received)):
            received.append(status.st_ctime)
    return Inputs(digest.hexdigest()[:32], max(changes, default=None), max(received, default=None))


def next_deadline(folder: DataFolder) -> datetime | None:
    """When the clock alone will next give a provisional run its row."""
    with suppress(CloseoutError), open_snapshot(folder) as snapshot:
        query = "select min(deadline_at) from run_states where state = 'provisional'"
        deadline: datetime | None = scalar(snapshot, query)
        return deadline
    return None
