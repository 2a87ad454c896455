"""Keeps the first copy of each event, and notes where the others were seen."""

from pipelines.ingest.tables import EventTable
from pipelines.warehouse.connection import Connection, identifier, scalar

LOAD_COPIES = "create or replace temp table load_copies (file varchar, original_event_id bigint)"


def remove_duplicates(connection: Connection, events: EventTable, load_id: int) -> None:
    """Take this load's duplicates out again before it commits, and add them to ``load_copies``.

    Events are compared field by field. A stored hash would have to stay the same in every release.
    """
    table, key = events.table.name, f"hash({events.key})"
    # Only the row groups whose range of this column, usually a time, meets the load's are read.
    last = events.key.split(", ")[-1]
    query = (
        f"select min({last}), max({last}), bool_or({last} is null) from {table} where load_id = ?"
    )
    ((low, high, has_nulls),) = connection.execute(query, [load_id]).fetchall()
    is_near = f"({last} between $low and $high{f' or {last} is null' if has_nulls else ''})"
    values = {"load": load_id, "low": low, "high": high}
    repeated_keys = f"""
        create or replace temp table repeated_keys as
        select {key} as repeated_key
        from {table}
        where {is_near} and {key} in (select {key} from {table} where load_id = $load)
        group by all
        having count(*) > 1
    """
    if not scalar(connection, repeated_keys, values):
        return
    connection.execute(
        f"""
        create or replace temp table copies as
        select
            event_id, file, line,
            first({{'event_id': event_id, 'file': file, 'line': line}}) over (
                partition by {", ".join(map(identifier, events.identity))}
                order by load_id, event_id
            ) as original
        from {table}
        where {is_near} and {key} in (from repeated_keys)
        qualify event_id <> original['event_id'] and load_id = $load
        """,
        values,
    )
    # A file that has grown is read from its start, which shows no event in a new place.
    connection.execute(f"""
        insert into raw_duplicates by name
        select event_id, file, line, original.event_id as original_event_id
        from copies
        where (file, line) <> (original.file, original.line) and not exists (
            select 1 from raw_duplicates as seen
            where seen.original_event_id = copies.original.event_id
                and seen.file = copies.file and seen.line = copies.line
        );
        delete from {table} where event_id in (select event_id from copies);
        insert into load_copies select file, original.event_id from copies;
    """)
