"""The Dagster schedules: the daily refresh, the pulls, the delivery sweep and the summary."""

from collections.abc import Iterator, Mapping
from typing import Any

import dagster as dg

from pipelines.core.settings import Settings
from pipelines.core.times import utc_now
from pipelines.engine.watching import is_up_to_date

# Job name -> the name, cron expression and description of its schedule.
_SCHEDULES = {
    "pull_runs": ("pull_run_store", "*/15 * * * *", "Pulls runs before the run store drops them."),
    "pull_from_github": ("pull_github", "5 * * * *", "Pulls new workflow runs and pull requests."),
    "sweep_checks": ("checks_sweep", "*/10 * * * *", "Delivers pending verdicts to GitHub."),
}


def build_schedules(
    settings: Settings, jobs: Mapping[str, Any], *, is_on: bool
) -> Iterator[dg.ScheduleDefinition]:
    status = dg.DefaultScheduleStatus["RUNNING" if is_on else "STOPPED"]
    options: dict[str, Any] = {"execution_timezone": "UTC", "default_status": status}

    @dg.schedule("15 0 * * *", job=jobs.get("pull_and_refresh", jobs["refresh"]), **options)
    def daily_refresh() -> dg.RunRequest | dg.SkipReason:
        """Refreshes shortly after the UTC day ends."""
        if "pull" not in jobs and is_up_to_date(settings, utc_now()):
            return dg.SkipReason("No input is new, and no run has passed its deadline.")
        return dg.RunRequest()

    yield daily_refresh
    if "send_digest" in jobs:
        # It looks every hour, so that a failure or a stopped server only delays the summary.
        @dg.schedule("0 * * * *", job=jobs["send_digest"], **options)
        def weekly_digest() -> dg.RunRequest | dg.SkipReason:
            """Sends last week's summary, from 08:00 on Monday in the report's time zone."""
            from pipelines.notify.digest import reason_to_wait

            reason = reason_to_wait(settings, utc_now())
            return dg.SkipReason(reason) if reason else dg.RunRequest()

        yield weekly_digest
    for job, (name, cron, description) in _SCHEDULES.items():
        if job in jobs:
            yield dg.ScheduleDefinition(
                name, job=jobs[job], cron_schedule=cron, description=description, **options
            )
