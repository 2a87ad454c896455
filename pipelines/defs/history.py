"""Prune and repair the data folder's Dagster history. Other deployments are never changed."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from math import ceil
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.warehouse.process_locks import (
    ProcessLockState,
    abandoned_process_locks,
    process_lock_state,
)

RUNS_ALWAYS_KEPT = 20
MAX_BYTES = 1_500_000_000
OUTSIDE_EVENTS_KEPT = 20_000  # About a hundred refreshes.
STARTUP_SECONDS = 180  # The time that a launched run has to reach its first step.
MAX_PRUNE_SECONDS = 30  # The next run prunes the rest.
_MIN_VACUUM_BYTES = 100_000_000
_MAX_RUNS_PER_PRUNE = 2_000
_ACTIVE = [dg.DagsterRunStatus[s] for s in ("NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
_RUNS, _EVENTS = "history/runs.db", "history/runs/index.db"  # Dagster's files, in its home.


def is_own_instance(instance: dg.DagsterInstance, folder: DataFolder) -> bool:
    return (
        not instance.is_ephemeral
        and Path(instance.root_directory).resolve() == folder.dagster_home.resolve()
    )


def is_alive(record: dg.RunRecord, folder: DataFolder) -> bool:
    """Whether an unfinished run's process holds its lock, or may still be starting."""
    lock = process_lock_state(folder, record.dagster_run.run_id)
    is_young = time.time() - record.update_timestamp.timestamp() < STARTUP_SECONDS
    return lock is ProcessLockState.HELD or (lock is ProcessLockState.ABSENT and is_young)


def is_under_way(instance: dg.DagsterInstance, folder: DataFolder, job_name: str) -> bool:
    """Whether the job has a queued or live run."""
    runs = dg.RunsFilter(job_name=job_name, statuses=[dg.DagsterRunStatus.QUEUED, *_ACTIVE])
    records = instance.get_run_records(runs)
    return any(r.dagster_run.status not in _ACTIVE or is_alive(r, folder) for r in records)


def fail_dead_runs(instance: dg.DagsterInstance, folder: DataFolder) -> None:
    """Mark killed runs as failed. Dagster would leave them STARTED, blocking the queue."""
    if not is_own_instance(instance, folder):
        return
    abandoned = abandoned_process_locks(folder)
    for record in instance.get_run_records(dg.RunsFilter(statuses=_ACTIVE)):
        if not is_alive(record, folder):
            _drop_log_if_damaged(folder.dagster_home, record.dagster_run.run_id)
            instance.report_run_failed(record.dagster_run, "This run's process has died.")
    for name in abandoned:
        (folder.claims / name).unlink(missing_ok=True)


def tidy_history(instance: dg.DagsterInstance, settings: Settings) -> None:
    """Fail dead runs and prune old ones, unless another process is already doing so."""
    folder = settings.folder
    if is_own_instance(instance, folder):
        with suppress(Timeout), FileLock(folder.dagster_home / "tidy.lock", blocking=False):
            fail_dead_runs(instance, folder)
            _prune_runs(instance, folder.dagster_home, timedelta(settings.dagster.keep_days))


def prune_outside_events(instance: dg.DagsterInstance, folder: DataFolder) -> None:
    """Delete old events of refreshes outside Dagster. They have no run, so Dagster keeps them."""
    if not is_own_instance(instance, folder):
        return
    old = (
        "select id from event_logs where run_id = ''"
        f" order by id desc limit -1 offset {OUTSIDE_EVENTS_KEPT:d}"
    )
    with _open_sqlite(folder.dagster_home / _EVENTS) as events:
        events.execute(f"delete from asset_event_tags where event_id in ({old})")
        events.execute(
            f"delete from asset_check_executions where evaluation_event_storage_id in ({old})"
        )
        events.execute(f"delete from event_logs where id in ({old})")


def _prune_runs(instance: dg.DagsterInstance, home: Path, keep: timedelta) -> None:
    """Delete finished runs older than ``keep``, and more if the history exceeds MAX_BYTES."""
    deadline, runs = time.monotonic() + MAX_PRUNE_SECONDS, instance.get_runs_count()
    if runs <= RUNS_ALWAYS_KEPT:
        return
    shared = (home / _RUNS, home / _EVENTS)
    excess = _bytes_in(home) - sum(map(_free_bytes, shared)) - MAX_BYTES
    excess_runs = excess * runs / (excess + MAX_BYTES)  # Assumes runs of equal size.
    old = instance.get_runs_count(dg.RunsFilter(created_before=datetime.now(UTC) - keep))
    limit = min(runs - RUNS_ALWAYS_KEPT, max(ceil(excess_runs), old), _MAX_RUNS_PER_PRUNE)
    if limit <= 0:
        return
    pruned = []
    for run in instance.get_runs(limit=limit, ascending=True):
        if run.is_finished and time.monotonic() < deadline:
            _delete_run(instance, home, run.run_id)
            pruned.append([run.run_id])
    with _open_sqlite(home / _EVENTS) as events:  # Dagster leaves a deleted run's checks behind.
        events.executemany("delete from asset_check_executions where run_id = ?", pruned)
    for path in shared:
        if _free_bytes(path) > _MIN_VACUUM_BYTES:
            # A vacuum needs disk space and exclusive access. Later runs try again.
            with suppress(sqlite3.OperationalError), _open_sqlite(path, timeout=5) as database:
                database.executescript("vacuum; pragma wal_checkpoint(truncate)")


def _delete_run(instance: dg.DagsterInstance, home: Path, run_id: str) -> None:
    """Delete a run, and the event log file and captured output that Dagster leaves behind."""
    _drop_log_if_damaged(home, run_id)
    instance.delete_run(run_id)
    _drop_log(home, run_id)
    shutil.rmtree(home / "storage" / run_id, ignore_errors=True)


def _drop_log_if_damaged(home: Path, run_id: str) -> None:
    """Delete a run's event log if it is corrupt. Dagster recreates a missing log."""
    with suppress(sqlite3.DatabaseError), _open_sqlite(home / f"history/runs/{run_id}.db") as log:
        if log.execute("pragma quick_check(1)").fetchone() == ("ok",):
            return
    _drop_log(home, run_id)


def _drop_log(home: Path, run_id: str) -> None:
    for ending in (".db", ".db-wal", ".db-shm"):
        (home / f"history/runs/{run_id}{ending}").unlink(missing_ok=True)


@contextmanager
def _open_sqlite(path: Path, timeout: float = 30) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, timeout)) as database, database:
        yield database


def _free_bytes(path: Path) -> int:
    """Return the size of the free pages, which SQLite reuses before it grows the file."""
    with _open_sqlite(path) as database:
        query = "select freelist_count * page_size from pragma_freelist_count, pragma_page_size"
        return int(database.execute(query).fetchone()[0])


def _bytes_in(home: Path) -> int:
    total = 0
    for path in home.rglob("*"):
        with suppress(FileNotFoundError):  # SQLite's side files come and go.
            total += path.stat().st_size
    return total
