"""Whether a refresh has anything to do, without reading the files."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import duckdb

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.times import to_ms
from pipelines.flow.exports import export_files
from pipelines.ingest.discovery import InputFile, discover, examine, is_event_file
from pipelines.warehouse.connection import scalar
from pipelines.warehouse.last_refresh import read_last_refresh
from pipelines.warehouse.snapshots import FLOW_PART, REVIEWS_PART, last_clock, open_snapshot

_LEDGERS = {
    REVIEWS_PART: "select file, signature from file_ledger"
    " union all select file, signature from passed_over_files",
    FLOW_PART: "select file, signature from tracker_files",
}


@dataclass(frozen=True)
class Inputs:
    """The files that are not in the published ledger as they are now."""

    fingerprint: str
    last_change: float | None  # In epoch seconds; None without such files.
    last_received: float | None  # The same, of what the receiver wrote.


def look_at_inputs(folder: DataFolder, others: Iterable[Path] = ()) -> Inputs:
    """``others`` are the paths of the settings' inputs."""
    present = [path for path in others if path.is_dir() or (path.is_file() and is_event_file(path))]
    exports = [] if folder.has_board else export_files(folder)
    files = [*discover(folder, present).files, *(examine(folder, path) for path in exports)]
    published = _published_files(folder)
    new = [f for f in files if f.signature and (f.name, f.signature) not in published]
    digest = hashlib.sha256(repr([(file.name, file.signature) for file in new]).encode())
    received = [file for file in new if file.path.is_relative_to(folder.received)]
    return Inputs(digest.hexdigest()[:32], _last_change(new), _last_change(received))


def next_deadline(folder: DataFolder) -> datetime | None:
    """When the clock alone will next give a run its row."""
    with suppress(CloseoutError), open_snapshot(folder) as snapshot:
        query = """
            select min(deadline_at) from run_states, refresh_clock
            where state = 'provisional' or (state = 'awaitingSuccessor' and deadline_at >= clock_at)
        """
        deadline: datetime | None = scalar(snapshot, query)
        return deadline
    return None


def is_up_to_date(folder: DataFolder, others: Iterable[Path], now: datetime) -> bool:
    """Whether a refresh would publish what is published already."""
    last, clock, deadline = read_last_refresh(folder), last_clock(folder), next_deadline(folder)
    if not (last and last.result == "succeeded" and clock and clock.date() == now.date()):
        return False
    edited = [folder.settings_file, folder.user_models, *folder.user_models.rglob("*")]
    return not (
        look_at_inputs(folder, others).last_change
        or (deadline and deadline < now)
        or folder.being_forgotten.exists()
        or folder.has_board
        or any(p.stat().st_ctime * 1000 > to_ms(last.started_at) for p in edited if p.exists())
    )


def _published_files(folder: DataFolder) -> set[tuple[str, str]]:
    """A snapshot that cannot say, as an earlier release's, is due for a refresh."""
    files = set()
    for part, query in _LEDGERS.items():
        with suppress(CloseoutError, duckdb.Error), open_snapshot(folder, part) as snapshot:
            files.update(snapshot.execute(query).fetchall())
    return files


def _last_change(files: list[InputFile]) -> float | None:
    return max((file.changed_ns / 1e9 for file in files), default=None)
