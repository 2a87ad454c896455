"""Delivery in Dagster: the sweep's job, and review verdicts after a publish."""

import dagster as dg

from pipelines.core.settings import Delivery, Settings
from pipelines.defs.keys import Keys
from pipelines.defs.resources import RunClaim
from pipelines.warehouse.tables import Part

SWEEP_JOB = "sweep_checks"


def sweep_job(settings: Settings) -> dg.JobDefinition:
    # It asks for no warehouse resource, so it never waits for a refresh.
    @dg.op(required_resource_keys={"run_claim"})
    def deliver_what_is_owed(context: dg.OpExecutionContext) -> None:
        from pipelines.delivery.checks import open_checks  # Loads the cryptography library.

        with open_checks(settings) as checks:
            tick = checks.sweep()
        for problem in (*tick.problems, *tick.why_left):
            context.log.warning(problem)
        context.add_output_metadata({key: v for key, v in vars(tick).items() if isinstance(v, int)})

    @dg.job(
        name=SWEEP_JOB,
        executor_def=dg.in_process_executor,
        resource_defs={"io_manager": dg.mem_io_manager, "run_claim": RunClaim(settings=settings)},
    )
    def sweep() -> None:
        """Delivers the verdicts that GitHub does not have yet."""
        deliver_what_is_owed()

    return sweep


def review_verdict_assets(
    settings: Settings, reviews: Part, keys: Keys
) -> list[dg.AssetsDefinition]:
    delivery: Delivery | None = settings.delivery
    if delivery is None or not (check_name := delivery.review_check) or settings.folder.is_demo:
        return []

    @dg.asset(
        key=keys.table("review_verdicts"),
        deps=[keys.snapshot(reviews)],
        description="Adds an execution for each new review verdict. The sweep delivers it.",
        group_name="delivery",
        kinds={"sqlite"},
    )
    def review_verdicts() -> dg.MaterializeResult[None]:
        from pipelines.delivery.review_verdicts import add_review_verdicts

        added = add_review_verdicts(settings.folder, delivery, check_name)
        return dg.MaterializeResult(metadata={"added": added})

    return [review_verdicts]
