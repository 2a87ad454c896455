"""The jobs."""

from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from pipelines.core.settings import Settings
from pipelines.defs.resources import RunClaim

PULL_ONLY_JOBS = ("pull", "pull_runs", "pull_from_github")

_DESCRIPTIONS = {
    "refresh": "Load what is new, bring every table up to date, check it and publish it.",
    "pull_and_refresh": "Pull each live source, then refresh whatever came of that.",
    "pull": "Pull each live source into the inbox.",
    "pull_runs": "Pull the run store into the inbox.",
    "pull_from_github": "Pull GitHub into the inbox.",
}


def build_jobs(
    settings: Settings,
    assets: Sequence[dg.AssetsDefinition],
    sources: Mapping[str, dg.AssetsDefinition],
) -> dict[str, Any]:
    """The jobs that the settings call for, by name. Dagster exports no type for an asset job."""
    selections = {"refresh": assets}
    if pulls := list(sources.values()):
        selections |= {"pull_and_refresh": [*pulls, *assets], "pull": pulls}
    for source, name in (("run_store", "pull_runs"), ("github", "pull_from_github")):
        if source in sources:
            selections[name] = [sources[source]]
    jobs: dict[str, Any] = {
        name: dg.define_asset_job(
            name,
            selection=dg.AssetSelection.assets(*selected),
            description=_DESCRIPTIONS[name],
            executor_def=dg.in_process_executor,
            # By default each run prints a thousand lines. The UI has them all the same.
            config={"loggers": {"console": {"config": {"log_level": "WARNING"}}}},
        )
        for name, selected in selections.items()
    }
    return jobs | ({"sweep_checks": _sweep_job(settings)} if settings.delivery else {})


def _sweep_job(settings: Settings) -> dg.JobDefinition:
    # It asks for no warehouse resource, so it never waits for a refresh.
    @dg.op(required_resource_keys={"run_claim"})
    def deliver_what_is_owed(context: dg.OpExecutionContext) -> None:
        from pipelines.delivery.checks import open_checks  # Loads the cryptography library.

        with open_checks(settings) as checks:
            tick = checks.sweep()
        for problem in (*tick.problems, *tick.not_attempted_reasons):
            context.log.warning(problem)
        context.add_output_metadata({key: v for key, v in vars(tick).items() if isinstance(v, int)})

    resources = {"io_manager": dg.mem_io_manager, "run_claim": RunClaim(settings=settings)}

    @dg.job(executor_def=dg.in_process_executor, resource_defs=resources)
    def sweep_checks() -> None:
        """Delivers the verdicts that GitHub does not have yet."""
        deliver_what_is_owed()

    return sweep_checks
