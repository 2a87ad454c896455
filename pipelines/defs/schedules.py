"""The schedules."""

from typing import Any

import dagster as dg


def schedule(
    name: str, description: str, job: Any, cron: str, *, is_on: bool
) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(
        name=name,
        description=description,
        job=job,
        cron_schedule=cron,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus["RUNNING" if is_on else "STOPPED"],
    )


def daily_refresh(job: Any, *, is_on: bool) -> dg.ScheduleDefinition:
    return schedule(
        "daily_refresh", "Refreshes shortly after the UTC day ends.", job, "15 0 * * *", is_on=is_on
    )
