"""The warehouse, held for a whole run, and whoever is watching that run."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from uuid import uuid4

import dagster as dg
from dagster_duckdb import DuckDBResource
from pydantic import Field, PrivateAttr

from pipelines.core.settings import Settings
from pipelines.core.times import from_ms, parse_ms, utc_now
from pipelines.defs.history import tidy_history
from pipelines.defs.recording import recorded
from pipelines.ingest.discovery import Discovery
from pipelines.ingest.load import FileRead
from pipelines.operations.forgetting.steps import forgetting
from pipelines.operations.seal import unsealed
from pipelines.warehouse.access import connect_to_warehouse
from pipelines.warehouse.build_files import BuildFiles
from pipelines.warehouse.claims import claimed
from pipelines.warehouse.connection import CONNECTION_CONFIG, Connection
from pipelines.warehouse.lock import writer_lock


class Observer:
    """Told how a run is going. The command line overrides these; Dagster has its own log."""

    def waiting(self) -> None:
        """Another run holds the warehouse."""

    def loading(self, files_done: int, files_to_read: int, events_read: int) -> None:
        """Called often during a load."""

    def loaded(self, discovery: Discovery, reads: list[FileRead]) -> None:
        """The load has been committed."""

    def corrected(self, changes: list[str]) -> None:
        """Values that were given for some files have changed. Each change is a sentence."""

    def building(self, table: str) -> None:
        """A table's turn has come."""

    def published(self, part: str) -> None:
        """A part's new snapshot is in place."""


class Clock(dg.ConfigurableResource["Clock"]):
    """Decides the sweep and where the standard windows end."""

    as_of: str | None = Field(default=None, description="ISO 8601 with a zone. By default, now.")

    def read(self) -> datetime:
        return from_ms(parse_ms(self.as_of)) if self.as_of else utc_now()


@dataclass(frozen=True)
class Refresh:
    """The assets that a run must materialise to count as a refresh: the load, and each publish."""

    keys: Collection[dg.AssetKey]


class RunClaim(dg.ConfigurableResource["RunClaim"]):
    """Shows that the run's process is there. Every job has it, and so tidies Dagster's history."""

    settings: dg.ResourceDependency[Settings]

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator["RunClaim"]:
        with claimed(self.settings.folder, context.run.run_id if context.run else uuid4().hex):
            if context.instance:
                tidy_history(context.instance, self.settings)
            yield self


class Warehouse(DuckDBResource):
    """One connection and the writer's lock, from a run's first step to its last.

    Dagster's own limits neither stop a command-line run nor let go of a killed one.
    """

    observer: dg.ResourceDependency[Observer]
    settings: dg.ResourceDependency[Settings]
    refresh: dg.ResourceDependency[Refresh]
    run_claim: RunClaim
    run_clock: Clock
    _connection: Connection = PrivateAttr()
    _build_files: BuildFiles = PrivateAttr()
    _clock: datetime = PrivateAttr()

    @property
    def connection(self) -> Connection:
        return self._connection

    def building(self, part: str) -> Connection:
        return self._build_files.connection(part)

    @property
    def clock(self) -> datetime:
        return self._clock

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator["Warehouse"]:
        def wait() -> None:
            self.observer.waiting()
            if context.log:
                context.log.info("Another run holds the warehouse; waiting for it.")

        with ExitStack() as held:
            lock = partial(writer_lock, self.settings.folder, wait)
            held.enter_context(recorded(self.settings, context, self.refresh.keys, lock))
            self._clock = self.run_clock.read()  # After any wait for the lock.
            held.enter_context(forgetting(self.settings, self._clock))
            held.enter_context(unsealed(self.settings))
            connection = held.enter_context(connect_to_warehouse(self.settings.folder))
            self._connection = connection
            self._build_files = BuildFiles(connection, self.settings.folder)
            yield self


def resources(
    settings: Settings, observer: Observer, refresh_keys: Collection[dg.AssetKey]
) -> dict[str, object]:
    clock, run_claim = Clock.configure_at_launch(), RunClaim(settings=settings)
    warehouse = Warehouse(
        database=str(settings.folder.warehouse),
        connection_config=CONNECTION_CONFIG,
        observer=observer,
        settings=settings,
        refresh=Refresh(refresh_keys),
        run_claim=run_claim,
        run_clock=clock,
    )
    return {"clock": clock, "run_claim": run_claim, "warehouse": warehouse}
