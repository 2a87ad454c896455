"""Notes how each refresh ends, and tells the webhook. It works however the run was started."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg
from msgspec.structs import replace

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.core.times import utc_now
from pipelines.defs.run_result import result_of
from pipelines.notify.announce import announce_refresh
from pipelines.operations.input_changes import look_at_inputs
from pipelines.warehouse.last_refresh import LastRefresh, write_last_refresh
from pipelines.warehouse.snapshots import REVIEWS_PART


@contextmanager
def recorded(settings: Settings, context: dg.InitResourceContext) -> Iterator[None]:
    run, instance = context.run, context.instance
    if run is None or instance is None or not _publishes(run):
        yield
        return
    record = LastRefresh(
        "running", utc_now(), look_at_inputs(settings.folder, settings.input_paths).fingerprint
    )
    failures = ["The refresh was interrupted."]
    try:
        write_last_refresh(settings.folder, record)
        yield
        failures = result_of(instance, run.run_id).failures
    except Exception as error:
        failures = [str(error).partition("\n")[0]]
        raise
    finally:
        # On a full disk neither can be stored, and the run's own error is the one to show.
        with suppress(OSError):
            ended = replace(record, result="failed" if failures else "succeeded", failures=failures)
            write_last_refresh(settings.folder, ended)
        with suppress(OSError, CloseoutError):
            if (problem := announce_refresh(settings, failures)) and context.log:
                context.log.warning(problem)


def _publishes(run: dg.DagsterRun) -> bool:
    """Materialising a table or two is no refresh."""
    if not run.asset_selection:
        return True
    return any(key.path[-1] == f"{REVIEWS_PART}_snapshot" for key in run.asset_selection)
