"""Live sources as assets, upstream of the raw tables."""

import dagster as dg

from pipelines.core.settings import Settings
from pipelines.defs.assets import Results
from pipelines.defs.checks import check_result, check_spec
from pipelines.defs.jobs import PULL_GITHUB_JOB, PULL_JOB, PULL_RUNS_JOB
from pipelines.defs.keys import Keys
from pipelines.sources.pull import pull
from pipelines.warehouse.tables import Finding, Promise

PULLED = Promise("pull_succeeded", "The service gave everything that was asked for.", False)
_DESCRIPTIONS = {
    "run_store": "New and changed records of the producer's run store, written to the inbox.",
    "analytics_engine": "The producer's points in Analytics Engine, written to the inbox.",
    "github": "Pull requests and workflow runs from GitHub, written to the inbox as facts.",
}


def source_asset(settings: Settings, name: str, keys: Keys) -> dg.AssetsDefinition:
    key = keys.table(name)

    @dg.asset(
        key=key,
        description=_DESCRIPTIONS[name],
        group_name="sources",
        kinds={"python"},
        check_specs=[check_spec(PULLED, key)],
        required_resource_keys={"run_claim"},
    )
    def source(context: dg.AssetExecutionContext) -> Results:
        last = pull(settings, name)
        # In a run that also refreshes, raising would skip the refresh.
        if last.error and context.job_name in (PULL_JOB, PULL_RUNS_JOB, PULL_GITHUB_JOB):
            raise dg.Failure(last.error)
        errors = [{"error": last.error}] if last.error else []
        yield dg.MaterializeResult(metadata={"events": last.events})
        yield check_result(PULLED, Finding(len(errors), errors), key)

    return source
