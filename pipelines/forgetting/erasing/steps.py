"""Forget a person in steps that a later run can resume after a kill.

A marker file that lists the work is written first. Each run that sees the marker erases the stored
data. The marker is deleted once everything has been published again.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.core.text import normalise_id
from pipelines.core.times import to_ms, utc_now
from pipelines.flow.schemas import RAW_TRACKER_TABLES
from pipelines.forgetting.erasing.board import clean_board, is_on_board
from pipelines.forgetting.erasing.copies import clean_copies, refuse_unreadable_copies
from pipelines.forgetting.erasing.files import clean_own_files
from pipelines.forgetting.erasing.search import users_files_with
from pipelines.forgetting.erasing.traces import clean_history, clean_messages, clean_verdicts
from pipelines.forgetting.erasing.warehouse import clean_warehouse, count_rows_to_erase
from pipelines.forgetting.people import (
    FORGOTTEN,
    NOBODY,
    Forgotten,
    UnfinishedForget,
    has_unfinished_forget,
    read_forgotten,
    read_unfinished_forget,
    write_unfinished_forget,
)
from pipelines.ingest.people_file import read_people
from pipelines.operations.warehouse_format import open_warehouse, prepare_warehouse
from pipelines.report.senders import sender_contacts
from pipelines.warehouse.atomic_files import atomic_write
from pipelines.warehouse.connection import records
from pipelines.warehouse.snapshots import DELIVERY_PART, FLOW_PART, REVIEWS_PART, open_snapshot

MAX_ID_LENGTH = 300


@dataclass(frozen=True)
class Occurrences:
    """The places that contain an id."""

    events: int
    quarantined: int
    files_with_values: int  # Files whose `--set` values have the id.
    files: int
    tracker_rows: int
    is_on_board: bool
    users_files: list[Path]  # Listed for the user, and never changed.


def request_forget(
    settings: Settings, requester: str, on_wait: Callable[[], None], *, dry_run: bool = False
) -> Occurrences:
    """Find where an id occurs, and write the marker that makes the next run erase it."""
    folder, person = settings.folder, normalise_id(requester)
    if person in ("", FORGOTTEN) or len(person) > MAX_ID_LENGTH:
        raise CloseoutError(f"--requester {requester[:40]!r} is not a valid id.")
    ids = _ids_of(person, settings)
    only_person = NOBODY.including(ids)
    with open_warehouse(folder, on_wait, may_create=folder.has_tokens) as warehouse:
        # Detect anything that would stop the work half-way, before changing any data.
        refuse_unreadable_copies(folder)
        on_board = folder.has_tokens and is_on_board(settings, only_person)
        rows = count_rows_to_erase(warehouse, only_person, settings)
        files = clean_own_files(folder, only_person, UnfinishedForget(ids), dry_run=True)
        users_files = users_files_with(settings, ids, warehouse)
        if not dry_run:
            work = read_unfinished_forget(folder) or UnfinishedForget()
            write_unfinished_forget(folder, replace(work, ids=sorted({*work.ids, *ids})))
    quarantined, values = (rows.pop(name, 0) for name in ("raw_quarantine", "raw_file_values"))
    tracker_rows = sum(rows.pop(name, 0) for name in RAW_TRACKER_TABLES)
    return Occurrences(
        rows.total(), quarantined, values, files, tracker_rows, on_board, users_files
    )


def _ids_of(requester: str, settings: Settings) -> list[str]:
    """List the ids to erase: with all aliases. Those of people and senders match in any case."""
    people = read_people(settings)
    spellings = next((p.spellings for p in people if requester.lower() in p.aliases), set())
    if spellings or requester.lower() in sender_contacts(settings):
        cases = (str, str.lower, str.upper)
        return sorted({case(text) for text in (requester, *spellings) for case in cases})
    for person in people:
        if any(period.name.lower() == requester.lower() for period in person.periods):
            raise CloseoutError(f"{requester!r} is a name in people.csv. Give the id: {person.id}.")
    # The board and many trackers store an e-mail address in lower case.
    return sorted({requester, requester.lower() if "@" in requester else requester})


@contextmanager
def forgetting(settings: Settings, clock: datetime) -> Iterator[None]:
    """Do pending erasure and retention around a run that has locked, not opened, the warehouse."""
    folder = settings.folder
    forgotten, work = read_forgotten(folder), read_unfinished_forget(folder)
    if (before_ms := _retention_cutoff_ms(settings, clock)) > forgotten.before_ms:
        work = work or UnfinishedForget()
        if work.since_ms is None:
            work = replace(work, since_ms=forgotten.before_ms)
        write_unfinished_forget(folder, work)
    if work is None:
        yield
        return
    forgotten = replace(
        forgotten.including(work.ids), before_ms=max(before_ms, forgotten.before_ms)
    )
    with atomic_write(folder.forgotten) as draft:
        draft.write_bytes(msgspec.json.encode(forgotten))
    _erase_everywhere(settings, forgotten, work)
    folder.forget_marker.touch()  # Outputs older than the marker may still contain the id.
    yield
    if _drop_stale_outputs(settings):
        folder.forget_marker.unlink()


def _retention_cutoff_ms(settings: Settings, clock: datetime) -> int:
    """Return the time before which runs lose their requester, or 0 if retention is off."""
    if (days := settings.retention.requester_days) is None:
        return 0
    # Forgetting cannot be undone, so ignore a clock that is set in the future.
    today = datetime.combine(min(clock, utc_now()).date(), time())
    return to_ms(today - timedelta(days))


def _erase_everywhere(settings: Settings, forgotten: Forgotten, work: UnfinishedForget) -> None:
    folder = settings.folder
    prepare_warehouse(folder)
    clean_warehouse(folder.warehouse, forgotten, settings, always=bool(work.ids))
    folder.refresh_record.unlink(missing_ok=True)  # So the build files are thrown away.
    clean_own_files(folder, forgotten, work)
    for draft in folder.snapshots.rglob(".*.draft*"):
        draft.unlink()
    clean_copies(settings, forgotten, work.ids)
    if work.ids:
        if folder.has_tokens:
            clean_board(settings, forgotten)
        clean_verdicts(folder, forgotten)
        clean_messages(folder, forgotten)
        clean_history(folder, work.ids)


def _drop_stale_outputs(settings: Settings) -> bool:
    """Delete outputs that were not rebuilt and may hold the id. Return whether erasure is done."""
    folder, parquet = settings.folder, settings.parquet_dir
    if _is_stale(folder.snapshot(REVIEWS_PART), folder):
        return False
    for part in (FLOW_PART, DELIVERY_PART) if has_unfinished_forget(folder) else ():
        if folder.snapshot(part).exists() and _is_stale(folder.snapshot(part), folder):
            for path in [*_parquet_files(settings, part), folder.snapshot(part)]:
                path.unlink()
    for model in folder.model_snapshot("any").parent.glob("*.duckdb"):
        for path in (model, *([parquet / f"{model.stem}.parquet"] if parquet else [])):
            if _is_stale(path, folder):
                path.unlink(missing_ok=True)
    return not any(_is_stale(path, folder) for path in _parquet_files(settings, REVIEWS_PART))


def _parquet_files(settings: Settings, part: str) -> list[Path]:
    if (directory := settings.parquet_dir) is None:
        return []
    with open_snapshot(settings.folder, part) as snapshot:
        tables = {row["name"] for row in records(snapshot, "show tables")}
    if part != REVIEWS_PART:
        tables.discard("snapshot_info")  # The file of that name describes the runs' snapshot.
    patterns = (pattern for t in tables for pattern in (f"{t}.parquet", f"{t}/*/*.parquet"))
    return [path for pattern in patterns for path in directory.glob(pattern)]


def _is_stale(path: Path, folder: DataFolder) -> bool:
    """Whether the file is missing, or was written before the erasure."""
    return not path.exists() or path.stat().st_mtime_ns < folder.forget_marker.stat().st_mtime_ns
