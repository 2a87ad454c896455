"""Wrap the engine's steps as assets, so that Dagster runs the same code as the command."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from pipelines.core.settings import Settings
from pipelines.defs.events import built_metadata, check_fields
from pipelines.defs.jobs import PULL_ONLY_JOBS
from pipelines.defs.keys import Keys
from pipelines.engine.outcomes import Built, Checked
from pipelines.engine.part_steps import LOAD_STEP
from pipelines.engine.run import Run
from pipelines.engine.stages import MODELS, SOURCES, Request
from pipelines.engine.steps import Asset, Step
from pipelines.warehouse.building import Selected
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.published import open_published
from pipelines.warehouse.snapshots import PARTS, STALE_AFTER

_FRESHNESS = dg.FreshnessPolicy.time_window(STALE_AFTER, warn_window=timedelta(hours=25))


class LoadConfig(dg.Config):
    paths: list[str] = Field(default=[], description="Files and folders to load besides the inbox.")
    reread: list[str] = Field(default=[], description="Files to decode even if they are unchanged.")
    set: dict[str, str] = Field(default={}, description="Fields and labels for the paths' runs.")
    unset: list[str] = Field(default=[], description="Names of values to remove from those runs.")

    def request(self) -> Request:
        return Request([*map(Path, self.paths)], [*map(Path, self.reread)], self.set, self.unset)


def step_assets(
    step: Step, stage_steps: set[str], settings: Settings, keys: Keys, priority: int
) -> dg.AssetsDefinition:
    """Build the multi-asset that runs one engine step and reports its tables and checks."""
    assets = {keys.asset(asset.name): asset for asset in step.assets}
    prefixed_name = keys.asset(step.name).to_python_identifier()
    checks = [
        dg.AssetCheckSpec(c.name, asset=key, description=c.description, blocking=c.is_blocking)
        for key, asset in assets.items()
        for c in asset.checks
    ]

    @dg.multi_asset(
        name=step.name if step.name.startswith("load_") else prefixed_name,
        specs=[_asset_spec(asset, step, keys) for asset in step.assets],
        check_specs=checks,
        can_subset=step.can_subset,
        # A pull needs no lock, and so never waits for a refresh.
        required_resource_keys={"run_claim" if step.stage == SOURCES else "warehouse"},
        config_schema=LoadConfig.to_fields_dict() if step.name == LOAD_STEP else None,
        op_tags={"dagster/priority": priority},
    )
    def run_step(
        context: dg.AssetExecutionContext,
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        run: Run = Run(settings) if step.stage == SOURCES else context.resources.warehouse.run
        if step.name == LOAD_STEP:
            run.request = LoadConfig(**context.op_execution_context.op_config).request()
        selected = Selected(
            {assets[key].name for key in context.selected_asset_keys},
            {(assets[key.asset_key].name, key.name) for key in context.selected_asset_check_keys},
        )
        for outcome in run.execute(step, stage_steps, selected if step.can_subset else None):
            if isinstance(outcome, Built):
                key = keys.asset(outcome.asset)
                with _connection_for(run, step) as connection:
                    metadata = built_metadata(outcome, assets[key].table, connection, keys)
                yield dg.MaterializeResult(asset_key=key, metadata=metadata)
            elif isinstance(outcome, Checked):
                yield dg.AssetCheckResult(**check_fields(outcome, keys))
        # In a run that also refreshes, raising would skip the refresh.
        if context.job_name in PULL_ONLY_JOBS and run.result.findings:
            raise dg.Failure(next(iter(run.result.findings.values()))[1])

    return run_step


def _asset_spec(asset: Asset, step: Step, keys: Keys) -> dg.AssetSpec:
    description, metadata = asset.description, dict[str, Any]()
    if table := asset.table:
        if table.sql:
            description += f"\n\n```sql\n{table.sql.strip()}\n```"
        columns = [dg.TableColumn(c.name, c.type, c.description) for c in table.columns]
        metadata["dagster/table_name"] = table.name
        metadata["dagster/column_schema"] = dg.TableSchema(columns)
        if table.grain:
            metadata["grain"] = ", ".join(table.grain)
    return dg.AssetSpec(
        keys.asset(asset.name),
        deps=map(keys.asset, asset.depends_on),
        description=description,
        group_name=asset.group,
        kinds=set(asset.kinds),
        metadata=metadata,
        skippable=step.can_subset,
        freshness_policy=_FRESHNESS if step.name == f"{step.stage}_snapshot" else None,
    )


def _connection_for(run: Run, step: Step) -> AbstractContextManager[Connection | None]:
    """Open a connection that can read the step's tables. It is None if the step has none."""
    if step.stage == MODELS:
        return open_published(run.settings.folder)
    if step.stage in PARTS and step.assets[0].table:
        return nullcontext(run.building(step.stage) if step.can_subset else run.connection)
    return nullcontext()
