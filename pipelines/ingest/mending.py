"""Which open entries a file has mended, now that it was read without their lines.

It must still be the same file. One that was rotated, emptied or overwritten mends nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pipelines.ingest.contents import Content, beginnings
from pipelines.ingest.discovery import InputFile
from pipelines.ingest.json_text import NOT_JSON
from pipelines.ingest.problems import CANNOT_BE_READ
from pipelines.ingest.tables import EventTable
from pipelines.warehouse.connection import Connection, records

# Each entry with the read that last met it, which is what the file is compared with.
_MISSED = """
    create or replace temp table missed as
    select
        entry.event_id, entry.file, entry.run_id, entry.cause,
        met.load_id, met.size_bytes, met.checksum, met.signature,
        met.first_event_id + met.events_read as until_event_id,
        met.accepted + met.duplicate as good_lines,
        present.events_read > 0 as holds_anything
    from raw_quarantine as entry
    inner join raw_file_reads as present using (file)
    inner join raw_file_reads as met
        on entry.file = met.file
        and entry.event_id - met.first_event_id between 0 and met.events_read - 1
    where entry.resolved_at is null and present.load_id = $load and present.signature is not null
"""
_MENDED = """
    with events as not materialized ({events}),
    sightings as (
        select file, event_id, min(seen_as) as seen_as
        from (
            select file, event_id, event_id as seen_as from events
            union all
            select file, original_event_id, event_id from raw_duplicates
        )
        where file in (select file from missed)
        group by file, event_id
    ),
    held as (
        select file, event_id, seen_as
        from sightings
        semi join (
            select file, event_id from events where load_id = $load
            union all
            select file, original_event_id from load_copies
        ) using (file, event_id)
    ),
    still_held as (
        select file, until_event_id, count(*) as kept_lines
        from (select distinct file, until_event_id from missed)
        inner join held using (file)
        where seen_as < until_event_id
        group by file, until_event_id
    ),
    runs_held as (
        -- A line that is not JSON shows its id without the producer's name before it.
        select held.file, seen_as, unnest([run_id, regexp_replace(run_id, '^[^:]*:', '')]) as run_id
        from held inner join events using (event_id)
    )
    select event_id
    from missed
    left join still_held using (file, until_event_id)
    where until_event_id in (select unnest($grown::bigint[]))
        or kept_lines * 2 > good_lines
        or exists (
            select 1 from runs_held
            where (runs_held.file, runs_held.run_id) = (missed.file, missed.run_id)
                and seen_as >= until_event_id
        )
        -- Nothing tells such a file from another, as when it was in the wrong encoding.
        or (good_lines = 0 and run_id is null and cause <> $not_json and holds_anything)
        or (good_lines = 0 and cause = $unread)
"""


@dataclass(frozen=True)
class _Met(Content):
    until_event_id: int


def mended_entries(
    connection: Connection,
    files: Sequence[InputFile],
    tables: Mapping[str, EventTable],
    load_id: int,
) -> list[int]:
    """The load's ledger rows are written, and the entries that it met again are taken out."""
    connection.execute(_MISSED, {"load": load_id})
    query = "select distinct file, load_id, size_bytes, checksum, signature, until_event_id"
    reads = [_Met(**row) for row in records(connection, f"{query} from missed")]
    if not reads:
        return []
    by_name = {file.name: file for file in files}
    grown = [read.until_event_id for read in reads if beginnings(by_name[read.file], [read])]
    events = " union all ".join(
        f"select event_id, load_id, file, {_run_id(one)} as run_id from {name}"
        for name, one in tables.items()
    )
    values = {"load": load_id, "grown": grown, "unread": CANNOT_BE_READ, "not_json": NOT_JSON}
    return [n for (n,) in connection.execute(_MENDED.format(events=events), values).fetchall()]


def _run_id(events: EventTable) -> str:
    return "run_id" if any(c.name == "run_id" for c in events.table.columns) else "null"
