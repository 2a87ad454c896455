"""Where a report is read from: this folder's snapshot, or all sites' rows in ClickHouse."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, cast

from pipelines.core.errors import BadParameterError
from pipelines.core.settings import Settings
from pipelines.core.text import normalise_name
from pipelines.report.own_runs import open_own_runs
from pipelines.warehouse.connection import Connection, Readable, table_names
from pipelines.warehouse.snapshots import open_snapshot

if TYPE_CHECKING:
    from pipelines.sites.reading import Sites

DUCKDB, CLICKHOUSE = "duckdb", "clickhouse"
SITE = "site"  # Across sites it is a label that every run has.


def resolve_engine(typed: str) -> str:
    """Return the normalised name of an engine, or raise BadParameterError."""
    if (engine := normalise_name(typed)) not in (DUCKDB, CLICKHOUSE):
        raise BadParameterError("engine", f"is {typed[:40]!r}, not {DUCKDB} or {CLICKHOUSE}")
    return engine


def open_runs(settings: Settings, engine: str = DUCKDB) -> AbstractContextManager[Readable]:
    """Open the published snapshot, or all sites' rows in ClickHouse."""
    if resolve_engine(engine) == DUCKDB or settings.only_requester:
        return open_folder_runs(settings)
    from pipelines.sites.reading import open_sites  # It loads the SQL parser.

    return open_sites(settings)


def open_folder_runs(settings: Settings) -> AbstractContextManager[Connection]:
    """Open this folder's snapshot. For a sender it holds only that sender's runs."""
    if settings.only_requester:
        return open_own_runs(settings.folder, settings.only_requester)
    return open_snapshot(settings.folder)


def sites_of(snapshot: Readable) -> "Sites | None":
    """Return the snapshot as ``Sites`` if it is in ClickHouse, else None."""
    return None if isinstance(snapshot, Connection) else cast("Sites", snapshot)


def has_bill_tables(snapshot: Readable) -> bool:
    """False across sites, for a sender's own view, and before the first refresh of an upgrade."""
    return isinstance(snapshot, Connection) and "seats" in table_names(snapshot)


def engine_of(snapshot: Readable) -> str:
    return CLICKHOUSE if sites_of(snapshot) else DUCKDB
