"""The sensor that refreshes when the inbox changes."""

import time
from collections.abc import Callable
from typing import Any

import dagster as dg
import msgspec

from pipelines.core.folder import DataFolder
from pipelines.operations.input_changes import look_at_inputs
from pipelines.warehouse.last_refresh import read_last_refresh
from pipelines.warehouse.lock import is_being_written

SETTLE_SECONDS = 20
LONGEST_WAIT_SECONDS = 600  # A file that is always being appended to never settles.
_ABOUT_TO_RUN = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING]


class _Cursor(msgspec.Struct):
    launched_for: str | None = None
    waiting_since: float | None = None


def inbox_sensor(
    folder: DataFolder, job: Any, *, is_on: bool, now: Callable[[], float] = time.time
) -> dg.SensorDefinition:
    @dg.sensor(
        job=job,
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus["RUNNING" if is_on else "STOPPED"],
    )
    def inbox_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Refreshes when the inbox has changed and its files have settled."""
        cursor = msgspec.json.decode(context.cursor or "{}", type=_Cursor)
        inputs, last = look_at_inputs(folder), read_last_refresh(folder)
        refreshed = last.inputs if last and last.result == "succeeded" else None
        if inputs.last_change is None or inputs.fingerprint in (cursor.launched_for, refreshed):
            _save(context, _Cursor(cursor.launched_for))
            return dg.SkipReason("The inbox has not changed.")
        # A killed run stays STARTED in Dagster, so the lock says whether one is really running.
        queued = dg.RunsFilter(job_name=job.name, statuses=_ABOUT_TO_RUN)
        if is_being_written(folder) or context.instance.get_runs(queued, limit=1):
            return dg.SkipReason("A refresh is under way.")
        since = cursor.waiting_since or now()
        if now() - inputs.last_change < SETTLE_SECONDS and now() - since < LONGEST_WAIT_SECONDS:
            _save(context, _Cursor(cursor.launched_for, since))
            return dg.SkipReason("Waiting for the files to settle.")
        _save(context, _Cursor(inputs.fingerprint))
        return dg.RunRequest()

    return inbox_changed


def _save(context: dg.SensorEvaluationContext, cursor: _Cursor) -> None:
    context.update_cursor(msgspec.json.encode(cursor).decode())
