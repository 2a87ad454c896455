"""A site's snapshot to ClickHouse: write the changed months, audit them, then move the pointer."""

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
from pipelines.sites.client import connected
from pipelines.sites.digests import MONTH_DIGESTS
from pipelines.sites.manifests import (
    Manifest,
    Pointer,
    Slice,
    folder_counts,
    read_pointers,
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
    disagreements: list[str]  # With any, the pointer has not moved.


def send(settings: Settings, now: datetime | None = None) -> Sent:
    """Under the folder's writer lock. It can be killed, or repeated, at any point."""
    site, folder = _site_of(settings), settings.folder
    with open_snapshot(folder) as snapshot, connected(settings, may_write=True) as client:
        if MONTH_DIGESTS not in table_names(snapshot):
            raise CloseoutError("This snapshot is from before the site was set. Refresh first.")
        allow_unreplicated = bool(settings.clickhouse and settings.clickhouse.allow_unreplicated)
        is_replicated = create_tables(client, allow_unreplicated=allow_unreplicated)
        sender = _Sender(client, snapshot, site, is_replicated)
        pointer = own_pointer(folder, site, read_pointers(client))
        slices = {name: sender.up_to_date(table, pointer) for name, table in TABLES.items()}
        disagreements = sender.disagreements or _disagreements(snapshot, slices)
        disagreements = disagreements or _lost(client, site, slices)
        # Again, since a first send can be long.
        pointer = own_pointer(folder, site, read_pointers(client))
        if disagreements:
            # What it wrote goes now, or each failed send would leave a copy of those months.
            _drop_all_but(client, site, pointer)
            return Sent(sender.months, sender.rows, disagreements)
        forgotten = _forgotten(settings)
        retired = _retired(pointer, slices, forgotten, now or utc_now())
        counts, version = folder_counts(snapshot), pointer.version + 1 if pointer else 1
        manifest = Manifest(refresh_clock(snapshot), slices, counts, retired, forgotten)
        moved = Pointer(version, next_token(folder, site, pointer), manifest)
        sender.move_pointer(moved)
        _drop_all_but(client, site, own_pointer(folder, site, read_pointers(client)) or moved)
    return Sent(sender.months, sender.rows, [])


def check_sent_totals(settings: Settings) -> list[str]:
    """Between the snapshot and what the site's pointer leads to, for a check that runs alone."""
    site = _site_of(settings)
    with open_snapshot(settings.folder) as snapshot, connected(settings) as client:
        if not (pointer := read_pointers(client).get(site)):
            return [f"The site {site} has not been sent."]
        slices = pointer.manifest.slices
        return _disagreements(snapshot, slices) + _lost(client, site, slices)


def take_over(settings: Settings) -> None:
    """The next send replaces the site's rows with this folder's."""
    site = _site_of(settings)
    with connected(settings) as client:
        next_token(settings.folder, site, read_pointers(client).get(site))


def remove_site(settings: Settings, site: str) -> None:
    with connected(settings, may_write=True) as client:
        known = any(stored_rows(client, table, site) for table in (POINTERS.name, *TABLES))
        if not (site and known):
            raise CloseoutError(f"There is no site {site[:70]!r}. See `closeout sites list`.")
        _drop_all_but(client, site, None)


class _Sender:
    def __init__(
        self, client: "Client", snapshot: Connection, site: str, is_replicated: bool
    ) -> None:
        self._client, self._snapshot, self._site = client, snapshot, site
        self.months: list[str] = []
        self.disagreements: list[str] = []
        self.rows = 0
        self._inserting = _QUORUM if is_replicated else {}

    def up_to_date(self, table: SentTable, pointer: Pointer | None) -> dict[str, Slice]:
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
        self._client.insert_arrow(table.name, rows, settings=self._inserting)

    def _write(self, table: SentTable, month: date, digest: str) -> Slice:
        slice_id, snapshot = secrets.randbits(63), self._snapshot
        snapshot.execute(
            "create or replace temp table sent as"
            f" select $site as site, $slice as slice, * from ({table.local_rows})"
            f" where {table.dated_by} >= $month and {table.dated_by} < $month + interval 1 month",
            {"site": self._site, "slice": slice_id, "month": month},
        )
        rows, *sums = _local_totals(snapshot, table, "sent")
        for batch in snapshot.sql("from sent").to_arrow_reader(ROWS_PER_INSERT):
            self._insert(table, with_zeros_under_nulls(pyarrow.table(batch)))
        arrived = self._client.query(
            f"select {_totals(table, 'toInt128')} from {table.name} where slice = {slice_id}"
        ).result_rows[0]
        name = f"{table.name} of {month:%Y-%m}"
        if list(arrived) != [rows, *sums]:
            self.disagreements.append(f"{name} arrived as {list(arrived)}, not {[rows, *sums]}.")
        self.months.append(name)
        self.rows += rows
        return Slice(slice_id, digest, rows, tuple(sums))


def with_zeros_under_nulls(rows: pyarrow.Table) -> pyarrow.Table:
    """DuckDB leaves NaN or the least integer in a null's slot. ClickHouse 25.8 and 26.3 convert
    that too, and refuse it."""

    def zeroed(column: pyarrow.ChunkedArray) -> pyarrow.ChunkedArray:
        if not (pyarrow.types.is_floating(column.type) or pyarrow.types.is_temporal(column.type)):
            return column
        filled = column.fill_null(pyarrow.scalar(0, column.type))
        return pyarrow.compute.if_else(column.is_valid(), filled, None)

    return pyarrow.table(list(map(zeroed, rows.columns)), schema=rows.schema)


def _site_of(settings: Settings) -> str:
    if not settings.site:
        raise CloseoutError("This folder has no [clickhouse] site, so it only reads.")
    return settings.site


def _totals(table: SentTable, whole: str) -> str:
    """In whole numbers, which both engines add up alike in any order."""
    billionths = "floor(if(cost_usd > 1e9, 1e9, cost_usd) * 1e9)"  # Past 64 bits they round apart.
    terms = (billionths if name == "cost_usd" else name for name in table.summed)
    return ", ".join(["count(*)", *(f"coalesce(sum({whole}({term})), 0)" for term in terms)])


def _local_totals(snapshot: Connection, table: SentTable, rows: str) -> list[int]:
    snapshot.execute("create temp macro if not exists whole(number) as number::hugeint")
    return list(snapshot.execute(f"select {_totals(table, 'whole')} from {rows}").fetchall()[0])


def _disagreements(snapshot: Connection, slices: _Slices) -> list[str]:
    """From the tables themselves, so that a wrong digest cannot leave a month behind unseen."""
    found = []
    for name, table in TABLES.items():
        own = [(one.rows, *one.sums) for one in slices.get(name, {}).values()]
        local = _local_totals(snapshot, table, name)
        there = [sum(totals[place] for totals in own) for place in range(len(local))]
        if there != local:
            what = ", ".join(["rows", *table.summed])
            found.append(f"{name} adds up to {there} in ClickHouse and {local} here ({what}).")
    return found


def _lost(client: "Client", site: str, slices: _Slices) -> list[str]:
    stored = {name: stored_rows(client, name, site) for name in slices}
    return [
        f"{name} of {month} has {stored[name].get(one.id, 0):,} of its {one.rows:,} rows."
        for name, months in slices.items()
        for month, one in months.items()
        if stored[name].get(one.id) != one.rows
    ]


def _forgotten(settings: Settings) -> str:
    with suppress(FileNotFoundError):
        return hashlib.sha256(settings.folder.forgotten.read_bytes()).hexdigest()[:16]
    return ""


def _ids(slices: _Slices) -> set[int]:
    return {one.id for months in slices.values() for one in months.values()}


def _retired(
    pointer: Pointer | None, slices: _Slices, forgotten: str, now: datetime
) -> dict[int, datetime]:
    """None is kept after a forget, since they hold the id."""
    if pointer is None or pointer.manifest.forgotten != forgotten:
        return {}
    earlier = {n: at for n, at in pointer.manifest.retired.items() if now - at < KEPT_FOR_READERS}
    return earlier | dict.fromkeys(_ids(pointer.manifest.slices) - _ids(slices), now)


def _drop_all_but(client: "Client", site: str, pointer: Pointer | None) -> None:
    """Also whatever a killed send left. Without a pointer, the whole site."""
    kept = _ids(pointer.manifest.slices) | pointer.manifest.retired.keys() if pointer else set()
    versions = {pointer.version} if pointer else set()
    for table, ids in {POINTERS.name: versions, **dict.fromkeys(TABLES, kept)}.items():
        for slice_id in sorted(stored_rows(client, table, site).keys() - ids):
            partition = f"tuple({{site:String}}, {slice_id:d})"
            client.command(f"alter table {table} drop partition {partition}", {"site": site})
