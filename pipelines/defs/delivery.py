"""Delivery in Dagster: the sweep's job."""

import dagster as dg

from pipelines.core.settings import Settings
from pipelines.defs.resources import RunClaim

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
