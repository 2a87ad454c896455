"""Keep the first copy of each event, and record where the other copies were seen."""

from pipelines.ingest.tables import EventTable
from pipelines.warehouse.connection import Connection, identifier, scalar

LOAD_COPIES = "create or replace temp table load_copies (file varchar, original_event_id bigint)"


def remove_duplicates(connection: Connection, events: EventTable, load_id: int) -> None:
    """Delete this load's duplicates before it commits, and list them in ``load_copies``.

    Events are compared field by field. A stored hash would have to stay the same in every release.
    """
    table, key = events.table.name, f"hash({events.key})"
    # Filtering on the key's last column, usually a time, lets DuckDB skip most row groups.
    column = events.key.split(", ")[-1]
    bounds = f"min({column}), max({column}), bool_or({column} is null)"
    query = f"select {bounds} from {table} where load_id = ?"
    ((low, high, has_nulls),) = connection.execute(query, [load_id]).fetchall()
    is_in_range = f"({column} between $low and $high{f' or {column} is null' if has_nulls else ''})"
    values = {"load": load_id, "low": low, "high": high}
    repeated_keys = f"""
        create or replace temp table repeated_keys as
        select {key} as repeated_key
        from {table}
        where {is_in_range} and {key} in (select {key} from {table} where load_id = $load)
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
        where {is_in_range} and {key} in (from repeated_keys)
        qualify event_id <> original['event_id'] and load_id = $load
        """,
        values,
    )
    # A file that has grown is reread from its start, so record only copies at a new file and line.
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
