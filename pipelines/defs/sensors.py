"""The Dagster sensors: one refreshes on new input, and one reports refreshes run elsewhere."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import dagster as dg
import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.defs.events import built_metadata, check_fields
from pipelines.defs.history import fail_dead_runs, is_under_way, prune_outside_events
from pipelines.defs.keys import Keys
from pipelines.engine.outcomes import Built, Checked, Outcome
from pipelines.engine.record import read_record
from pipelines.engine.steps import Step
from pipelines.engine.watching import RESIDENT, Watcher
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.lock import is_being_written
from pipelines.warehouse.process_locks import ProcessLockState, process_lock_state
from pipelines.warehouse.published import open_published

AssetEvent = dg.AssetMaterialization | dg.AssetCheckEvaluation | dg.AssetObservation
# Under steady traffic `up` refreshes every few seconds, and each report is some 200 events.
MIN_REPORT_INTERVAL_SECONDS = 300


def inbox_sensor(
    settings: Settings, job: Any, *, is_on: bool, now: Callable[[], float] = time.time
) -> dg.SensorDefinition:
    folder = settings.folder

    @dg.sensor(job=job, minimum_interval_seconds=10, default_status=_default_status(is_on))
    def inbox_changed(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Refreshes when new input stops changing, a deadline passes, or a refresh failed."""
        fail_dead_runs(context.instance, folder)
        if process_lock_state(folder, RESIDENT) is ProcessLockState.HELD:
            return dg.SkipReason("`closeout up` refreshes by itself.")
        if is_being_written(folder) or is_under_way(context.instance, folder, job.name):
            return dg.SkipReason("A refresh is under way.")
        watcher = msgspec.json.decode(context.cursor or "{}", type=Watcher)
        reason = watcher.reason_to_wait(settings, now())
        context.update_cursor(msgspec.json.encode(watcher).decode())
        return dg.SkipReason(reason) if reason else dg.RunRequest()

    return inbox_changed


def outside_refresh_sensor(
    settings: Settings, steps: Sequence[Step], keys: Keys, *, is_on: bool
) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=30, default_status=_default_status(is_on))
    def refreshed_outside(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Records the assets and checks of the last `closeout refresh` or `closeout up` refresh."""
        since, stages = float(context.cursor or 0), read_record(settings.folder).stages.values()
        new = [stage for stage in stages if (stage.finished_at or 0) > since]
        if not new:
            return dg.SensorResult(skip_reason="No new refresh has run outside Dagster.")
        is_up = process_lock_state(settings.folder, RESIDENT) is ProcessLockState.HELD
        if is_up and time.time() - since < MIN_REPORT_INTERVAL_SECONDS:
            return dg.SensorResult(skip_reason="A refresh was recorded a few minutes ago.")
        prune_outside_events(context.instance, settings.folder)
        outcomes = {name: results for stage in new for name, results in stage.outcomes.items()}
        with ExitStack() as stack:
            published = None
            with suppress(CloseoutError):  # The first refresh may have failed.
                published = stack.enter_context(open_published(settings.folder))
            events = [
                event
                for step in steps
                for event in _step_events(step, outcomes.get(step.name, ()), published, keys)
            ]
        cursor = max(stage.finished_at or 0 for stage in new)
        return dg.SensorResult(asset_events=events, cursor=repr(cursor))

    return refreshed_outside


def _step_events(
    step: Step, outcomes: Sequence[Outcome], published: Connection | None, keys: Keys
) -> Iterator[AssetEvent]:
    keys, tables = keys.of_stage(step.stage), {asset.name: asset.table for asset in step.assets}
    for outcome in outcomes:
        if isinstance(outcome, Built):
            # In the published tables, a shadowed name refers to the user's model.
            connection = None if outcome.asset in keys.shadowed_tables else published
            metadata = built_metadata(outcome, tables.get(outcome.asset), connection, keys)
            yield dg.AssetMaterialization(keys.asset(outcome.asset), metadata=metadata)
        elif isinstance(outcome, Checked):
            yield dg.AssetCheckEvaluation(**check_fields(outcome, keys))
        else:
            text, failure = "The step that builds this asset failed.", {"error": outcome.message}
            yield from (dg.AssetObservation(keys.asset(n), text, metadata=failure) for n in tables)


def _default_status(is_on: bool) -> dg.DefaultSensorStatus:
    return dg.DefaultSensorStatus.RUNNING if is_on else dg.DefaultSensorStatus.STOPPED
