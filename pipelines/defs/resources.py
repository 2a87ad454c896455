"""The engine's run as a resource, held from a job's first step to its last."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from uuid import uuid4

import dagster as dg
from dagster_duckdb import DuckDBResource
from pydantic import Field, PrivateAttr

from pipelines.core.settings import Settings
from pipelines.core.times import from_ms, parse_ms
from pipelines.defs.history import tidy_history
from pipelines.engine.run import Observer, Run
from pipelines.warehouse.connection import CONNECTION_CONFIG
from pipelines.warehouse.process_locks import process_lock


class Clock(dg.ConfigurableResource["Clock"]):
    """Decides the sweep and where the standard windows end."""

    as_of: str | None = Field(default=None, description="ISO 8601 with a zone. By default, now.")

    def read(self) -> datetime | None:
        return from_ms(parse_ms(self.as_of)) if self.as_of else None


class RunClaim(dg.ConfigurableResource["RunClaim"]):
    """Shows that the run's process is there. Every job has it, and so tidies Dagster's history."""

    settings: dg.ResourceDependency[Settings]

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator["RunClaim"]:
        with process_lock(self.settings.folder, context.run.run_id if context.run else uuid4().hex):
            if context.instance:
                tidy_history(context.instance, self.settings)
            yield self


class Warehouse(DuckDBResource):
    """One connection and the writer's lock, from a run's first step to its last.

    Dagster's own limits neither stop a command-line run nor let go of a killed one.
    """

    settings: dg.ResourceDependency[Settings]
    refresh_assets: list[str]  # A run that materialises all of these counts as a refresh.
    run_claim: RunClaim
    run_clock: Clock
    _run: Run = PrivateAttr()

    @property
    def run(self) -> Run:
        return self._run

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator["Warehouse"]:
        class Logging(Observer):
            def waiting(self) -> None:
                if context.log:
                    context.log.info("Another run holds the warehouse; waiting for it.")

        is_refresh = _planned_assets(context).issuperset(self.refresh_assets)
        self._run = Run(self.settings, Logging())
        with self._run.locked(self.run_clock.read(), is_refresh=is_refresh, is_in_dagster=True):
            yield self


def _planned_assets(context: dg.InitResourceContext) -> set[str]:
    """Dagster notes them when it creates a run, by whatever means its steps were chosen."""
    if context.run is None or context.instance is None:
        return set()
    kind = dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED
    entries = context.instance.all_logs(context.run.run_id, kind)
    return {key.to_user_string() for e in entries if (key := e.get_dagster_event().asset_key)}


def build_resources(settings: Settings, refresh_assets: list[str]) -> dict[str, object]:
    clock, run_claim = Clock.configure_at_launch(), RunClaim(settings=settings)
    warehouse = Warehouse(
        database=str(settings.folder.warehouse),
        connection_config=CONNECTION_CONFIG,
        settings=settings,
        refresh_assets=refresh_assets,
        run_claim=run_claim,
        run_clock=clock,
    )
    return {"clock": clock, "run_claim": run_claim, "warehouse": warehouse}
