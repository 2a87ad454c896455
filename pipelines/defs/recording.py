"""Notes how each refresh ends, and tells the webhook. It works however the run was started."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import dagster as dg

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.defs.run_result import result_of
from pipelines.notify.announce import announce_refresh
from pipelines.warehouse.last_refresh import INTERRUPTED, attempted

# Dagster notes the planned ones when it creates a run, by whatever means its steps were chosen.
_PLANNED = dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED
_MADE = dg.DagsterEventType.ASSET_MATERIALIZATION


@contextmanager
def recorded(
    settings: Settings,
    context: dg.InitResourceContext,
    refresh_keys: Collection[dg.AssetKey],
    lock: Callable[[], AbstractContextManager[None]],
) -> Iterator[None]:
    """Holds the lock for the block. A run is a refresh if it materialises all ``refresh_keys``."""
    run, instance = context.run, context.instance
    if run is None or instance is None or not _assets(instance, run, _PLANNED) >= {*refresh_keys}:
        with lock():
            yield
        return
    # It begins before any wait for the lock, and ends while the lock is held.
    with attempted(settings.folder) as attempt, lock():
        attempt.begin()
        failures, model_errors = [INTERRUPTED], []
        try:
            yield
            # A run that was cancelled between two steps has no failure of its own.
            is_whole = _assets(instance, run, _MADE).issuperset(refresh_keys)
            result = result_of(instance, run.run_id)
            model_errors = list(result.model_errors.values())
            others = [line for line in result.failures if line not in result.model_errors]
            failures = others or ([] if is_whole else failures)
        except Exception as error:
            failures = [str(error).partition("\n")[0]]
            raise
        finally:
            attempt.end(failures, model_errors)
            # On a full disk it cannot be stored, and the run's own error is the one to show.
            with suppress(OSError, CloseoutError):
                problem = announce_refresh(settings, failures, model_errors)
                if problem and context.log:
                    context.log.warning(problem)


def _assets(
    instance: dg.DagsterInstance, run: dg.DagsterRun, kind: dg.DagsterEventType
) -> set[dg.AssetKey]:
    events = (entry.get_dagster_event() for entry in instance.all_logs(run.run_id, kind))
    return {event.asset_key for event in events if event.asset_key}
