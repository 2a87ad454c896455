"""The jobs."""

import dagster as dg

REFRESH_JOB = "refresh"

refresh_job = dg.define_asset_job(
    REFRESH_JOB, description="Load what is new, rebuild every table, check it and publish it."
)
