"""The whole graph."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import dagster as dg

from pipelines.core.settings import Settings, load_settings
from pipelines.defs.assets import step_assets
from pipelines.defs.delivery import sweep_job
from pipelines.defs.jobs import (
    PULL_AND_REFRESH_JOB,
    PULL_GITHUB_JOB,
    PULL_JOB,
    PULL_RUNS_JOB,
    REFRESH_JOB,
    asset_job,
)
from pipelines.defs.keys import Keys
from pipelines.defs.resources import resources
from pipelines.defs.schedules import schedule
from pipelines.defs.sensors import inbox_sensor, outside_refresh_sensor
from pipelines.engine.plan import Plan
from pipelines.engine.stages import SOURCES
from pipelines.engine.watching import is_up_to_date
from pipelines.warehouse.snapshots import PARTS


def build_definitions(
    settings: Settings, *, key_prefix: str | Sequence[str] = (), automation: bool = True
) -> dg.Definitions:
    """With ``automation`` false, the schedules and the sensors are there but start stopped."""
    plan = Plan(settings)
    keys = replace(Keys.under(key_prefix), displaced=plan.displaced)
    stages = {stage: plan.steps(stage) for stage in (SOURCES, *plan.stages)}
    # Falling priorities run the stages in the engine's order, though each can fail alone.
    by_step = {
        step.name: step_assets(step, {s.name for s in steps}, settings, keys.of_stage(stage), -turn)
        for turn, (stage, steps) in enumerate(stages.items())
        for step in steps
    }
    sources = {step.name: by_step.pop(step.name) for step in stages[SOURCES]}
    assets = list(by_step.values())

    refresh = daily = asset_job(REFRESH_JOB, assets)
    jobs = [refresh]
    scheduled: dict[str, Any] = {}
    if sources:
        daily = asset_job(PULL_AND_REFRESH_JOB, [*sources.values(), *assets])
        jobs += [daily, asset_job(PULL_JOB, list(sources.values()))]
    if "run_store" in sources:
        scheduled["pull_run_store"] = asset_job(PULL_RUNS_JOB, [sources["run_store"]])
    if "github" in sources:
        scheduled["pull_github"] = asset_job(PULL_GITHUB_JOB, [sources["github"]])
    if settings.delivery:
        scheduled["checks_sweep"] = sweep_job(settings)

    def is_needless(now: datetime) -> bool:
        return not sources and is_up_to_date(settings, now)

    snapshots = (f"{stage}_snapshot" for stage in plan.stages if stage in PARTS)
    refresh_keys = [*map(keys.asset, ("raw_file_reads", *snapshots))]
    steps = [step for steps in stages.values() for step in steps]
    return dg.Definitions(
        assets=[*sources.values(), *assets],
        jobs=[*jobs, *scheduled.values()],
        schedules=[
            schedule("daily_refresh", daily, is_on=automation, is_needless=is_needless),
            *(schedule(name, job, is_on=automation) for name, job in scheduled.items()),
        ],
        sensors=[
            inbox_sensor(settings, refresh, is_on=automation),
            outside_refresh_sensor(settings, steps, keys, is_on=automation),
        ],
        resources=resources(settings, refresh_keys),
        # The steps share one connection, and a process for each would take ten times as long.
        executor=dg.in_process_executor,
    )


@dg.definitions
def defs() -> dg.Definitions:
    """The code location, on the data folder in ``CLOSEOUT_DIR`` or ``./data``."""
    return build_definitions(load_settings())
