"""Materialising part of the real graph, as someone would in the Dagster UI."""

from functools import cache

import dagster as dg

from pipelines.core.times import from_ms, parse_ms
from pipelines.definitions import build_definitions
from pipelines.engine.plan import Plan
from pipelines.engine.run import Run
from pipelines.warehouse.building import Selected
from tests.support.folder import AS_OF

PUBLISH = dg.AssetSelection.assets("reviews_snapshot")


@cache
def _instance():
    return dg.DagsterInstance.ephemeral()  # Making one takes longer than a small run.


def materialise(folder, selection=None):
    definitions = build_definitions(folder.settings)
    return dg.materialize(
        definitions.assets,
        selection=selection,
        instance=_instance(),
        resources=definitions.resources,
        run_config={
            "resources": {"clock": {"config": {"as_of": AS_OF}}},
            "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        },
        raise_on_error=False,
    )


def run_assets(folder, *names, part="reviews", with_checks=True):
    """What Dagster asks of the engine for those assets, without the cost of Dagster."""
    steps = Plan(folder.settings).steps(part)
    with Run(folder.settings).locked(from_ms(parse_ms(AS_OF)), is_refresh=False) as run:
        for step in steps:
            if assets := {asset.name for asset in step.assets}.intersection(names):
                checks = {key for key in step.everything.checks if with_checks and key[0] in assets}
                selected = Selected(assets, checks) if step.can_subset else None
                list(run.execute(step, {one.name for one in steps}, selected))
    return run.result


def failed_checks(result):
    checks = result.get_asset_check_evaluations()
    return {(check.asset_key.path[-1], check.check_name) for check in checks if not check.passed}


def failure_text(result):
    return "".join(e.step_failure_data.error.to_string() for e in result.get_step_failure_events())
