"""The whole graph."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import dagster as dg

from pipelines.core.settings import Settings, load_settings
from pipelines.defs.alerts import alerts_asset
from pipelines.defs.assets import part_assets, raw_event_assets
from pipelines.defs.delivery import review_verdict_assets, sweep_job
from pipelines.defs.flow import raw_tracker_assets
from pipelines.defs.jobs import (
    PULL_AND_REFRESH_JOB,
    PULL_GITHUB_JOB,
    PULL_JOB,
    PULL_RUNS_JOB,
    REFRESH_JOB,
    asset_job,
)
from pipelines.defs.keys import Keys
from pipelines.defs.resources import Observer, resources
from pipelines.defs.schedules import schedule
from pipelines.defs.sensors import inbox_sensor
from pipelines.defs.sites import clickhouse_asset
from pipelines.defs.sources import source_asset
from pipelines.defs.user_models import displaced_tables, user_model_assets
from pipelines.operations.input_changes import is_up_to_date
from pipelines.operations.parts import active_parts
from pipelines.sources.state import configured_sources
from pipelines.warehouse.snapshots import FLOW_PART


def build_definitions(
    settings: Settings,
    *,
    key_prefix: str | Sequence[str] = (),
    automation: bool = True,
    observer: Observer | None = None,
) -> dg.Definitions:
    """With ``automation`` false, the schedules and the sensor are there but start stopped."""
    folder, parts = settings.folder, active_parts(settings)
    keys = replace(Keys.under(key_prefix), displaced=displaced_tables(folder, parts))
    sources = {name: source_asset(settings, name, keys) for name in configured_sources(settings)}
    assets = [
        raw_event_assets(keys, after=[source.key for source in sources.values()]),
        *(raw_tracker_assets(settings, keys) for part in parts if part.name == FLOW_PART),
        *(asset for part in parts for asset in part_assets(part, settings, keys)),
        alerts_asset(settings, parts[0], keys),
        *review_verdict_assets(settings, parts[0], keys),
        *([clickhouse_asset(settings, parts[0], keys)] if settings.site else []),
    ]
    assets += user_model_assets(settings, parts, [*assets, *sources.values()], keys)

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
        # A source, a verdict or a message may have something due that no file shows.
        has_more = sources or settings.delivery or settings.alerts.webhook_url or settings.site
        return not has_more and is_up_to_date(folder, settings.input_paths, now)

    refresh_keys = [keys.table("raw_file_reads"), *map(keys.snapshot, parts)]
    return dg.Definitions(
        assets=[*sources.values(), *assets],
        jobs=[*jobs, *scheduled.values()],
        schedules=[
            schedule("daily_refresh", daily, is_on=automation, is_needless=is_needless),
            *(schedule(name, job, is_on=automation) for name, job in scheduled.items()),
        ],
        sensors=[inbox_sensor(folder, refresh, is_on=automation, inputs=settings.input_paths)],
        resources=resources(settings, observer or Observer(), refresh_keys),
        # The steps share one connection, and a process for each would take ten times as long.
        executor=dg.in_process_executor,
    )


@dg.definitions
def defs() -> dg.Definitions:
    """The code location, on the data folder in ``CLOSEOUT_DIR`` or ``./data``."""
    return build_definitions(load_settings())
