"""The warehouse, held for a whole run, and whoever is watching that run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime

import dagster as dg
from dagster_duckdb import DuckDBResource
from pydantic import Field, PrivateAttr

from pipelines.core.settings import Settings
from pipelines.core.times import from_ms, parse_ms, utc_now
from pipelines.defs.recording import recorded
from pipelines.ingest.discovery import Discovery
from pipelines.ingest.load import FileRead
from pipelines.warehouse.build_files import BuildFiles
from pipelines.warehouse.connection import CONNECTION_CONFIG, Connection, use_utc
from pipelines.warehouse.lock import writer_lock
from pipelines.warehouse.seal import unsealed


class Observer:
    """Told how a run is going. The command line overrides these; Dagster has its own log."""

    def waiting(self) -> None:
        """Another run holds the warehouse."""

    def loading(self, files_done: int, files_to_read: int, events_read: int) -> None:
        """Called often during a load."""

    def loaded(self, discovery: Discovery, reads: list[FileRead]) -> None:
        """The load has been committed."""

    def corrected(self, files: list[str]) -> None:
        """Other values had been given for these files before."""

    def building(self, table: str) -> None:
        """A table's turn has come."""

    def published(self, part: str) -> None:
        """A part's new snapshot is in place."""


class Clock(dg.ConfigurableResource["Clock"]):
    """Decides the sweep and where the standard windows end."""

    as_of: str | None = Field(default=None, description="ISO 8601 with a zone. By default, now.")

    def read(self) -> datetime:
        return from_ms(parse_ms(self.as_of)) if self.as_of else utc_now()


class Warehouse(DuckDBResource):
    """One connection and the writer's lock, from a run's first step to its last.

    Dagster's own limits neither stop a command-line run nor let go of a killed one.
    """

    observer: dg.ResourceDependency[Observer]
    settings: dg.ResourceDependency[Settings]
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
            held.enter_context(writer_lock(self.settings.folder, wait))
            held.enter_context(recorded(self.settings, context))
            held.enter_context(unsealed(self.settings))
            connection = use_utc(held.enter_context(self.get_connection()))
            held.callback(connection.close)  # DuckDBResource leaves it open after an exception.
            self._connection = connection
            self._build_files = BuildFiles(connection, self.settings.folder)
            self._clock = self.run_clock.read()  # After any wait for the lock.
            yield self


def resources(settings: Settings, observer: Observer) -> dict[str, object]:
    clock = Clock.configure_at_launch()
    warehouse = Warehouse(
        database=str(settings.folder.warehouse),
        connection_config=CONNECTION_CONFIG,
        observer=observer,
        settings=settings,
        run_clock=clock,
    )
    return {"clock": clock, "warehouse": warehouse}
