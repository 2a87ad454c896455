"""Running a job in this process, in the data folder's own Dagster history."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
from filelock import FileLock
from sqlalchemy.exc import DBAPIError

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.defs.run_result import RunResult, result_of

_INSTANCE_SETTINGS = "telemetry:\n  enabled: false\nnux:\n  enabled: false\n"


def prepare_home(folder: DataFolder) -> Path:
    folder.dagster_home.mkdir(parents=True, exist_ok=True)
    settings = folder.dagster_home / "dagster.yaml"
    if not settings.exists() or not settings.stat().st_size:
        settings.write_text(_INSTANCE_SETTINGS, encoding="utf-8")
    return folder.dagster_home


def open_instance(folder: DataFolder) -> dg.DagsterInstance:
    # Two first runs at once would both create Dagster's tables.
    folder.dagster_home.mkdir(parents=True, exist_ok=True)
    with _history_errors_explained(folder), FileLock(folder.dagster_home / "setup.lock"):
        home = prepare_home(folder)
        instance = dg.DagsterInstance.local_temp(str(home), overrides=_for_one_command(home))
        instance.get_run_ids(limit=1)
        instance.get_asset_keys(limit=1)
    return instance


@contextmanager
def _history_errors_explained(folder: DataFolder) -> Iterator[None]:
    """Dagster writes its history between all steps, so that is where a full disk usually shows."""
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        reason = error.orig if isinstance(error, DBAPIError) else error
        raise CloseoutError(
            f"Dagster's run history in {folder.dagster_home} cannot be written ({reason})."
            " If the disk is full, free some space. If the history is damaged, move that folder"
            " aside: it holds no events."
        ) from error


def _for_one_command(home: Path) -> dict[str, Any]:
    return {
        # Capturing output would swallow the command's own, and costs two processes.
        "compute_logs": {
            "module": "dagster._core.storage.noop_compute_log_manager",
            "class": "NoOpComputeLogManager",
        },
        "event_log_storage": {
            "module": "pipelines.defs.event_log",
            "class": "KeptOpenEventLog",
            "config": {"base_dir": str(home / "history" / "runs")},
        },
    }


def launch(
    job: dg.JobDefinition, folder: DataFolder, config: dict[str, Any], *, verbose: bool = False
) -> RunResult:
    logging = {"console": {"config": {"log_level": "DEBUG" if verbose else "CRITICAL"}}}
    with _history_errors_explained(folder), open_instance(folder) as instance:
        run = job.execute_in_process(
            {**config, "loggers": logging}, instance=instance, raise_on_error=False
        )
        result = result_of(instance, run.run_id)
    if not run.success and not result.failures:
        result.failures.append("The run failed; run it again with --verbose to see why.")
    return result
