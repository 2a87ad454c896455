"""The schedules."""

from typing import Any

import dagster as dg

_SCHEDULES = {
    "daily_refresh": ("15 0 * * *", "Refreshes shortly after the UTC day ends."),
    "pull_run_store": ("*/15 * * * *", "Pulls the run store, which keeps only a few days."),
    "pull_github": ("5 * * * *", "Pulls new workflow runs and pull requests."),
    "checks_sweep": ("*/10 * * * *", "Delivers the verdicts that GitHub does not have yet."),
}


def schedule(name: str, job: Any, *, is_on: bool) -> dg.ScheduleDefinition:
    cron, description = _SCHEDULES[name]
    return dg.ScheduleDefinition(
        name=name,
        description=description,
        job=job,
        cron_schedule=cron,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus["RUNNING" if is_on else "STOPPED"],
    )
