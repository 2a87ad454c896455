"""Sends a site's snapshot to ClickHouse: write the changed months, audit, then move the pointer."""

import hashlib
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING

import msgspec
import pyarrow
import pyarrow.compute

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.core.times import utc_now
from pipelines.sites.client import open_clickhouse
from pipelines.sites.digests import MONTH_DIGESTS
from pipelines.sites.manifests import (
    Manifest,
    Pointer,
    Slice,
    folder_counts,
    read_pointers,
    review_gap_days,
    stored_rows,
)
from pipelines.sites.ownership import next_token, own_pointer
from pipelines.sites.tables import POINTERS, TABLES, SentTable, create_tables
from pipelines.warehouse.connection import Connection, table_names
from pipelines.warehouse.snapshots import open_snapshot, refresh_clock

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

KEPT_FOR_READERS = timedelta(minutes=10)
ROWS_PER_INSERT = 1_000_000
_QUORUM = {"insert_quorum": "auto", "insert_quorum_parallel": 0}
_Slices = dict[str, dict[str, Slice]]


@dataclass(frozen=True)
class Sent:
    months: list[str]  # Each as its table and month.
    rows: int
    disagreements: list[str]  # If there are any, the pointer was not moved.


def send(settings: Settings, now: datetime | None = None) -> Sent:
    """Send the changed months. Hold the folder's writer lock. It is safe to kill or repeat."""
    site, folder = _site_of(settings), settings.folder
    with open_snapshot(folder) as snapshot, open_clickhouse(settings, may_write=True) as client:
        if MONTH_DIGESTS not in table_names(snapshot):
            raise CloseoutError("The snapshot predates [clickhouse] site. Refresh first.")
        allow_unreplicated = bool(settings.clickhouse and settings.clickhouse.allow_unreplicated)
        is_replicated = create_tables(client, allow_unreplicated=allow_unreplicated)
        sender = _Sender(client, snapshot, site, is_replicated)
        pointer = own_pointer(folder, site, read_pointers(client))
        slices = {name: sender.sync_table(table, pointer) for name, table in TABLES.items()}
        disagreements = sender.disagreements or _disagreements(snapshot, slices)
        disagreements = disagreements or _missing_rows(client, site, slices)
        # Check ownership again, since a first send can take long.
        pointer = own_pointer(folder, site, read_pointers(client))
        if disagreements:
            # Drop the new slices, or each failed send would leave a copy of those months.
            _drop_unused_slices(client, site, pointer)
            return Sent(sender.months, sender.rows, disagreements)
        forgotten = _forgotten_hash(settings)
        retired = _retired_slices(pointer, slices, forgotten, now or utc_now())
        counts, version = folder_counts(snapshot), pointer.version + 1 if pointer else 1
        clock, gap = refresh_clock(snapshot), review_gap_days(snapshot)
        manifest = Manifest(clock, slices, counts, retired, forgotten, review_gap_days=gap)
        moved = Pointer(version, next_token(folder, site, pointer), manifest)
        sender.move_pointer(moved)
        _drop_unused_slices(client, site, own_pointer(folder, site, read_pointers(client)) or moved)
    return Sent(sender.months, sender.rows, [])


def check_sent_totals(settings: Settings) -> list[str]:
    """Compare the snapshot with the site's rows in ClickHouse, and describe each mismatch."""
    site = _site_of(settings)
    with open_snapshot(settings.folder) as snapshot, open_clickhouse(settings) as client:
        if not (pointer := read_pointers(client).get(site)):
            return [f"The site {site} has not been sent."]
        slices = pointer.manifest.slices
        return _disagreements(snapshot, slices) + _missing_rows(client, site, slices)


def take_over(settings: Settings) -> None:
    """Make this folder the site's owner, so that its next send replaces the site's rows."""
    site = _site_of(settings)
    with open_clickhouse(settings) as client:
        next_token(settings.folder, site, read_pointers(client).get(site))


def remove_site(settings: Settings, site: str) -> None:
    with open_clickhouse(settings, may_write=True) as client:
        exists = any(stored_rows(client, table, site) for table in (POINTERS.name, *TABLES))
        if not (site and exists):
            raise CloseoutError(f"There is no site {site[:70]!r}. See `closeout sites list`.")
        _drop_unused_slices(client, site, None)


class _Sender:
    def __init__(
        self, client: "Client", snapshot: Connection, site: str, is_replicated: bool
    ) -> None:
        self._client, self._snapshot, self._site = client, snapshot, site
        self.months: list[str] = []
        self.disagreements: list[str] = []
        self.rows = 0
        self._insert_settings = _QUORUM if is_replicated else {}

    def sync_table(self, table: SentTable, pointer: Pointer | None) -> dict[str, Slice]:
        """Write the table's changed or damaged months, and return all its slices by month."""
        before = pointer.manifest.slices.get(table.name, {}) if pointer else {}
        stored = stored_rows(self._client, table.name, self._site)
        query = f"select month, digest from {MONTH_DIGESTS} where sent_table = ? order by month"
        slices = {}
        for month, digest in self._snapshot.execute(query, [table.name]).fetchall():
            kept = before.get(name := f"{month:%Y-%m}")
            is_intact = kept and kept.digest == digest and stored.get(kept.id) == kept.rows
            slices[name] = kept if kept and is_intact else self._write(table, month, digest)
        return slices

    def move_pointer(self, pointer: Pointer) -> None:
        manifest = msgspec.json.encode(pointer.manifest).decode()
        row = {"site": self._site, "slice": pointer.version, "token": pointer.token}
        self._insert(POINTERS, pyarrow.Table.from_pylist([row | {"manifest": manifest}]))

    def _insert(self, table: SentTable, rows: pyarrow.Table) -> None:
        self._client.insert_arrow(table.name, rows, settings=self._insert_settings)

    def _write(self, table: SentTable, month: date, digest: str) -> Slice:
        """Write one month as a new slice, and check that its totals arrived intact."""
        slice_id, snapshot = secrets.randbits(63), self._snapshot
        snapshot.execute(
            "create or replace temp table sent as"
            f" select $site as site, $slice as slice, * from ({table.select_sql})"
            f" where {table.dated_by} >= $month and {table.dated_by} < $month + interval 1 month",
            {"site": self._site, "slice": slice_id, "month": month},
        )
        rows, *sums = _local_totals(snapshot, table, "sent")
        for batch in snapshot.sql("from sent").to_arrow_reader(ROWS_PER_INSERT):
            self._insert(table, with_zeros_under_nulls(pyarrow.table(batch)))
        arrived = self._client.query(
            f"select {_totals_sql(table, 'toInt128')} from {table.name} where slice = {slice_id}"
        ).result_rows[0]
        name = f"{table.name} of {month:%Y-%m}"
        if list(arrived) != [rows, *sums]:
            self.disagreements.append(f"{name} arrived as {list(arrived)}, not {[rows, *sums]}.")
        self.months.append(name)
        self.rows += rows
        return Slice(slice_id, digest, rows, tuple(sums))


def with_zeros_under_nulls(rows: pyarrow.Table) -> pyarrow.Table:
    """Zero the values under nulls. ClickHouse 25.8 and 26.3 refuse DuckDB's NaN or minimum."""

    def zeroed(column: pyarrow.ChunkedArray) -> pyarrow.ChunkedArray:
        if not (pyarrow.types.is_floating(column.type) or pyarrow.types.is_temporal(column.type)):
            return column
        filled = column.fill_null(pyarrow.scalar(0, column.type))
        return pyarrow.compute.if_else(column.is_valid(), filled, None)

    return pyarrow.table(list(map(zeroed, rows.columns)), schema=rows.schema)


def _site_of(settings: Settings) -> str:
    if not settings.site:
        raise CloseoutError("This folder has no [clickhouse] site, so it cannot send.")
    return settings.site


def _totals_sql(table: SentTable, to_integer: str) -> str:
    """Return SQL for a row count and sums, as integers so that both engines agree exactly."""
    billionths = "floor(if(cost_usd > 1e9, 1e9, cost_usd) * 1e9)"  # Past 64 bits they round apart.
    terms = (billionths if name == "cost_usd" else name for name in table.summed)
    return ", ".join(["count(*)", *(f"coalesce(sum({to_integer}({term})), 0)" for term in terms)])


def _local_totals(snapshot: Connection, table: SentTable, rows: str) -> list[int]:
    snapshot.execute("create temp macro if not exists whole(number) as number::hugeint")
    return list(snapshot.execute(f"select {_totals_sql(table, 'whole')} from {rows}").fetchall()[0])


def _disagreements(snapshot: Connection, slices: _Slices) -> list[str]:
    """Compare the slices' totals with the local tables, to catch a month that a bad digest hid."""
    mismatches = []
    for name, table in TABLES.items():
        slice_totals = [(part.rows, *part.sums) for part in slices.get(name, {}).values()]
        local = _local_totals(snapshot, table, name)
        remote = [sum(totals[index] for totals in slice_totals) for index in range(len(local))]
        if remote != local:
            columns = ", ".join(["rows", *table.summed])
            mismatches.append(
                f"{name} adds up to {remote} in ClickHouse and {local} here ({columns})."
            )
    return mismatches


def _missing_rows(client: "Client", site: str, slices: _Slices) -> list[str]:
    """Describe each slice whose row count in ClickHouse is wrong."""
    stored = {name: stored_rows(client, name, site) for name in slices}
    return [
        f"{name} of {month} has {stored[name].get(part.id, 0):,} of its {part.rows:,} rows."
        for name, months in slices.items()
        for month, part in months.items()
        if stored[name].get(part.id) != part.rows
    ]


def _forgotten_hash(settings: Settings) -> str:
    with suppress(FileNotFoundError):
        return hashlib.sha256(settings.folder.forgotten.read_bytes()).hexdigest()[:16]
    return ""


def _slice_ids(slices: _Slices) -> set[int]:
    return {part.id for months in slices.values() for part in months.values()}


def _retired_slices(
    pointer: Pointer | None, slices: _Slices, forgotten: str, now: datetime
) -> dict[int, datetime]:
    """Return the replaced slices to keep for readers. After a forget, none are kept."""
    if pointer is None or pointer.manifest.forgotten != forgotten:
        return {}
    earlier = {n: at for n, at in pointer.manifest.retired.items() if now - at < KEPT_FOR_READERS}
    return earlier | dict.fromkeys(_slice_ids(pointer.manifest.slices) - _slice_ids(slices), now)


def _drop_unused_slices(client: "Client", site: str, pointer: Pointer | None) -> None:
    """Drop the site's slices that the pointer does not list, or all of them without a pointer."""
    kept = (
        _slice_ids(pointer.manifest.slices) | pointer.manifest.retired.keys() if pointer else set()
    )
    versions = {pointer.version} if pointer else set()
    for table, ids in {POINTERS.name: versions, **dict.fromkeys(TABLES, kept)}.items():
        for slice_id in sorted(stored_rows(client, table, site).keys() - ids):
            partition = f"tuple({{site:String}}, {slice_id:d})"
            client.command(f"alter table {table} drop partition {partition}", {"site": site})
