"""Resolve quarantine entries whose lines are no longer rejected when their file is read again.

- If the bytes that held the line are still there, the line now loads, and the entry is resolved.
- Otherwise the line was removed. The entry is resolved once an event of its run is accepted.
- If the line's run is unknown, the entry stops counting, and is listed as no longer in the file.

Deleting or emptying a file changes nothing.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from pipelines.ingest.contents import Content, matching_prefixes
from pipelines.ingest.discovery import InputFile
from pipelines.ingest.errors import CANNOT_BE_READ
from pipelines.ingest.tables import EventTable
from pipelines.warehouse.connection import Connection, records, scalar

# Open entries that did not recur in this load, grouped by the read that last rejected them.
_ENTRIES_NOT_REPEATED = """
    select
        entry.file, past.load_id, past.size_bytes, past.checksum, past.signature,
        entry.cause = $cannot_be_read as was_unreadable,
        list(entry.event_id) as event_ids
    from raw_quarantine as entry
    inner join raw_file_reads as present using (file)
    inner join raw_file_reads as past
        on entry.file = past.file
        and entry.event_id - past.first_event_id between 0 and past.events_read - 1
    where entry.resolved_at is null
        and present.load_id = $load
        and present.signature is not null
        and (was_unreadable or (present.size_bytes > 0 and present.events_read > 0))
    group by all
"""
_AMONG_IDS = "event_id in (select unnest($ids::bigint[]))"
_RESOLVE = f"update raw_quarantine set resolved_at = $clock where {_AMONG_IDS}"
_MARK_REMOVED = f"""
    update raw_quarantine
    set removed_at = coalesce(removed_at, $clock), resolved_at = if(run_id is null, $clock, null)
    where {_AMONG_IDS}
"""
_RESOLVE_ACCEPTED_RUNS = """
    update raw_quarantine as entry
    set resolved_at = $clock
    from (
        -- A line that is not JSON may show its id without the producer's name before it.
        select event_id, file, line, unnest([run_id, regexp_replace(run_id, '^[^:]*:', '')]) as id,
            load_id
        from ({events})
        where load_id >= (select min(load_id) from raw_quarantine where {is_waiting})
    ) as accepted
    where {is_waiting} and entry.run_id = accepted.id and (
        accepted.load_id > entry.load_id
        or accepted.event_id > entry.event_id
        -- An entry that recurred has a newer event id, but keeps its first load id.
        or (
            (accepted.load_id, accepted.file) = (entry.load_id, entry.file)
            and accepted.line > entry.line
        )
    )
"""


@dataclass(frozen=True)
class _Entries(Content):
    was_unreadable: bool
    event_ids: list[int]


def resolve_entries(
    connection: Connection,
    files: Sequence[InputFile],
    tables: Mapping[str, EventTable],
    load_id: int,
    clock: datetime,
) -> None:
    """Resolve entries that did not recur. Call in `merging_bad_lines`, after writing the ledger."""
    by_name = {file.name: file for file in files}
    values = {"load": load_id, "cannot_be_read": CANNOT_BE_READ}
    readable: list[int] = []
    removed: list[int] = []
    for entries in (_Entries(**row) for row in records(connection, _ENTRIES_NOT_REPEATED, values)):
        is_readable = entries.was_unreadable or matching_prefixes(by_name[entries.file], [entries])
        (readable if is_readable else removed).extend(entries.event_ids)
    connection.execute(_RESOLVE, {"clock": clock, "ids": readable})
    connection.execute(_MARK_REMOVED, {"clock": clock, "ids": removed})
    events = " union all ".join(
        f"select event_id, load_id, file, line, run_id from {name}"
        for name, event_table in tables.items()
        if any(column.name == "run_id" for column in event_table.table.columns)
    )
    is_waiting = "resolved_at is null and removed_at is not null"
    if scalar(connection, f"select count(*) from raw_quarantine where {is_waiting}"):
        query = _RESOLVE_ACCEPTED_RUNS.format(events=events, is_waiting=is_waiting)
        connection.execute(query, {"clock": clock})


def resolve_opened_folders(connection: Connection, files: Sequence[str], clock: datetime) -> None:
    """Resolve the entry of each unreadable folder in which a file has now been listed."""
    query = "select file, event_id from raw_quarantine where resolved_at is null and cause = ?"
    opened = [
        event_id
        for name, event_id in connection.execute(query, [CANNOT_BE_READ]).fetchall()
        if event_id and any(file.startswith(name + os.sep) for file in files)
    ]
    if opened:
        connection.execute(_RESOLVE, {"clock": clock, "ids": opened})
