"""Each site's manifest, which lists the slices that hold the site's current rows.

A slice is one table's rows for one month, as one send wrote them: an immutable partition. A site's
pointer is its latest manifest, so writing a manifest switches readers to the new rows.
"""

from datetime import datetime
from typing import TYPE_CHECKING

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.sites.tables import SITES
from pipelines.warehouse.connection import Readable, scalar

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

FORMAT = 2  # Format 1 has no slices of `unattributed_usage`, and is read as it is.
USUAL_GAP_DAYS = 31
FAILED_WRITES = "select run_rows, review_rows from failed_writes"
UNATTRIBUTED_TOKENS = "select coalesce(sum(tokens), 0) from unattributed_tokens"


class Slice(msgspec.Struct, frozen=True):
    id: int
    digest: str
    rows: int
    sums: tuple[int, ...]  # Of the table's `summed`, with dollars in billionths.


class FolderCounts(msgspec.Struct, frozen=True):
    """A data folder's data quality counts, for the report."""

    states: list[tuple[str, int, int]]
    failed_writes: list[tuple[int | None, int | None]]
    quarantined: int
    unattributed_tokens: int


class Manifest(msgspec.Struct, frozen=True):
    clock: datetime
    slices: dict[str, dict[str, Slice]]  # By table, then by month.
    counts: FolderCounts
    retired: dict[int, datetime]  # Replaced slices that readers may still use, and since when.
    forgotten: str  # A hash that changes when someone is forgotten.
    format: int = FORMAT
    review_gap_days: int = USUAL_GAP_DAYS  # No review is dated further from its run.


class Pointer(msgspec.Struct, frozen=True):
    version: int
    token: str
    manifest: Manifest


class _Versioned(msgspec.Struct):
    format: int


def folder_counts(snapshot: Readable) -> FolderCounts:
    return FolderCounts(
        snapshot.execute("select state, ids, conflicts from ids_by_state").fetchall(),
        snapshot.execute(FAILED_WRITES).fetchall(),
        scalar(snapshot, "select count(distinct digest) from quarantine where resolved_at is null"),
        scalar(snapshot, UNATTRIBUTED_TOKENS),
    )


def review_gap_days(snapshot: Readable) -> int:
    """Return the most days between a review and its run. Only a point has a time of its own."""
    query = """
        select max(abs(date_diff('day', runs.finished_at, reviews.finished_at))) + 1
        from reviews inner join runs using (run_id) where reviews.source = 'point'
    """
    return max(scalar(snapshot, query) or 0, USUAL_GAP_DAYS)


def read_pointers(client: "Client") -> dict[str, Pointer]:
    """Return each site's pointer, in one query so that no send is seen half done."""
    if not client.command(f"exists table {SITES}"):
        return {}
    latest = (
        f"select site, slice, token, manifest from {SITES}"
        " order by site, slice desc, token limit 1 by site"
    )
    return {
        site: Pointer(version, token, _decode_manifest(site, text))
        for site, version, token, text in client.query(latest).result_rows
    }


def stored_rows(client: "Client", table: str, site: str | None = None) -> dict[int, int]:
    """Return the row count of each stored slice. ClickHouse reads only metadata for this."""
    if not client.command(f"exists table {table}"):  # No site of this release has sent yet.
        return {}
    where = " where site = {site:String}" if site else ""
    query = f"select slice, count() from {table}{where} group by slice"
    rows = client.query(query, {"site": site} if site else None).result_rows
    return {row[0]: row[1] for row in rows}


def _decode_manifest(site: str, text: str) -> Manifest:
    if msgspec.json.decode(text, type=_Versioned).format > FORMAT:
        raise CloseoutError(f"The site {site} was sent by a later release. Upgrade Closeout.")
    return msgspec.json.decode(text, type=Manifest)
