"""A run's failures and warnings, each as one line, from its events."""

from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from pipelines.warehouse.access import DAMAGE_ADVICE
from pipelines.warehouse.findings import describe_finding
from pipelines.warehouse.last_refresh import INTERRUPTED
from pipelines.warehouse.tables import Finding

MODEL_STEP = "your_model_"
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
    # For each failure of one of the user's own models: a sentence that names the model.
    model_errors: dict[str, str] = field(default_factory=dict)

    def add_failure(self, line: str, step: str | None) -> None:
        if (model := (step or "").partition(MODEL_STEP)[2]) and line != INTERRUPTED:
            self.model_errors[line] = f"Your model {model} was not published: {line}"
        self.failures.append(line)


def result_of(instance: dg.DagsterInstance, run_id: str) -> RunResult:
    result = RunResult([], [])
    for entry in instance.all_logs(run_id, of_type=_EVENTS):
        event = entry.get_dagster_event()
        data: Any = event.event_specific_data
        if event.event_type is not dg.DagsterEventType.ASSET_CHECK_EVALUATION:
            if data.error and data.error.cls_name != "DagsterAssetCheckFailedError":
                result.add_failure(_error_line(data.error), event.step_key)
        elif not data.passed:
            found = _found(data)
            line = f"Check {data.check_name} on {data.asset_key.path[-1]}: {found}"
            if data.severity is dg.AssetCheckSeverity.ERROR:
                result.add_failure(line, event.step_key)
            else:
                result.warnings.append(line)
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
    examples = check.metadata["examples"].value if "examples" in check.metadata else []
    return describe_finding(check.check_name, Finding(check.metadata["bad_rows"].value, examples))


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
