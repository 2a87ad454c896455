"""Keeping Closeout's own Dagster history in order. A deployment of the user's is left alone."""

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
MOST_BYTES = 1_500_000_000
OUTSIDE_EVENTS_KEPT = 20_000  # Those of about a hundred refreshes.
SECONDS_TO_CLAIM = 180  # For a run that was launched to load the code and reach its first step.
SECONDS_TO_PRUNE = 30  # What is left then waits for the next run.
_FREE_BYTES_WORTH_A_VACUUM = 100_000_000
_AT_ONCE = 2_000
_BEGUN = [dg.DagsterRunStatus[s] for s in ("NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
_RUNS, _EVENTS = "history/runs.db", "history/runs/index.db"  # Dagster's files, in its home.


def is_own(instance: dg.DagsterInstance, folder: DataFolder) -> bool:
    return (
        not instance.is_ephemeral
        and Path(instance.root_directory).resolve() == folder.dagster_home.resolve()
    )


def is_alive(record: dg.RunRecord, folder: DataFolder) -> bool:
    """Of a run that has begun, and that Dagster has not seen end."""
    claim = process_lock_state(folder, record.dagster_run.run_id)
    is_young = time.time() - record.update_timestamp.timestamp() < SECONDS_TO_CLAIM
    return claim is ProcessLockState.HELD or (claim is ProcessLockState.ABSENT and is_young)


def is_under_way(instance: dg.DagsterInstance, folder: DataFolder, job_name: str) -> bool:
    runs = dg.RunsFilter(job_name=job_name, statuses=[dg.DagsterRunStatus.QUEUED, *_BEGUN])
    records = instance.get_run_records(runs)
    return any(r.dagster_run.status not in _BEGUN or is_alive(r, folder) for r in records)


def fail_dead_runs(instance: dg.DagsterInstance, folder: DataFolder) -> None:
    """Dagster would leave a killed run STARTED, where it takes a place in the queue for ever."""
    if not is_own(instance, folder):
        return
    abandoned = abandoned_process_locks(folder)
    for record in instance.get_run_records(dg.RunsFilter(statuses=_BEGUN)):
        if not is_alive(record, folder):
            _drop_log_if_damaged(folder.dagster_home, record.dagster_run.run_id)
            instance.report_run_failed(record.dagster_run, "No process holds this run any more.")
    for name in abandoned:
        (folder.claims / name).unlink(missing_ok=True)


def tidy_history(instance: dg.DagsterInstance, settings: Settings) -> None:
    folder = settings.folder
    if is_own(instance, folder):
        with suppress(Timeout), FileLock(folder.dagster_home / "tidy.lock", blocking=False):
            fail_dead_runs(instance, folder)
            _prune(instance, folder.dagster_home, timedelta(settings.dagster.keep_days))


def prune_outside_events(instance: dg.DagsterInstance, folder: DataFolder) -> None:
    """Refreshes outside Dagster are reported as events of no run, which Dagster never deletes."""
    if not is_own(instance, folder):
        return
    old = (
        "select id from event_logs where run_id = ''"
        f" order by id desc limit -1 offset {OUTSIDE_EVENTS_KEPT:d}"
    )
    with _opened(folder.dagster_home / _EVENTS) as events:
        events.execute(f"delete from asset_event_tags where event_id in ({old})")
        events.execute(
            f"delete from asset_check_executions where evaluation_event_storage_id in ({old})"
        )
        events.execute(f"delete from event_logs where id in ({old})")


def _prune(instance: dg.DagsterInstance, home: Path, keep: timedelta) -> None:
    deadline, runs = time.monotonic() + SECONDS_TO_PRUNE, instance.get_runs_count()
    if runs <= RUNS_ALWAYS_KEPT:
        return
    shared = (home / _RUNS, home / _EVENTS)
    excess = _bytes_in(home) - sum(map(_free_bytes, shared)) - MOST_BYTES
    too_many = excess * runs / (excess + MOST_BYTES)  # Were all runs of one size.
    old = instance.get_runs_count(dg.RunsFilter(created_before=datetime.now(UTC) - keep))
    limit = min(runs - RUNS_ALWAYS_KEPT, max(ceil(too_many), old), _AT_ONCE)
    if limit <= 0:
        return
    pruned = []
    for run in instance.get_runs(limit=limit, ascending=True):
        if run.is_finished and time.monotonic() < deadline:
            _delete(instance, home, run.run_id)
            pruned.append([run.run_id])
    with _opened(home / _EVENTS) as events:  # Dagster leaves a deleted run's checks behind.
        events.executemany("delete from asset_check_executions where run_id = ?", pruned)
    for path in shared:
        if _free_bytes(path) > _FREE_BYTES_WORTH_A_VACUUM:
            # It needs room for a copy, and the file to itself. Later runs try again.
            with suppress(sqlite3.OperationalError), _opened(path, timeout=5) as database:
                database.executescript("vacuum; pragma wal_checkpoint(truncate)")


def _delete(instance: dg.DagsterInstance, home: Path, run_id: str) -> None:
    """Dagster only empties the run's own database, and keeps its captured output."""
    _drop_log_if_damaged(home, run_id)
    instance.delete_run(run_id)
    _drop_log(home, run_id)
    shutil.rmtree(home / "storage" / run_id, ignore_errors=True)


def _drop_log_if_damaged(home: Path, run_id: str) -> None:
    """Dagster makes a missing log anew, and fails on a damaged one."""
    with suppress(sqlite3.DatabaseError), _opened(home / f"history/runs/{run_id}.db") as log:
        if log.execute("pragma quick_check(1)").fetchone() == ("ok",):
            return
    _drop_log(home, run_id)


def _drop_log(home: Path, run_id: str) -> None:
    for ending in (".db", ".db-wal", ".db-shm"):
        (home / f"history/runs/{run_id}{ending}").unlink(missing_ok=True)


@contextmanager
def _opened(path: Path, timeout: float = 30) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, timeout)) as database, database:
        yield database


def _free_bytes(path: Path) -> int:
    """SQLite fills these again before the file grows."""
    with _opened(path) as database:
        query = "select freelist_count * page_size from pragma_freelist_count, pragma_page_size"
        return int(database.execute(query).fetchone()[0])


def _bytes_in(home: Path) -> int:
    total = 0
    for path in home.rglob("*"):
        with suppress(FileNotFoundError):  # SQLite's side files come and go.
            total += path.stat().st_size
    return total
