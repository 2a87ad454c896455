"""A table's checks as asset checks."""

from typing import Any

import dagster as dg

from pipelines.engine.outcomes import Checked
from pipelines.warehouse.tables import Promise


def check_spec(check: Promise, asset: dg.AssetKey) -> dg.AssetCheckSpec:
    return dg.AssetCheckSpec(
        check.name, asset=asset, description=check.description, blocking=check.is_blocking
    )


def check_result(outcome: Checked, asset: dg.AssetKey) -> dg.AssetCheckResult:
    """For a check that ran in a Dagster job."""
    return dg.AssetCheckResult(**_fields(outcome, asset))


def check_evaluation(outcome: Checked, asset: dg.AssetKey) -> dg.AssetCheckEvaluation:
    """For a check that ran outside Dagster."""
    return dg.AssetCheckEvaluation(**_fields(outcome, asset))


def _fields(outcome: Checked, asset: dg.AssetKey) -> dict[str, Any]:
    check, finding = outcome.check, outcome.finding
    metadata: dict[str, Any] = {"bad_rows": dg.MetadataValue.int(finding.bad_rows)}
    if finding.examples:
        metadata["examples"] = dg.MetadataValue.json(list(finding.examples))
    return {
        "asset_key": asset,
        "check_name": check.name,
        "passed": finding.passed,
        "severity": dg.AssetCheckSeverity["ERROR" if check.is_blocking else "WARN"],
        "description": check.description,
        "metadata": metadata,
    }
