"""The small tables that a report reads of a folder, filled for all sites from their manifests."""

from collections import Counter
from collections.abc import Sequence

from pipelines.sites.manifests import Manifest
from pipelines.warehouse.connection import Connection

# No report is stored, and a site's loads stay with it.
_TABLES = """
    create table refresh_clock (clock_at timestamp);
    create table ids_by_state (state varchar, ids bigint, conflicts bigint);
    create table failed_writes (run_rows bigint, review_rows bigint);
    create table unattributed_tokens (tokens hugeint);
    create table loads (loaded_at timestamp)
"""


def fill_stand_ins(database: Connection, manifests: Sequence[Manifest]) -> None:
    counts = [manifest.counts for manifest in manifests]
    ids, conflicts = Counter[str](), Counter[str]()
    for state, own_ids, own_conflicts in (row for one in counts for row in one.states):
        ids[state] += own_ids
        conflicts[state] += own_conflicts
    failed = zip(*(row for one in counts for row in one.failed_writes), strict=True)
    sums = tuple(map(_stated_sum, failed))
    rows: dict[str, list[tuple[object, ...]]] = {
        "refresh_clock": [(max(manifest.clock for manifest in manifests),)],
        "ids_by_state": [(state, ids[state], conflicts[state]) for state in ids],
        "failed_writes": [sums] if sums else [],
        "unattributed_tokens": [(one.unattributed_tokens,) for one in counts],
    }
    database.execute(_TABLES)
    for table, own in rows.items():
        for row in own:
            database.execute(f"insert into {table} values ({', '.join('?' * len(row))})", row)
    database.execute(
        "create view quarantine as select range as digest, null as resolved_at"
        f" from range({sum(one.quarantined for one in counts):d})"
    )


def _stated_sum(numbers: Sequence[int | None]) -> int | None:
    stated = [number for number in numbers if number is not None]
    return sum(stated) if stated else None
