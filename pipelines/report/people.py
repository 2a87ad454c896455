"""What a reader needs to know about people: their aliases and names, as last published."""

from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from pipelines.core.errors import CloseoutError
from pipelines.core.fingerprints import digest_of, signatures
from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.warehouse.connection import records
from pipelines.warehouse.snapshots import REVIEWS_PART, open_snapshot


def with_people(settings: Settings) -> Settings:
    """Add the aliases and names from ``people.csv`` to the settings, unless that was done."""
    if settings.person_ids or settings.only_requester or not (rows := _periods(settings.folder)):
        return settings
    return settings.with_people(
        {alias: row["id"] for row in rows for alias in row["aliases"]},
        {row["id"]: row["name"] for row in rows if row["name"]},
    )


def people_at(folder: DataFolder, instant: datetime) -> dict[str, Json]:
    """Return the row of ``people`` that covers the instant, for each person who has one."""
    return {r["id"]: r for r in _periods(folder) if r["from_at"] <= instant < r["until_at"]}


def _periods(folder: DataFolder) -> list[Json]:
    """Return the published rows. The file itself may be half edited, so it is never read here."""
    if not folder.people.exists():
        return []
    return _read_periods(folder, digest_of(signatures([folder.snapshot(REVIEWS_PART)])))


@lru_cache(1)
def _read_periods(folder: DataFolder, _version: str) -> list[Json]:
    with suppress(CloseoutError), open_snapshot(folder) as snapshot:  # It may have no such table.
        return records(snapshot, "from people order by id, from_at")
    return []
