"""The jobs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import dagster as dg

if TYPE_CHECKING:
    from dagster._core.definitions.unresolved_asset_job_definition import (
        UnresolvedAssetJobDefinition as Job,
    )

REFRESH_JOB = "refresh"


def refresh_job(assets: Sequence[dg.AssetsDefinition]) -> "Job":
    return dg.define_asset_job(
        REFRESH_JOB,
        selection=dg.AssetSelection.assets(*assets),
        description="Load what is new, rebuild every table, check it and publish it.",
        executor_def=dg.in_process_executor,
    )
