"""A run's failures and warnings, each as one line, from its events."""

from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from pipelines.warehouse.access import DAMAGE_ADVICE
from pipelines.warehouse.last_refresh import INTERRUPTED

_EVENTS = {
    dg.DagsterEventType.STEP_FAILURE,
    dg.DagsterEventType.RESOURCE_INIT_FAILURE,
    dg.DagsterEventType.ASSET_CHECK_EVALUATION,
}


@dataclass(frozen=True)
class RunResult:
    failures: list[str]
    warnings: list[str]
    # For each line about a check: that check's name, and what it found.
    findings: dict[str, tuple[str, str]] = field(default_factory=dict)


def result_of(instance: dg.DagsterInstance, run_id: str) -> RunResult:
    result = RunResult([], [])
    for entry in instance.all_logs(run_id, of_type=_EVENTS):
        event = entry.get_dagster_event()
        data: Any = event.event_specific_data
        if event.event_type is not dg.DagsterEventType.ASSET_CHECK_EVALUATION:
            if data.error and data.error.cls_name != "DagsterAssetCheckFailedError":
                result.failures.append(_error_line(data.error))
        elif not data.passed:
            is_blocking = data.severity is dg.AssetCheckSeverity.ERROR
            found = _found(data)
            line = f"Check {data.check_name} on {data.asset_key.path[-1]}: {found}"
            (result.failures if is_blocking else result.warnings).append(line)
            result.findings[line] = (data.check_name, found)
    return result


def history_error(instance: dg.DagsterInstance, run_id: str) -> str | None:
    """Dagster reads its history inside steps too, where damage to it shows as their failure."""
    for entry in instance.all_logs(run_id, of_type=_EVENTS):
        error = getattr(entry.get_dagster_event().event_specific_data, "error", None)
        while error and error.cls_name.startswith("Dagster"):
            error = error.cause
        if error and error.cls_name == "DatabaseError":  # Our own stores raise CloseoutError.
            return str(error.message)
    return None


def _found(check: Any) -> str:
    count = check.metadata["bad_rows"].value
    examples = check.metadata["examples"].value[:3] if "examples" in check.metadata else []
    shown = "; ".join(" ".join(str(v)[:400] for v in list(row.values())[:4]) for row in examples)
    more = f"; and {count - len(examples):,} more" if count > len(examples) else ""
    return shown + more


def _error_line(error: Any) -> str:
    """The first line of what the step itself raised, without Dagster's wrapping."""
    while error.cause and error.cls_name.startswith("Dagster"):
        error = error.cause
    is_interrupt = error.cls_name in ("DagsterExecutionInterruptedError", "KeyboardInterrupt")
    if is_interrupt or "Query interrupted" in error.message:  # DuckDB's word for Ctrl-C.
        return INTERRUPTED
    line = str(error.message).strip().splitlines()[0].partition(": ")[2] or str(error.cls_name)
    return (
        f"The warehouse is damaged. {DAMAGE_ADVICE} ({line})"
        if "corrupt data" in line.lower()
        else line
    )
