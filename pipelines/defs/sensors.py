"""The sensor that refreshes when the inbox changes."""

import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import dagster as dg
import msgspec
from msgspec.structs import replace

from pipelines.core.folder import DataFolder
from pipelines.core.times import to_ms
from pipelines.defs.history import fail_dead_runs, is_under_way
from pipelines.operations.input_changes import look_at_inputs, next_deadline
from pipelines.warehouse.last_refresh import read_last_refresh
from pipelines.warehouse.lock import is_being_written

SETTLE_SECONDS = 20
LONGEST_WAIT_SECONDS = 600  # A file that is always being appended to never settles.
FIRST_RETRY_SECONDS = 30
LONGEST_RETRY_SECONDS = 3600


class _Cursor(msgspec.Struct):
    launched_for: str | None = None
    waiting_since: float | None = None
    launched_at: float = 0
    launches: int = 0  # For the same work, in a row.

    @property
    def retry_at(self) -> float:
        wait = FIRST_RETRY_SECONDS * 2.0 ** min(self.launches - 1, 20)
        return self.launched_at + min(wait, LONGEST_RETRY_SECONDS)


def inbox_sensor(
    folder: DataFolder,
    job: Any,
    *,
    is_on: bool,
    inputs: Collection[Path] = (),
    now: Callable[[], float] = time.time,
) -> dg.SensorDefinition:
    @dg.sensor(
        job=job,
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus["RUNNING" if is_on else "STOPPED"],
    )
    def inbox_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Refreshes when input has come and settled, a run is due, or the last refresh failed."""
        fail_dead_runs(context.instance, folder)
        if is_being_written(folder) or is_under_way(context.instance, folder, job.name):
            return dg.SkipReason("A refresh is under way.")
        cursor = msgspec.json.decode(context.cursor or "{}", type=_Cursor)
        found, last = look_at_inputs(folder, inputs), read_last_refresh(folder)
        deadline = next_deadline(folder)
        is_due = deadline is not None and to_ms(deadline) < now() * 1000
        has_work = found.last_change is not None or is_due
        if not has_work and not (last and (last.result == "failed" or last.model_errors)):
            _save(context, _Cursor())
            return dg.SkipReason("The inbox has not changed.")
        work = f"{found.fingerprint} {deadline}" if is_due else found.fingerprint
        launches = cursor.launches if work == cursor.launched_for or not has_work else 0
        if launches and now() < cursor.retry_at:
            seconds = cursor.retry_at - now()
            return dg.SkipReason(f"The last run left this undone; trying again in {seconds:.0f} s.")
        since = cursor.waiting_since or now()
        # The receiver writes whole lines, and under steady traffic it is never quiet.
        is_settling = now() - (found.last_change or 0) < SETTLE_SECONDS and not found.last_received
        if is_settling and now() - since < LONGEST_WAIT_SECONDS:
            _save(context, replace(cursor, waiting_since=since))
            return dg.SkipReason("Waiting for the files to settle.")
        _save(context, _Cursor(work, launched_at=now(), launches=launches + 1))
        return dg.RunRequest()

    return inbox_changed


def _save(context: dg.SensorEvaluationContext, cursor: _Cursor) -> None:
    context.update_cursor(msgspec.json.encode(cursor).decode())
