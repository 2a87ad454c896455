"""Materialising part of the real graph, as someone would in the Dagster UI."""

import dagster as dg

from pipelines.definitions import build_definitions
from tests.support.folder import AS_OF

PUBLISH = dg.AssetSelection.assets("reviews_snapshot")


def materialise(folder, selection=None):
    definitions = build_definitions(folder.settings)
    return dg.materialize(
        definitions.assets,
        selection=selection,
        resources=definitions.resources,
        run_config={
            "resources": {"clock": {"config": {"as_of": AS_OF}}},
            "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        },
        raise_on_error=False,
    )


def failed_checks(result):
    checks = result.get_asset_check_evaluations()
    return {(check.asset_key.path[-1], check.check_name) for check in checks if not check.passed}


def failure_text(result):
    return "".join(e.step_failure_data.error.to_string() for e in result.get_step_failure_events())
