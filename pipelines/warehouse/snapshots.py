"""Reading what was published. Readers never open the warehouse, so they never meet a writer."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

import duckdb

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.warehouse.connection import (
    Connection,
    Readable,
    connect,
    identifier,
    is_from_a_newer_duckdb,
    literal,
    scalar,
)
from pipelines.warehouse.older_snapshots import upgrade_with_views

REVIEWS_PART = "reviews"
DELIVERY_PART = "delivery"
FLOW_PART = "flow"
PARTS = (REVIEWS_PART, DELIVERY_PART, FLOW_PART)
STALE_AFTER = timedelta(hours=36)
_UNREADABLE = (duckdb.IOException, duckdb.SerializationException, duckdb.CatalogException)


class NothingPublishedError(CloseoutError):
    """The part has no snapshot yet."""


def require_snapshot(folder: DataFolder, part: str = REVIEWS_PART) -> Path:
    """Return the path of a part's snapshot, or raise if nothing is published."""
    if not (path := folder.snapshot(part)).exists():
        raise NothingPublishedError(
            f"Nothing is published in {folder.root} yet. Run `closeout refresh`, or choose"
            " another data folder with --dir."
        )
    return path


@contextmanager
def open_snapshot(folder: DataFolder, part: str = REVIEWS_PART) -> Iterator[Connection]:
    """Open a part's snapshot read-only. A later publish does not change what it shows."""
    path = require_snapshot(folder, part)
    # Connecting to the path would reuse an older connection's file after a rename.
    with connect() as connection:
        name = identifier(f"{part}_snapshot")
        try:
            connection.execute(f"attach {literal(path)} as {name} (read_only); use {name}")
            upgrade_with_views(connection, name)
            yield connection
        except duckdb.Error as error:
            if is_from_a_newer_duckdb(error):
                raise CloseoutError(
                    f"{path} was written by a newer DuckDB. Upgrade Closeout."
                ) from error
            if not isinstance(error, _UNREADABLE):
                raise
            raise CloseoutError(
                f"The snapshot {path} cannot be read; `closeout refresh` rebuilds it. ({error})"
            ) from error


def refresh_clock(snapshot: Readable) -> datetime:
    """The time as of which the snapshot was built."""
    clock: datetime = scalar(snapshot, "select clock_at from refresh_clock")
    return clock


def last_clock(folder: DataFolder) -> datetime | None:
    """The clock of the refresh that was last published, if its snapshot can be read."""
    with suppress(CloseoutError), open_snapshot(folder) as snapshot:
        return refresh_clock(snapshot)
    return None
