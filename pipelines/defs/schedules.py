"""The schedules."""

import dagster as dg

from pipelines.defs.jobs import refresh_job

daily_refresh = dg.ScheduleDefinition(
    name="daily_refresh",
    description="Refreshes shortly after the UTC day ends.",
    job=refresh_job,
    cron_schedule="15 0 * * *",
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
