"""The sensor that refreshes when the inbox changes."""

import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import dagster as dg
import msgspec

from pipelines.core.folder import DataFolder
from pipelines.core.times import to_ms
from pipelines.operations.input_changes import look_at_inputs, next_deadline
from pipelines.warehouse.last_refresh import read_last_refresh
from pipelines.warehouse.lock import is_being_written

SETTLE_SECONDS = 20
LONGEST_WAIT_SECONDS = 600  # A file that is always being appended to never settles.
_ABOUT_TO_RUN = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING]


class _Cursor(msgspec.Struct):
    launched_for: str | None = None
    waiting_since: float | None = None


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
        """Refreshes when input has come and settled, or a provisional run is due."""
        cursor = msgspec.json.decode(context.cursor or "{}", type=_Cursor)
        found, last = look_at_inputs(folder, inputs), read_last_refresh(folder)
        refreshed = last.inputs if last and last.result == "succeeded" else None
        deadline = next_deadline(folder)
        is_due = deadline is not None and to_ms(deadline) < now() * 1000
        work = f"{found.fingerprint} {deadline}" if is_due else found.fingerprint
        if (found.last_change is None and not is_due) or work in (cursor.launched_for, refreshed):
            _save(context, _Cursor(cursor.launched_for))
            return dg.SkipReason("The inbox has not changed.")
        # A killed run stays STARTED in Dagster, so the lock says whether one is really running.
        queued = dg.RunsFilter(job_name=job.name, statuses=_ABOUT_TO_RUN)
        if is_being_written(folder) or context.instance.get_runs(queued, limit=1):
            return dg.SkipReason("A refresh is under way.")
        since = cursor.waiting_since or now()
        # The receiver writes whole lines, and under steady traffic it is never quiet.
        has_received = (found.last_received or -1) * 1000 >= (to_ms(last.started_at) if last else 0)
        is_settling = now() - (found.last_change or 0) < SETTLE_SECONDS and not has_received
        if is_settling and now() - since < LONGEST_WAIT_SECONDS:
            _save(context, _Cursor(cursor.launched_for, since))
            return dg.SkipReason("Waiting for the files to settle.")
        _save(context, _Cursor(work))
        return dg.RunRequest()

    return inbox_changed


def _save(context: dg.SensorEvaluationContext, cursor: _Cursor) -> None:
    context.update_cursor(msgspec.json.encode(cursor).decode())
