"""The jobs."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

REFRESH_JOB = "refresh"
PULL_AND_REFRESH_JOB = "pull_and_refresh"
PULL_JOB = "pull"
PULL_RUNS_JOB = "pull_runs"
PULL_GITHUB_JOB = "pull_from_github"
PULL_ONLY_JOBS = (PULL_JOB, PULL_RUNS_JOB, PULL_GITHUB_JOB)

_DESCRIPTIONS = {
    REFRESH_JOB: "Load what is new, bring every table up to date, check it and publish it.",
    PULL_AND_REFRESH_JOB: "Pull each live source, then refresh whatever came of that.",
    PULL_JOB: "Pull each live source into the inbox.",
    PULL_RUNS_JOB: "Pull the run store into the inbox.",
    PULL_GITHUB_JOB: "Pull GitHub into the inbox.",
}


def asset_job(name: str, assets: Sequence[dg.AssetsDefinition]) -> Any:
    """Dagster has no public name for what this gives."""
    return dg.define_asset_job(
        name,
        selection=dg.AssetSelection.assets(*assets),
        description=_DESCRIPTIONS[name],
        executor_def=dg.in_process_executor,
        # By default each run prints a thousand lines. The UI has them all the same.
        config={"loggers": {"console": {"config": {"log_level": "WARNING"}}}},
    )
