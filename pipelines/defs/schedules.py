"""The schedules."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import dagster as dg

from pipelines.core.times import utc_now

_SCHEDULES = {
    "daily_refresh": ("15 0 * * *", "Refreshes shortly after the UTC day ends."),
    "pull_run_store": ("*/15 * * * *", "Pulls the run store, which keeps only a few days."),
    "pull_github": ("5 * * * *", "Pulls new workflow runs and pull requests."),
    "checks_sweep": ("*/10 * * * *", "Delivers the verdicts that GitHub does not have yet."),
}


def schedule(
    name: str, job: Any, *, is_on: bool, is_needless: Callable[[datetime], bool] = lambda _: False
) -> dg.ScheduleDefinition:
    cron, description = _SCHEDULES[name]

    @dg.schedule(
        cron,
        name=name,
        description=description,
        job=job,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus["RUNNING" if is_on else "STOPPED"],
    )
    def tick() -> dg.RunRequest | dg.SkipReason:
        if is_needless(utc_now()):
            return dg.SkipReason("Nothing is new, and nothing is due.")
        return dg.RunRequest()

    return tick
