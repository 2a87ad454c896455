"""Running a job in this process, in the data folder's own Dagster history."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg
from filelock import FileLock

from pipelines.folder import DataFolder

_INSTANCE_SETTINGS = "telemetry:\n  enabled: false\n"


@dataclass(frozen=True)
class RunResult:
    """What went wrong and what to look at, each as one line."""

    failures: list[str]
    warnings: list[str]


def prepare_home(folder: DataFolder) -> Path:
    folder.dagster_home.mkdir(parents=True, exist_ok=True)
    settings = folder.dagster_home / "dagster.yaml"
    if not settings.exists() or not settings.stat().st_size:
        settings.write_text(_INSTANCE_SETTINGS, encoding="utf-8")
    return folder.dagster_home


def open_instance(folder: DataFolder) -> dg.DagsterInstance:
    # Two first runs at once would both create Dagster's tables.
    folder.dagster_home.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.dagster_home / "setup.lock"):
        home = prepare_home(folder)
        instance = dg.DagsterInstance.local_temp(str(home), overrides=_for_one_command(home))
        instance.get_run_ids(limit=1)
        instance.get_asset_keys(limit=1)
    return instance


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
    with open_instance(folder) as instance:
        result = job.execute_in_process(
            {**config, "loggers": logging}, instance=instance, raise_on_error=False
        )
    failed = [check for check in result.get_asset_check_evaluations() if not check.passed]
    blocking = [check for check in failed if check.severity == dg.AssetCheckSeverity.ERROR]
    failures = [*map(_describe, blocking), *_errors(result)]
    if not result.success and not failures:
        failures = ["The run failed; run it again with --verbose to see why."]
    return RunResult(failures, [_describe(check) for check in failed if check not in blocking])


def _describe(check: Any) -> str:
    count = check.metadata["bad_rows"].value
    examples = check.metadata["examples"].value[:3] if "examples" in check.metadata else []
    shown = "; ".join(" ".join(str(v)[:80] for v in list(row.values())[:4]) for row in examples)
    more = f"; and {count - len(examples):,} more" if count > len(examples) else ""
    return f"Check {check.check_name} on {check.asset_key.path[-1]}: {shown}{more}"


def _errors(result: dg.ExecuteInProcessResult) -> Iterator[str]:
    for event in result.all_events:
        if event.is_step_failure or event.is_resource_init_failure:
            error = getattr(event.event_specific_data, "error", None)
            if error and error.cls_name != "DagsterAssetCheckFailedError":
                yield error_line(error)


def error_line(error: Any) -> str:
    """The first line of what the step itself raised, without Dagster's wrapping."""
    while error.cause and error.cls_name.startswith("Dagster"):
        error = error.cause
    return str(error.message).strip().splitlines()[0].partition(": ")[2] or str(error.cls_name)
