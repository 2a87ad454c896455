"""Assemble the Dagster definitions: assets, jobs, schedules, sensors and resources."""

from collections.abc import Sequence

import dagster as dg

from pipelines.core.settings import Settings, load_settings
from pipelines.defs.assets import step_assets
from pipelines.defs.jobs import build_jobs
from pipelines.defs.keys import Keys
from pipelines.defs.resources import build_resources
from pipelines.defs.schedules import build_schedules
from pipelines.defs.sensors import inbox_sensor, outside_refresh_sensor
from pipelines.engine.plan import Plan
from pipelines.engine.stages import SOURCES
from pipelines.warehouse.snapshots import PARTS


def build_definitions(
    settings: Settings, *, key_prefix: str | Sequence[str] = (), automation: bool = True
) -> dg.Definitions:
    """Build a data folder's definitions. Without ``automation``, schedules and sensors are off."""
    plan = Plan(settings)
    prefix = key_prefix.split("/") if isinstance(key_prefix, str) else key_prefix
    keys = Keys(tuple(filter(None, prefix)), plan.shadowed_tables)
    stages = {stage: plan.steps(stage) for stage in (SOURCES, *plan.stages)}
    # Priorities, not dependencies, order the stages, so that each stage can fail alone.
    by_step = {
        step.name: step_assets(step, {s.name for s in steps}, settings, keys.of_stage(stage), -rank)
        for rank, (stage, steps) in enumerate(stages.items())
        for step in steps
    }
    sources = {step.name: by_step.pop(step.name) for step in stages[SOURCES]}
    assets = list(by_step.values())
    jobs = build_jobs(settings, assets, sources)
    snapshots = (f"{stage}_snapshot" for stage in plan.stages if stage in PARTS)
    refresh_keys = [keys.asset(name).to_user_string() for name in ("raw_file_reads", *snapshots)]
    steps = [step for steps in stages.values() for step in steps]
    return dg.Definitions(
        assets=[*sources.values(), *assets],
        jobs=list(jobs.values()),
        schedules=list(build_schedules(settings, jobs, is_on=automation)),
        sensors=[
            inbox_sensor(settings, jobs["refresh"], is_on=automation),
            outside_refresh_sensor(settings, steps, keys, is_on=automation),
        ],
        resources=build_resources(settings, refresh_keys),
        # The steps share one connection, and a process for each would take ten times as long.
        executor=dg.in_process_executor,
    )


@dg.definitions
def defs() -> dg.Definitions:
    """Load the code location for the data folder in ``CLOSEOUT_DIR`` or ``./data``."""
    return build_definitions(load_settings())
