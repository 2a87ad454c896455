"""What the steps of a refresh report, and the result that they add up to."""

from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from pipelines.warehouse.findings import describe_finding
from pipelines.warehouse.formats import to_json_value
from pipelines.warehouse.last_refresh import INTERRUPTED
from pipelines.warehouse.tables import CheckSpec, Finding

MODEL_STEP = "your_model_"  # The start of the name of a step that builds one of the user's models.
PULLED = CheckSpec("pull_succeeded", "The source returned everything that was requested.", False)


class Built(Struct, tag=True):
    asset: str
    metadata: dict[str, Any] = {}


class Checked(Struct, tag=True):
    asset: str
    check: CheckSpec
    finding: Finding


class Failed(Struct, tag=True):
    message: str


Outcome = Built | Checked | Failed


def check_outcome(asset: str, check: CheckSpec, finding: Finding) -> Checked:
    """Make a check's outcome, with only values that can be saved as JSON."""
    spec = CheckSpec(check.name, check.description, check.is_blocking)
    return Checked(asset, spec, Finding(finding.bad_rows, to_json_value(list(finding.examples))))


class LoadSummary(Struct):
    """What a load found and read."""

    files: list[str] = []  # Every input file, as the ledger names it.
    skipped_count: int = 0
    reads: list[Any] = []  # The ledger's row for each file that was read.
    corrections: list[str] = []  # A sentence for each value that --set or --unset changed.


@dataclass
class RefreshResult:
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # For each line about a check: that check's name, and what it found.
    findings: dict[str, tuple[str, str]] = field(default_factory=dict)
    # For each failure of one of the user's own models: a sentence that names the model.
    model_errors: dict[str, str] = field(default_factory=dict)
    # The assets that are up to date, because they were built now or nothing has changed.
    current: set[str] = field(default_factory=set)
    built: list[str] = field(default_factory=list)
    load: LoadSummary = field(default_factory=LoadSummary)

    def add(self, step: str, outcome: Outcome) -> None:
        """Add a step's outcome as a current asset, a warning or a failure."""
        match outcome:
            case Built(asset):
                self.current.add(asset)
            case Failed(message):
                self._add_failure(step, message)
            case Checked(asset, check, finding) if not finding.passed:
                found = describe_finding(check.name, finding)
                line = f"Check {check.name} on {asset}: {found}"
                self.findings[line] = check.name, found
                if check.is_blocking:
                    self._add_failure(step, line)
                else:
                    self.warnings.append(line)

    def _add_failure(self, step: str, line: str) -> None:
        if step.startswith(MODEL_STEP) and line != INTERRUPTED:
            model = step.removeprefix(MODEL_STEP)
            self.model_errors[line] = f"Your model {model} was not published: {line}"
        if line not in self.failures:  # A damaged warehouse fails each part in the same way.
            self.failures.append(line)


def is_failure(outcome: Outcome) -> bool:
    """Whether the outcome is an error or a failed blocking check."""
    if isinstance(outcome, Checked):
        return outcome.check.is_blocking and not outcome.finding.passed
    return isinstance(outcome, Failed)
