"""Dagster resources: the clock, the run's process lock and the warehouse."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from uuid import uuid4

import dagster as dg
from pydantic import Field, PrivateAttr

from pipelines.core.settings import Settings
from pipelines.core.times import from_ms, parse_ms
from pipelines.defs.history import tidy_history
from pipelines.engine.run import Observer, Run
from pipelines.warehouse.process_locks import process_lock


class Clock(dg.ConfigurableResource["Clock"]):
    """The time that decides which runs are overdue and where the standard windows end."""

    as_of: str | None = Field(default=None, description="ISO 8601 with a zone. By default, now.")

    def read(self) -> datetime | None:
        return from_ms(parse_ms(self.as_of)) if self.as_of else None


class RunLock(dg.ConfigurableResource["RunLock"]):
    """Holds a lock that shows the run is alive. Every job uses it, so it also prunes history."""

    settings: dg.ResourceDependency[Settings]

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator["RunLock"]:
        with process_lock(self.settings.folder, context.run.run_id if context.run else uuid4().hex):
            if context.instance:
                tidy_history(context.instance, self.settings)
            yield self


class Warehouse(dg.ConfigurableResource["Warehouse"]):
    """Holds one connection and the writer's lock from a run's first step to its last.

    Dagster's concurrency limits do not stop a command-line run, or free a killed run's slot.
    """

    settings: dg.ResourceDependency[Settings]
    refresh_assets: list[str]  # A run that materialises all of these counts as a refresh.
    run_claim: RunLock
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
                    context.log.info("Another run holds the warehouse; waiting for it to finish.")

        is_refresh = _planned_assets(context).issuperset(self.refresh_assets)
        self._run = Run(self.settings, Logging())
        with self._run.locked(self.run_clock.read(), is_refresh=is_refresh, is_in_dagster=True):
            yield self


def _planned_assets(context: dg.InitResourceContext) -> set[str]:
    """Return the keys of the assets that the run will materialise, however they were selected."""
    if context.run is None or context.instance is None:
        return set()
    kind = dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED
    entries = context.instance.all_logs(context.run.run_id, kind)
    return {key.to_user_string() for e in entries if (key := e.get_dagster_event().asset_key)}


def build_resources(settings: Settings, refresh_assets: list[str]) -> dict[str, object]:
    clock, run_claim = Clock.configure_at_launch(), RunLock(settings=settings)
    warehouse = Warehouse(
        settings=settings,
        refresh_assets=refresh_assets,
        run_claim=run_claim,
        run_clock=clock,
    )
    return {"clock": clock, "run_claim": run_claim, "warehouse": warehouse}
