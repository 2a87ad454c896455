"""The Dagster jobs that refresh, pull live sources, deliver verdicts and send the summary."""

from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from pipelines.core.settings import Settings
from pipelines.core.times import utc_now
from pipelines.defs.resources import RunLock

PULL_ONLY_JOBS = ("pull", "pull_runs", "pull_from_github")

_DESCRIPTIONS = {
    "refresh": "Load new files, then update, check and publish every table.",
    "pull_and_refresh": "Pull each live source, then refresh, even if a pull failed.",
    "pull": "Pull each live source into the inbox.",
    "pull_runs": "Pull Switchboard's run store into the inbox.",
    "pull_from_github": "Pull GitHub's workflow runs and pull requests into the inbox.",
}


def build_jobs(
    settings: Settings,
    assets: Sequence[dg.AssetsDefinition],
    sources: Mapping[str, dg.AssetsDefinition],
) -> dict[str, Any]:
    """Build the jobs that the settings need, by name. Dagster exports no type for an asset job."""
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
            # By default each run prints a thousand lines. The UI still shows them.
            config={"loggers": {"console": {"config": {"log_level": "WARNING"}}}},
        )
        for name, selected in selections.items()
    }
    if settings.delivery:
        jobs["sweep_checks"] = _delivery_sweep_job(settings)
    if settings.digest.destinations:
        jobs["send_digest"] = _digest_job(settings)
    return jobs


def _resources(settings: Settings) -> dict[str, object]:
    """Return the resources of a job that needs no warehouse, and so never waits for a refresh."""
    return {"io_manager": dg.mem_io_manager, "run_claim": RunLock(settings=settings)}


def _digest_job(settings: Settings) -> dg.JobDefinition:
    @dg.op(required_resource_keys={"run_claim"})
    def send_weekly_summary(context: dg.OpExecutionContext) -> None:
        from pipelines.notify import digest

        sending = digest.send_digest(settings, utc_now())
        if sending.errors:
            raise dg.Failure(" ".join(sending.errors))
        context.add_output_metadata({"destinations": len(sending.sent_to)})

    @dg.job(executor_def=dg.in_process_executor, resource_defs=_resources(settings))
    def send_digest() -> None:
        """Sends last week's summary to each destination that has not had it."""
        send_weekly_summary()

    return send_digest


def _delivery_sweep_job(settings: Settings) -> dg.JobDefinition:
    @dg.op(required_resource_keys={"run_claim"})
    def deliver_pending_verdicts(context: dg.OpExecutionContext) -> None:
        from pipelines.delivery.checks import open_checks  # Loads the cryptography library.

        with open_checks(settings) as checks:
            tick = checks.sweep()
        for problem in (*tick.problems, *tick.not_attempted_reasons):
            context.log.warning(problem)
        context.add_output_metadata({key: v for key, v in vars(tick).items() if isinstance(v, int)})

    @dg.job(executor_def=dg.in_process_executor, resource_defs=_resources(settings))
    def sweep_checks() -> None:
        """Delivers the verdicts that GitHub does not have yet."""
        deliver_pending_verdicts()

    return sweep_checks
