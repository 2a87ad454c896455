"""A whole refresh, or a rebuild of some of the user's models."""

from collections.abc import Collection
from datetime import datetime

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.engine.outcomes import RefreshResult, is_failure
from pipelines.engine.plan import Plan
from pipelines.engine.run import Observer, Run, error_line
from pipelines.engine.stages import MODELS, SOURCES, Request
from pipelines.engine.steps import Step
from pipelines.warehouse.last_refresh import INTERRUPTED
from pipelines.warehouse.snapshots import PARTS


def refresh_folder(
    settings: Settings,
    request: Request | None = None,
    *,
    as_of: datetime | None = None,
    pull: bool = False,
    observer: Observer | None = None,
) -> RefreshResult:
    """Run each stage whose inputs have changed. With ``pull``, live sources are pulled first."""
    run, plan, failed = Run(settings, observer, request), Plan(settings), set[str]()
    with run.locked(as_of, is_refresh=True):
        if pull:
            run_steps(run, plan.steps(SOURCES), failed)
        for stage in plan.stages:
            if run.reuse(stage):
                continue
            if stage in PARTS:
                run.start_checksums()  # On another core, while the steps' libraries are imported.
            run_steps(run, plan.steps(stage), failed)
    return run.result


def build_models(
    settings: Settings, names: Collection[str], observer: Observer | None = None
) -> RefreshResult:
    """Build the named user models and those that depend on them, from the published tables."""
    steps = Plan(settings).steps(MODELS)
    known = sorted(step.assets[0].name for step in steps)
    wanted = {name.lower().removesuffix("+").removesuffix(".sql") for name in names}
    if unknown := sorted(wanted.difference(known)):
        choice = f"Your models are {', '.join(known)}" if known else "There are none yet"
        raise CloseoutError(
            f"{unknown[0]} is not a model in {settings.folder.user_models}. {choice}."
        )
    for asset in (step.assets[0] for step in steps):
        if wanted.intersection(asset.depends_on):
            wanted.add(asset.name)
    with Run(settings, observer).locked(None, is_refresh=False) as run:
        run_steps(run, steps, set(), only=wanted)
    return run.result


def run_steps(
    run: Run, steps: list[Step], failed: set[str], only: Collection[str] | None = None
) -> None:
    """Run the steps in order, skipping those that depend on an asset in ``failed``, which grows."""
    stage_steps = {step.name for step in steps}
    for step in steps:
        assets = {asset.name for asset in step.assets}
        if only is not None and assets.isdisjoint(only):
            continue
        if any(failed.intersection(asset.depends_on) for asset in step.assets):
            failed |= assets
            continue
        try:
            if any([*map(is_failure, run.execute(step, stage_steps))]):
                failed |= assets
        except Exception as error:  # The result has it.
            if error_line(error) == INTERRUPTED:
                raise KeyboardInterrupt from error
            run.observer.failed(error)
            failed |= assets
