"""A table's checks as asset checks."""

import json
from typing import Any

import dagster as dg

from pipelines.warehouse.tables import Finding, Promise


def check_spec(check: Promise, asset: dg.AssetKey) -> dg.AssetCheckSpec:
    return dg.AssetCheckSpec(
        check.name, asset=asset, description=check.description, blocking=check.is_blocking
    )


def check_result(check: Promise, finding: Finding, asset: dg.AssetKey) -> dg.AssetCheckResult:
    metadata: dict[str, Any] = {"bad_rows": finding.bad_rows}
    if finding.examples:
        examples = json.loads(json.dumps(list(finding.examples), default=str))
        metadata["examples"] = dg.MetadataValue.json(examples)
    return dg.AssetCheckResult(
        asset_key=asset,
        check_name=check.name,
        passed=finding.passed,
        severity=dg.AssetCheckSeverity.ERROR if check.is_blocking else dg.AssetCheckSeverity.WARN,
        description=check.description,
        metadata=metadata,
    )
